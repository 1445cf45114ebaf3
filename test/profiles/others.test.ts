import { createHash } from "node:crypto";
import { expect, test, vi } from "vitest";
import { numberedLines, temporaryFolder } from "../support/files.ts";
import { runHaft, startHaft } from "../support/haft.ts";
import { startLlm } from "../support/llm.ts";
import { POSIX, SLOW } from "../support/machine.ts";

const FILES = {
  "a.txt": numberedLines(5),
  "b.txt": "line 1\nLINE 2\n\nline 3\n",
  ".dot": "line 1\n",
  ".gitignore": "*.log\n",
  "x.log": "line 1\n",
  "sub/c.md": "line 1\n",
  "node_modules/m/i.js": "line 1\n",
};

/** Notes which tools are called, so that a test can show that it has left none out. */
async function startProfile(profile, { flags = [], prefix = "", ...options }) {
  const haft = await startHaft({ ...options, flags: ["--profile", profile, ...flags] });
  const called = new Set();
  return {
    ...haft,
    use(name, args) {
      called.add(prefix + name);
      return haft.ok(prefix + name, args);
    },
    async expectAllCalled() {
      expect(called).toEqual(new Set((await haft.client.listTools()).tools.map(({ name }) => name)));
    },
    undoAll() {
      while (runHaft(["undo", "--all"], { stateDir: haft.stateDir }).status === 0);
    },
  };
}

test.runIf(POSIX)("every tool of the achetronic profile", SLOW, async () => {
  const haft = await startProfile("achetronic", { files: FILES, prefix: "filesystem_mcp_" });
  const { use } = haft;
  const before = haft.tree();
  expect(await use("ls", { path: "." })).toMatch(/^(?!.*(\.dot\t|c\.md)).*a\.txt\t35 B\t\S+\t\d{3}\n.*x\.log/s);
  expect(await use("ls", { path: ".", depth: 2, pattern: "*.md" })).toMatch(/^(?!.*a\.txt).*c\.md/s);
  expect(await use("ls", { path: ".", include_hidden: true })).toContain(".dot\t");
  expect(await use("read_file", { path: "a.txt" })).toMatch(/1\tline 1.*5\tline 5/s);
  const ranges = [{ offset: 1, limit: 1 }, { offset: 3 }];
  expect((await use("read_file", { path: "a.txt", ranges })).match(/line \d/g)).toEqual(["line 2", "line 4", "line 5"]);
  expect(await use("search", { pattern: "line [2]", path: "." })).toMatch(/^a\.txt\n2:line 2(?!.*LINE)/s);
  expect(await use("search", { pattern: "line [2]", path: ".", literal: true })).toMatch(/^No match/i);
  expect(await use("search", { pattern: "line", path: ".", include: "*.js" })).toContain("node_modules/m/i.js");
  expect(await use("diff", { path_a: "a.txt", path_b: "b.txt" })).toContain("+LINE 2");
  const spans = { path_a: "a.txt", path_b: "b.txt", start_a: 2, end_a: 3, start_b: 3 };
  expect(await use("diff", spans)).not.toMatch(/^[-+]line/im);

  await use("write_file", { path: "new/n.txt", content: "n" });
  await use("write_file", { path: "b.txt", content: "b" });
  await use("edit_file", { path: "a.txt", edits: [{ old_text: "line ", new_text: "", replace_all: true }] });
  expect(["new/n.txt", "b.txt", "a.txt"].map(haft.text)).toEqual(["n", "b", "1\n2\n3\n4\n5\n"]);
  await use("undo", { path: "b.txt" });
  expect(haft.text("b.txt")).toBe(FILES["b.txt"]);

  expect(await use("exec", { command: "echo $X; ls", workdir: "sub", env: { X: "hi" } })).toBe("hi\nc.md\nexit 0");
  expect(await haft.call("filesystem_mcp_exec", { command: "sleep 9", timeout: 0.1 })).toMatch(/^TIMEOUT/);
  const [, id] = /process (\S+)/.exec(await use("exec", { command: "sleep 60", background: true }));
  expect(await use("process_status", {})).toContain("sleep 60");
  await use("process_kill", { id });
  expect(await use("process_status", { id })).toMatch(/exit|SIG/);
  expect(await use("system_info", {})).toMatch(new RegExp(process.platform, "i"));
  await use("scratch", { action: "set", key: "k", value: "kept" });
  expect(await use("scratch", { action: "get", key: "k" })).toBe("kept");
  await haft.expectAllCalled();
  haft.undoAll();
  expect(haft.tree()).toEqual(before);
});

