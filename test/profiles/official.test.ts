import fs from "node:fs";
import { createRequire } from "node:module";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, test } from "vitest";
import { numberedLines, snapshot, temporaryFolder } from "../support/files.ts";
import { connectClient, moreIn, runHaft, startHaft } from "../support/haft.ts";
import { SLOW } from "../support/machine.ts";

const OFFICIAL = createRequire(import.meta.url).resolve("@modelcontextprotocol/server-filesystem/dist/index.js");
const flags = ["--profile", "official"];
const FILES = {
  "a.txt": "one\ntwo\nthree\n",
  "no newline.txt": "first\nlast",
  "empty.txt": "",
  "Été.md": "# Café\n```js\ncode\n```\n",
  ".hidden": "dot\n",
  ".gitignore": "ignored.log\n",
  "ignored.log": "x".repeat(1536),
  "pixel.png": Buffer.from("89504e470d0a1a0a0000000d49484452", "hex"),
  "sound.wav": "RIFF....WAVE",
  "blob.bin": Buffer.from([0, 1, 2, 255]),
  "book.ipynb": '{"cells":[],"nbformat":4}\n',
  "src/main.js": `function main() {\n    if (ready) {\n        go();\n    }\n}\n${numberedLines(20)}`,
  "src/deep/b.txt": "deep\n",
  "node_modules/x/index.js": "",
  "nothing/": {},
};

async function startBoth() {
  const root = temporaryFolder(FILES);
  const transport = new StdioClientTransport({ command: process.execPath, args: [OFFICIAL, root], stderr: "ignore" });
  return Promise.all([startHaft({ files: FILES, flags }), connectClient(transport, root)]);
}

/** Without what must differ between two folders. */
async function outcome(server, name, args) {
  const placed = JSON.parse(JSON.stringify(args).replaceAll("ROOT", JSON.stringify(server.root).slice(1, -1)));
  const { content, structuredContent, isError } = await server.result(name, placed);
  const text = JSON.stringify({ block: content[0], structured: structuredContent?.content, isError: Boolean(isError) });
  return JSON.parse(text.replaceAll(server.root, "ROOT").replace(/\d\d:\d\d:\d\d GMT/g, "TIME"));
}

const edit = (path, oldText, newText, more) => ["edit_file", { path, edits: [{ oldText, newText }], ...more }];
const CALLS = [
  ["list_allowed_directories", {}],
  ...["a.txt", "ROOT/no newline.txt", "empty.txt", "Été.md", "book.ipynb"].map((path) => ["read_text_file", { path }]),
  ["read_file", { path: "a.txt" }],
  ["read_text_file", { path: "a.txt", head: 2 }],
  ["read_text_file", { path: "a.txt", head: 9 }],
  ["read_text_file", { path: "a.txt", head: 0 }],
  ["read_text_file", { path: "no newline.txt", tail: 1 }],
  ...["pixel.png", "sound.wav", "blob.bin"].map((path) => ["read_media_file", { path }]),
  ["read_multiple_files", { paths: ["a.txt", "ROOT/src/deep/b.txt", "empty.txt"] }],
  ...[".", "src", "nothing"].map((path) => ["list_directory", { path }]),
  ["list_directory_with_sizes", { path: "ROOT" }],
  ["list_directory_with_sizes", { path: "src", sortBy: "size" }],
  ["directory_tree", { path: "." }],
  ["directory_tree", { path: ".", excludePatterns: ["node_modules", "deep", "*.txt"] }],
  ["search_files", { path: ".", pattern: "*.md" }],
  ["search_files", { path: ".", pattern: "**/*.js" }],
  ["search_files", { path: "src", pattern: "deep" }],
  ["search_files", { path: ".", pattern: "**/*.js", excludePatterns: ["node_modules/**"] }],
  ["search_files", { path: ".", pattern: "main" }],
  ["get_file_info", { path: "a.txt" }],
  ["get_file_info", { path: "src" }],
  ["write_file", { path: "new.txt", content: "new\n" }],
  ["write_file", { path: "ROOT/a.txt", content: "uno\ndos\n" }],
  edit("src/main.js", "line 10\n", "ten\n", { dryRun: true }),
  edit("src/main.js", "line 10\n", "ten\n"),
  edit("Été.md", "code", "more code"),
  edit("no newline.txt", "last", "end"),
  ["create_directory", { path: "x/y" }],
  ["create_directory", { path: "x/y" }],
  ["move_file", { source: "new.txt", destination: "x/moved.txt" }],
  ["move_file", { source: "src", destination: "lib" }],
];

