// @module-tag slow
import fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { temporaryFolder, writeTree } from "../support/files.ts";
import { replace } from "../support/haft.ts";
import { startTeam } from "../support/http.ts";
import { POSIX } from "../support/machine.ts";

const FOLDERS = ["alpha", "alpha/inner", "alpha2", "beta", "beta/inner", "beta/inner/deepest"];
/** Each file has a word of its own in its name, its text and its symbol. */
const FILES = FOLDERS.flatMap((folder, at) => ["ts", "md"].map((type) => `${folder}/word${at}${type}.${type}`));
const wordOf = (file) => /word\w+/.exec(file)[0];
const GLOBS = ["**", "alpha/**", "*/inner/**", "**/*.md", "beta/*", "**/deepest/**", "alpha2", "beta/inner"];
const RULES = GLOBS.flatMap((glob) => [
  { glob, effect: "allow", operations: ["read", "write"] },
  { glob, effect: "allow", operations: ["write"] },
  { glob, effect: "deny", operations: ["read"] },
]);
const SLOTS = [0, 1, 2];

/** Worked out by regexes, apart from Haft's own matcher. */
function isReadable(file, chosen) {
  const fits = ({ glob, effect }) => {
    const source = glob.replace(
      /\*\*\/|\*\*|\*|\./g,
      (mark) => ({ "**/": "(.*/)?", "**": ".*", "*": "[^/]*", ".": "\\." })[mark],
    );
    return new RegExp(`^${source}${effect === "deny" ? "(/.*)?" : ""}$`).test(file);
  };
  return chosen.find((rule) => rule.operations.includes("read") && fits(rule))?.effect === "allow";
}

function callsOn(folder, file) {
  const everything = { includeHidden: true, includeIgnored: true };
  return [
    ["list", { path: folder, maxDepth: 9, details: true, ...everything }],
    ["find_files", { path: folder, pattern: "word", ...everything }],
    ["search_text", { path: folder, searchPattern: "word", context: 3 }],
    ["search_text", { path: folder, searchPattern: "absent", output: "count" }],
    ["stat", { path: folder, totals: true }],
    ["stat", { path: `${folder}/link` }],
    ["read", { path: `${folder}/link` }],
    ["read", { path: `${folder}/word.md` }],
    ["diff", { a: folder, b: "beta" }],
    ["replace_text", { path: folder, searchPattern: "text", replacement: "other", dryRun: true }],
    ["edit", { ...replace(`${folder}/link`, "tex t", "x"), dryRun: true }],
    ["move", { moves: [{ source: folder, destination: "beta/copy" }], copy: true }],
    ["delete", { paths: [folder], recursive: true, permanent: true }],
    ["undo", { list: true }],
    ["undo", { list: true, change: 1 }],
    ["overview", {}],
    ["overview", { query: "text" }],
    ["find_symbol", { name: "word*" }],
    ["find_symbol", { name: "shared", show: "callers" }],
    ["dependencies", { path: folder, show: "importers", depth: 3 }],
    ["dependencies", { show: "clusters" }],
    ["changes", { since: "1h" }],
    ["outline", { path: file }],
    ["list_roots", {}],
  ];
}

test.runIf(POSIX)("whatever the rules and the tool, nothing of an unreadable file appears in a result", async () => {
  const root = temporaryFolder({ "alpha/shared.ts": "export function shared() {}\n" });
  const team = await startTeam(
    () =>
      SLOTS.flatMap((slot) =>
        RULES.map(({ glob, ...rest }, at) => ({
          ...rest,
          when: [`payload.rules[${slot}] == ${at}`],
          paths: [`${root}/${glob}`],
        })),
      ),
    { root },
  );
  const source = (file) =>
    `import { shared } from "${"../".repeat(file.split("/").length - 1)}alpha/shared.ts";\nexport function ${wordOf(file)}() { shared(); } // text\n`;
  const files = FILES.map((path) => ({ path, content: source(path) }));
  await (await team.as({ sub: "one", rules: [0, 0, 0] })).ok("create", { files });
  writeTree(
    root,
    Object.fromEntries(FOLDERS.map((folder, at) => [`${folder}/link`, { link: join(root, FILES.at(-1 - at)) }])),
  );

  const picks = fc.array(fc.nat(RULES.length - 1), { minLength: SLOTS.length, maxLength: SLOTS.length });
  const property = fc.asyncProperty(picks, fc.constantFrom(".", ...FOLDERS), async (rules, folder) => {
    const haft = await team.as({ sub: "one", rules });
    const readable = FILES.filter((file) =>
      isReadable(
        file,
        rules.map((at) => RULES[at]),
      ),
    );
    const hidden = FILES.filter((file) => !readable.includes(file));
    const found = await haft.call("find_files", { pattern: "word" });
    expect(
      found
        .split("\n")
        .filter((line) => FILES.includes(line))
        .sort(),
    ).toEqual(readable.toSorted());
    for (const [tool, args] of callsOn(folder, readable.find((file) => file.endsWith(".ts")) ?? "alpha/shared.ts")) {
      const text = await haft.call(tool, args);
      for (const file of hidden) expect(text, tool).not.toContain(wordOf(file));
      expect(text).not.toContain("unexpectedly");
    }
    fs.rmSync(join(root, "beta/copy"), { recursive: true, force: true });
  });
  await fc.assert(property, { numRuns: 25, endOnFailure: true });
});
