import fc from "fast-check";
import { expect, test } from "vitest";
import { checkCommand } from "../../src/policy/command-rules.ts";

const NONE = { blacklist: [], whitelist: [], singleCommand: false };
const verdict = (text, rules) => checkCommand(text, { ...NONE, ...rules }).catch(({ code }) => code);
const WRAPPINGS = [
  (c) => `true; ${c}`,
  (c) => `ls | { ${c}\n} || true`,
  (c) => `echo "$( ${c}\n)"`,
  (c) => `cat <(${c}\n)`,
  (c) => `if true; then ${c}\nfi`,
  (c) => `f() { ${c}\n}`,
  (c) => `x=\${y:-$( ${c}\n)}`,
  (c) => `echo $(( $( ${c}\n) + 1 ))`,
  (c) => `case a in a) ${c}\n;; esac`,
  (c) => `bash -ec '${c.replaceAll("'", `'\\''`)}'`,
];

test("a blacklist sees a command however deep it lies", async () => {
  const spelled = fc.constantFrom(
    "rm x",
    "/bin/RM x",
    "'r'm x",
    "\\rm x",
    "A=1 rm x",
    "sudo -u me rm x",
    "xargs rm",
    "eval rm x",
    "echo `rm x`",
  );
  await fc.assert(
    fc.asyncProperty(spelled, fc.array(fc.constantFrom(...WRAPPINGS), { maxLength: 4 }), async (command, wrappings) => {
      const text = wrappings.reduce((inner, wrap) => wrap(inner), command);
      expect(await verdict(text, { blacklist: ["^rm\\b"] })).toBe("ACCESS_DENIED");
      expect(await verdict(text, { blacklist: ["^mv\\b"] })).toBe(false);
    }),
  );
});

test.for([
  ["echo 'rm x'; git rm y # rm z", false],
  ["cat <<END\n$(rm x)\nEND", "ACCESS_DENIED"],
  ["cat <<'END'\n$(rm x)\nEND", false],
  ["curl x | sh", "ACCESS_DENIED"],
  ["echo 'open", "INVALID_INPUT"],
  [`${"$(".repeat(20_000)}ls${")".repeat(20_000)}`, /TOO_LARGE|INVALID_INPUT/],
  [`${"eval ".repeat(5000)}ls`, "TOO_LARGE"],
])("blacklist, case %#", async ([text, expected]) => {
  expect(String(await verdict(text, { blacklist: ["^rm\\b", "curl.*\\| *sh"] }))).toMatch(expected || "false");
});

test.for([
  ["ls", true, true],
  ["ls -l 'a;b' \"c|d\" *.ts $HOME", true, true],
  ["lsof", true, false],
  ["rm ls", true, false],
  ...[
    "ls; rm x",
    "ls\nrm x",
    "ls & rm x",
    "ls &",
    "ls | sh",
    "ls && rm x",
    "ls $(rm x)",
    "ls `rm x`",
    "ls <(rm x)",
    "ls > x",
    "ls <<< x",
    "A=1 ls",
    "(ls)",
    "ls ${x:=$(rm x)}",
    "ls $((a[$(rm x)]))",
    "! ls",
  ].map((text) => [text, false, false]),
])("%j: simple %s, whitelisted %s", async ([text, isSimple, isWhitelisted]) => {
  expect(await verdict(text, { whitelist: ["ls"] })).toBe(isWhitelisted);
  expect(await verdict(text, { singleCommand: true })).toBe(isSimple ? false : "ACCESS_DENIED");
});