test("the achetronic profile reads config.yaml in its working folder, for its rules and its tools' names", async () => {
  const root = temporaryFolder({ "a.txt": "A" });
  const rules = [{ name: "r", paths: [`${root}/**`], operations: ["read"] }];
  const config = { server: { name: "My Files" }, rbac: { enabled: true, default_policy: "deny", rules } };
  const cwd = temporaryFolder({ "config.yaml": JSON.stringify(config) });
  const haft = await startHaft({ root, roots: [], cwd, flags: ["--profile", "achetronic"] });
  expect(await haft.ok("my_files_read_file", { path: haft.path("a.txt") })).toContain("1\tA");
  await haft.refused("ACCESS_DENIED", "my_files_write_file", { path: haft.path("a.txt"), content: "" });
});

test("every tool of the extended profile", SLOW, async () => {
  const haft = await startProfile("extended", { files: FILES });
  const { use } = haft;
  const before = haft.tree();
  const roots = ["."];
  expect(await use("list_allowed_directories", {})).toContain(haft.root);
  expect(await use("list_directory_entries", { roots })).toMatch(/^(?!.*c\.md).*\.dot\t.*x\.log\t/s);
  expect(await use("list_directory_entries", { roots, recursive: true })).toMatch(/^(?!.*i\.js).*c\.md/s);
  expect(await use("list_directory_entries", { roots, respectGitIgnore: true })).not.toContain("x.log\t");
  expect(await use("read_files_with_line_numbers", { paths: ["gone", "a.txt"] })).toMatch(/NOT_FOUND.*5\tline 5/s);
  const part = (mode, range) => use("read_file_content", { path: "a.txt", mode, [mode]: range });
  expect((await part("line_range", { start: 2, end: 3 })).match(/line \d/g)).toEqual(["line 2", "line 3"]);
  expect(await part("byte_range", { start: 7, byteCount: 6 })).toMatch(/\nline 2$/);
  expect(await part("chunk_cursor", {})).toContain("line 5");
  expect(await use("find_paths_by_name", { roots, nameContains: "SU" })).toMatch(/^sub/);
  expect(await use("find_files_by_glob", { roots, glob: "*.md" })).not.toContain("c.md");
  expect(await use("find_files_by_glob", { roots, glob: "**/*.md" })).toContain("sub/c.md");
  const letIn = { roots, glob: "**/*.js", includeExcludedGlobs: ["node_modules/**"] };
  expect(await use("find_files_by_glob", letIn)).toContain("i.js");
  const regex = { roots, regex: "line [2]", includeGlobs: ["b.*", "*.md"] };
  expect(await use("search_file_contents_by_regex", regex)).toMatch(/^b\.txt\n2:LINE 2/);
  const fixed = { roots, fixedString: "line 2", caseSensitive: true };
  expect(await use("search_file_contents_by_fixed_string", fixed)).toMatch(/^a\.txt\n2:line 2(?!.*LINE)/s);
  expect(await use("count_lines", { paths: ["b.txt"] })).toMatch(/b\.txt\W+4|4 b\.txt/);
  expect(await use("count_lines", { paths: ["b.txt"], ignoreEmptyLines: true })).toMatch(/b\.txt\W+3|3 b\.txt/);
  expect(await use("get_path_metadata", { paths: ["a.txt"] })).toMatch(/a\.txt.*35/s);
  const md5 = createHash("md5").update(FILES["a.txt"]).digest("hex");
  expect(await use("get_file_checksums", { paths: ["a.txt"], algorithm: "md5" })).toContain(md5);
  const verify = (path) =>
    use("verify_file_checksums", { files: [{ path, expectedHash: ` ${md5.toUpperCase()} ` }], algorithm: "md5" });
  expect(await verify("a.txt")).not.toMatch(/mismatch|differ/i);
  expect(await verify("b.txt")).toMatch(/mismatch|differ/i);
  expect(await use("diff_files", { pairs: [{ leftPath: "a.txt", rightPath: "b.txt" }] })).toContain("+LINE 2");
  expect(await use("diff_text_content", { pairs: [{ leftContent: "x\n", rightContent: "y\n" }] })).toContain("-x\n+y");

  await use("create_files", { files: [{ path: "n.txt", content: "1\n" }] });
  await haft.refused("ALREADY_EXISTS", "create_files", { files: [{ path: "n.txt", content: "" }] });
  await use("append_files", { files: [{ path: "n.txt", content: "2\n3\n" }] });
  const replacements = [1, 3].map((line) => ({ startLine: line, endLine: line, replacementText: "a\nb" }));
  await use("replace_file_line_ranges", { files: [{ path: "n.txt", replacements }] });
  await use("create_directories", { paths: ["d/e"] });
  const onto = (sourcePath, destinationPath, more) => ({ operations: [{ sourcePath, destinationPath, ...more }] });
  await haft.refused("ALREADY_EXISTS", "copy_paths", onto("n.txt", "b.txt"));
  await haft.refused("ALREADY_EXISTS", "move_paths", onto("n.txt", "b.txt"));
  await use("copy_paths", onto("n.txt", "b.txt", { overwrite: true }));
  await use("move_paths", onto("b.txt", "d/e/b.txt"));
  await use("delete_paths", { paths: ["sub", "n.txt"], recursive: true });
  expect(haft.text("d/e/b.txt")).toBe("a\nb\n2\na\nb\n");
  expect(Object.keys(haft.tree()).filter((name) => /^(sub|n\.|b\.)/.test(name))).toEqual([]);
  await haft.expectAllCalled();
  haft.undoAll();
  expect(haft.tree()).toEqual(before);
});

