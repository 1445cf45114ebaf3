import fs from "node:fs";
import { expect, test } from "vitest";
import { startHaft } from "../support/haft.ts";
import { testWithServerTools } from "../support/machine.ts";
import { startServer, startWithHosts } from "../support/remote.ts";

const SKILL = fs.readFileSync(new URL("../../skills/haft/SKILL.md", import.meta.url), "utf8");
const [EXPLORE, CHANGE, DIAGNOSE, ...untested] = [...SKILL.matchAll(/```haft\n(.*?)\n```/gs)].map(([, calls]) => calls);

/** Makes the calls of a block, and gives their results, one line for each. */
async function follow(haft, block) {
  const results = [];
  for (const [, tool, json] of block.matchAll(/^(\w+) (.*)$/gm)) results.push(await haft.ok(tool, JSON.parse(json)));
  return results;
}
const holding = (...texts) => texts.map((text) => expect.stringContaining(text));

test("the skill's calls explore and change code", async () => {
  expect(untested).toEqual([]);
  const haft = await startHaft({
    files: {
      "src/money.ts": "export function round(amount) {\n  return amount; // TODO\n}\n",
      "src/cart.ts":
        'import { round } from "./money";\nexport class Cart {\n  total(sum) {\n    return round(sum);\n  }\n}\n',
    },
  });
  expect(await follow(haft, EXPLORE)).toEqual(holding("cart.ts", "total(sum)", "round(sum)", "cart.ts:4", "TODO"));
  expect(await follow(haft, CHANGE)).toEqual(
    holding(
      "checkpoint task",
      "cart.ts",
      "change 1",
      "change 2",
      "money.ts:1",
      "+roundTo",
      "+    return roundTo(sum, 2)",
      "change 3",
    ),
  );
  expect(haft.text("src/cart.ts")).toContain("return round(sum);");
});

testWithServerTools("the skill's calls diagnose a server", async () => {
  const server = await startServer();
  const logs = server.folder({ "app.log": "started\nERROR disk full\n" });
  const haft = await startWithHosts({ prod: { ...server.login, roots: [logs], directories: { logs } } });
  expect(await follow(haft, DIAGNOSE)).toEqual(holding("logs", "df_h", "load average", "disk full", "2\tERROR"));
});
