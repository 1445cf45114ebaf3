import { celEnv, isCelError, parse, plan } from "@bufbuild/cel";
import { strings } from "@bufbuild/cel/ext";
import { getConformanceSuite } from "@bufbuild/cel-spec/testdata/tests.js";
import { expect, test } from "vitest";
import { compileCondition } from "../../src/policy/conditions.ts";

const casesIn = (suite) => [...suite.tests, ...suite.suites.flatMap(casesIn)];
/** The core language and the strings extension. The others need protobuf types or further extensions. */
const SUITES =
  "basic comparisons conversions fields fp_math integer_math lists logic macros string string_ext timestamps";

test("Haft's checks pass every conformance case that needs no variables, and that the library can evaluate", () => {
  const environment = celEnv({ funcs: strings });
  const evaluates = (source) => {
    try {
      return !isCelError(plan(environment, parse(source))());
    } catch {
      return false;
    }
  };
  const cases = getConformanceSuite()
    .suites.filter(({ name }) => SUITES.split(" ").includes(name))
    .flatMap(casesIn)
    .map(({ original }) => original)
    // A case that turns the checker off leans on an unknown name, which Haft refuses on purpose.
    .filter(
      ({ bindings, disableCheck, container, expr }) =>
        !disableCheck && !container && Object.keys(bindings).length === 0 && evaluates(expr),
    );
  expect(cases.length).toBeGreaterThan(900);
  for (const { expr, resultMatcher } of cases) {
    // A case that names no result means true.
    const { case: type, value } = resultMatcher.case
      ? (resultMatcher.value.kind ?? {})
      : { case: "boolValue", value: true };
    expect(compileCondition(expr)({}), expr).toBe(type === "boolValue" ? value : undefined);
  }
});

test.for([
  ['payload.groups.exists(g, g == "admin")', true],
  ['payload.groups.all(g, g.startsWith("a"))', false],
  ["payload.groups.exists_one(g, size(g) == 3)", true],
  ['payload.groups.map(g, g.upperAscii()) == ["ADMIN", "DEV"]', true],
  ['size(payload.groups.filter(g, g != "dev")) == 1 && has(payload.groups)', true],
])("%s is %s", ([source, verdict]) => {
  expect(compileCondition(source)({ groups: ["admin", "dev"] })).toBe(verdict);
});

test.for([
  ['payload.groups.exists(g, h == "admin")', "h is unknown"],
  ['payload.groups.exists(g, true) && g == "admin"', "g is unknown"],
  ["payload.groups.exist(g, true)", "no function exist"],
])("%s is refused", ([source, cause]) => {
  expect(() => compileCondition(source)).toThrow(cause);
});
