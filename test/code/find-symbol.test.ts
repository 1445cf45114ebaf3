import { expect, test } from "vitest";
import { configFlags, tsconfig } from "../support/compilers.ts";
import { numberedLines } from "../support/files.ts";
import { startHaft } from "../support/haft.ts";

const FILES = {
  "tsconfig.json": tsconfig(),
  "request.ts": `export interface Body {
  text(): string;
}
export class Request implements Body {
  text() {
    return "";
  }
}
export class Long extends Request {}
export const on = (handler: (request: Request) => void) => handler;
`,
  "a.ts": `import { on } from "./request.js";\nconst replies = [{ text: () => 1 }];\n${numberedLines(30, () => "replies.map((reply) => reply.text());")}export function start() {\n  on((request) => request.text());\n}\n`,
  "z.ts":
    'import { Request } from "./request.js";\nnew Request().text();\nexport const loose = (it: any) => it.text();\n',
};
const CALLERS = { name: "Request.text", show: "callers" };

test("with a server, uses are exact, and only what it cannot tell is a guess", async () => {
  const haft = await startHaft({ files: FILES });
  expect(await haft.ok("find_symbol", CALLERS)).toBe(
    "a.ts:34 in start: on((request) => request.text());\nz.ts:2: new Request().text();\nz.ts:3 in loose (guess): export const loose = (it: any) => it.text();",
  );
  expect(await haft.ok("find_symbol", { name: "start", show: "callees" })).toMatch(
    /^request.ts:10 .*\nrequest.ts:5 Request.text: text\(\)$/,
  );
  expect(await haft.ok("find_symbol", { name: "Body.text", show: "implementations" })).toBe(
    "request.ts:5 Request.text: text()",
  );
});

test("without one, certain rows come first, and a crowd of guesses folds", async () => {
  const haft = await startHaft({ files: FILES, flags: configFlags({ languageServers: { typescript: false } }) });
  const rows = ["z.ts:2: new Request().text();", "a.ts:3 (31 guesses)", "z.ts:3 (guess)"];
  expect(await haft.ok("find_symbol", CALLERS)).toBe(rows.join("\n"));
  expect((await haft.pages("find_symbol", { ...CALLERS, maxResults: 1 })).map((page) => page.split("\n")[0])).toEqual(
    rows,
  );
  expect(await haft.ok("find_symbol", { name: "Body", show: "implementations" })).toBe(
    "request.ts:4 export class Request implements Body\nrequest.ts:9 export class Long extends Request",
  );
});

test("read takes several symbols, and names those that it cannot find", async () => {
  const haft = await startHaft({ files: FILES });
  const headers = async (args) => (await haft.ok("read", args)).replace(/^\d+\t.*\n?| of \d+ rev \w+/gm, "").trim();
  expect(await headers({ symbols: ["on", "start", "Request", "Request.text"] })).toBe(
    "request.ts lines 4-8, 10-10\n\na.ts lines 33-35",
  );
  expect(await headers({ path: "request.ts", symbols: ["Long", "start"] })).toMatch(
    /^request.ts lines 9-9\nNOT_FOUND: .*start/,
  );
  await haft.refused("NOT_FOUND", "read", { symbols: ["nothing", "never"] });
});