test("the official profile has the real server's tools and arguments", async () => {
  const [ours, theirs] = await Promise.all((await startBoth()).map(({ client }) => client.listTools()));
  const shapes = ({ tools }) =>
    Object.fromEntries(
      tools.map(({ name, inputSchema: { properties = {}, required = [] }, outputSchema, annotations }) => [
        name,
        {
          names: Object.keys(properties).filter((key) => key !== "cursor"),
          required,
          output: Object.keys(outputSchema.properties),
          isReadOnly: annotations.readOnlyHint === true,
        },
      ]),
    );
  expect(shapes(ours)).toEqual(shapes(theirs));
  expect(new Set(CALLS.map(([name]) => name))).toEqual(new Set(Object.keys(shapes(theirs))));
});

test("the same calls give the real server's results and files, and haft undo takes them all back", SLOW, async () => {
  const [haft, real] = await startBoth();
  const before = haft.tree();
  for (const [name, args] of CALLS) {
    const [ours, theirs] = await Promise.all([haft, real].map((server) => outcome(server, name, args)));
    expect.soft(ours, `${name} ${JSON.stringify(args)}`).toEqual(theirs);
    expect(theirs.isError).toBe(false);
  }
  expect(haft.tree()).toEqual(snapshot(real.root));
  while (runHaft(["undo", "--all"], { stateDir: haft.stateDir }).status === 0);
  expect(haft.tree()).toEqual(before);
});

test("errors start as the real server's do", async () => {
  const servers = await startBoth();
  const outside = temporaryFolder({ "secret.txt": "s" });
  for (const server of servers) server.write({ link: { link: `${outside}/secret.txt` } });
  for (const [[name, args], start] of [
    [["read_text_file", { path: `${outside}/secret.txt` }], "Access denied - path outside allowed directories:"],
    [["read_text_file", { path: "link" }], "Access denied - symlink target outside allowed directories:"],
    [["read_text_file", { path: "missing.txt" }], "ENOENT:"],
    [["read_text_file", {}], "MCP error -32602:"],
    [edit("a.txt", "absent", "x"), "Could not find exact match for edit:"],
    [["move_file", { source: "a.txt", destination: "empty.txt" }], "Destination already exists:"],
  ])
    for (const server of servers) {
      const { block, structured, isError } = await outcome(server, name, args);
      expect.soft([block.text.slice(0, start.length), structured, isError]).toEqual([start, undefined, true]);
    }
  for (const server of servers)
    expect(await server.ok("read_multiple_files", { paths: ["missing.txt", "a.txt"] })).toMatch(
      /^missing.txt: Error - ENOENT.*\n---\na.txt:\none\n/s,
    );
});

test("it differs on purpose: CRLF stays, an ambiguous edit is refused, secrets are guarded", async () => {
  const haft = await startHaft({ files: { "w.txt": "a\r\nb\r\nb\r\n", ".env": "KEY=hunter2" }, flags });
  await haft.ok(...edit("w.txt", "a\n", "z\ny\n"));
  expect(await haft.call(...edit("w.txt", "b", "c"))).toMatch(/^AMBIGUOUS/);
  expect(haft.text("w.txt")).toBe("z\r\ny\r\nb\r\nb\r\n");
  expect(await haft.call("read_text_file", { path: ".env" })).toMatch(/^Access denied - (?!.*hunter2)/s);
  expect(await haft.ok("read_text_file", { path: "w.txt", tail: 2 })).toMatch(/^b\r?\nb$/);
});

test("a huge result is cut, and its pages add up to the file", async () => {
  const big = numberedLines(20_000);
  const haft = await startHaft({ files: { "big.txt": big }, flags });
  const pages = await haft.pages("read_text_file", { path: "big.txt" });
  expect(moreIn(pages[0])).toMatchObject({ path: "big.txt" });
  expect(pages.map((page) => page.replace(/\nmore: .*$/, "")).join("")).toBe(big);
});

test("a client's roots count when the operator gave none", async () => {
  const root = temporaryFolder({ "a.txt": "A" });
  const haft = await startHaft({ root, roots: [], flags, clientRoots: () => [`file://${root}`] });
  await haft.ok("write_file", { path: haft.path("b.txt"), content: "B" });
  expect(fs.readdirSync(root)).toEqual(["a.txt", "b.txt"]);
});