test("every tool of the filescope profile, which serves its working folder", SLOW, async () => {
  const root = temporaryFolder({
    "app/core.ts":
      'import { ping } from "./ring";\nexport function core() { return ping() + inner(); }\nfunction inner() {}\n',
    "app/ring.ts": 'import { core } from "./core";\n/** Rings the doorbell. */\nexport function ping() { core(); }\n',
    "app/main.ts": 'import { core } from "./core";\nexport function main() { core(); }\n',
    "other/tool.ts": "export function core() {}\n",
  });
  const llm = await startLlm();
  const haft = await startProfile("filescope", { root, roots: [], cwd: root, flags: llm.flags });
  const { use } = haft;
  expect(await use("list_files", {})).toContain("tool.ts");
  expect(await use("set_base_directory", { path: "app" })).toContain(haft.path("app"));
  expect(await use("list_files", {})).not.toContain("tool.ts");
  expect(await use("status", {})).toMatch(/index: /);
  expect(await use("find_important_files", { maxItems: 1 })).toMatch(/^(?!.*main\.ts).*core\.ts/s);
  expect(await use("find_symbol", { name: "core" })).toMatch(/^app\/core\.ts:2(?!.*tool\.ts)/s);
  expect(await use("find_symbol", { name: "inner" })).not.toContain("core.ts:3");
  expect(await use("find_symbol", { name: "inner", exportedOnly: false })).toContain("core.ts:3");
  expect(await use("find_callers", { name: "core" })).toMatch(/main\.ts:2.*ring\.ts:3/s);
  expect(await use("find_callees", { name: "core", filePath: "core.ts" })).toContain("ping");
  expect(await use("search", { query: "doorbell" })).toMatch(/^(?!.*main\.ts).*ring\.ts/s);
  expect(await use("detect_cycles", {})).toMatch(/core\.ts.*ring\.ts/s);
  expect(await use("get_cycles_for_file", { filepath: "main.ts" })).not.toContain("ring.ts");
  expect(await use("get_communities", { file_path: "main.ts" })).toContain("core.ts");
  haft.write({ "app/late.ts": "export const late = 1;\n" });
  await vi.waitFor(async () => expect(await use("list_changed_since", { since: "2020-01-01" })).toContain("late.ts"));

  await vi.waitFor(
    async () => expect(await use("get_file_summary", { filepath: "core.ts" })).toContain("chores"),
    9000,
  );
  const summaries = () => llm.asked().filter((asked) => /^summary .*core\.ts/.test(asked));
  await use("scan_all", {});
  await vi.waitFor(() => expect(summaries()).toHaveLength(2), 9000);
  await use("set_file_summary", { filepath: "main.ts", summary: "Starts it all." });
  await use("set_file_importance", { filepath: "main.ts", importance: 10 });
  expect(await use("find_important_files", { minImportance: 10 })).toMatch(/main\.ts.*Starts it all/s);
  await use("exclude_and_remove", { filepath: "ring.ts" });
  expect(await use("find_symbol", { name: "ping" })).not.toContain("ring.ts:3");
  expect(haft.text("app/ring.ts")).toContain("ping");
  await haft.expectAllCalled();
});

test("the filescope profile takes --base-dir=DIR", async () => {
  const root = temporaryFolder({ "a.py": "def alpha(): pass\n" });
  const haft = await startProfile("filescope", {
    root,
    roots: [],
    cwd: temporaryFolder(),
    flags: [`--base-dir=${root}`],
  });
  expect(await haft.use("find_symbol", { name: "alpha" })).toMatch(/^a\.py:1/);
});

test.each(["official", "achetronic", "extended"])(
  "--read-only leaves %s no tool that changes anything",
  async (name) => {
    const { client } = await startProfile(name, { flags: ["--read-only"] });
    const names = (await client.listTools()).tools.map((tool) => tool.name);
    expect(names.filter((each) => /read/.test(each))).not.toEqual([]);
    expect(names.filter((each) => /write|edit|create|append|replace|copy|move|delete|exec|undo/.test(each))).toEqual(
      [],
    );
  },
);
