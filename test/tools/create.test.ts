import fs from "node:fs";
import { expect, test } from "vitest";
import { latin1, utf16le } from "../support/files.ts";
import { startHaft } from "../support/haft.ts";

test("makes files, folders and parents, and undo removes them all", async () => {
  const haft = await startHaft();
  const files = [
    { path: "a/b/c.txt", content: "x\n" },
    { path: "empty/" },
    { path: "a/bytes", content: "AP8=", encoding: "base64" },
    { path: "none", content: "" },
  ];
  expect(await haft.ok("create", { files })).toMatch(
    /^change 1\ncreated a\/b\/c.txt \(1 line\) rev \w{8}\ncreated empty\/\n/,
  );
  expect(Object.keys(haft.tree())).toEqual(["a/", "a/b/", "a/b/c.txt", "a/bytes", "empty/", "none"]);
  expect(haft.bytes("a/bytes")).toEqual(Buffer.from([0, 255]));
  await haft.ok("undo");
  expect(haft.tree()).toEqual({});
});

test.for([
  ["one BOM stays", "\uFEFFone\n", { content: "\uFEFFtwo\n", overwrite: true }, "\uFEFFtwo\n"],
  ["a BOM is kept", "\uFEFFone\n", { content: "two\n", overwrite: true }, "\uFEFFtwo\n"],
  ["none is gained", "one\n", { content: "\uFEFFtwo\n", overwrite: true }, "two\n"],
  ["UTF-16 and CRLF are kept", utf16le("a\r\n"), { content: "é\nb\n", overwrite: true }, utf16le("é\r\nb\r\n")],
  [
    "a named encoding writes as given",
    utf16le("a\r\n"),
    { content: "é\n", overwrite: true, encoding: "latin1" },
    latin1("\xE9\n"),
  ],
  ["appending follows the file", utf16le("a\r\n"), { content: "é\n", append: true }, utf16le("a\r\né\r\n")],
  ["appending bytes", "\0", { content: "AQ==", append: true, encoding: "base64" }, "\0\x01"],
])("%s", async ([, before, file, after]) => {
  const haft = await startHaft({ files: { f: before } });
  await haft.ok("create", { files: [{ path: "f", ...file }] });
  expect(haft.bytes("f")).toEqual(Buffer.from(after));
  await haft.ok("undo");
  expect(haft.bytes("f")).toEqual(Buffer.from(before));
});

test("appends at once all land, in the file that a logger holds open", async () => {
  const haft = await startHaft({ files: { log: "" } });
  const { ino } = fs.statSync(haft.path("log"));
  await Promise.all(
    [..."abcdefgh"].map((content) => haft.ok("create", { files: [{ path: "log", content, append: true }] })),
  );
  expect([...haft.text("log")].sort().join("")).toBe("abcdefgh");
  expect(fs.statSync(haft.path("log")).ino).toBe(ino);
});

test.for([
  ["CONFIRMATION_REQUIRED", { path: "f", content: "x" }],
  ["ALREADY_EXISTS", { path: "f/below", content: "x" }],
  ["INVALID_INPUT", { path: "d", content: "x", overwrite: true }],
  ["INVALID_INPUT", { path: "new", content: "x" }],
  ["INVALID_INPUT", { path: "g" }],
  ["INVALID_INPUT", { path: "g", content: "not base64!", encoding: "base64" }],
  ["INVALID_INPUT", { path: "g", content: "\ud800" }],
  ["INVALID_INPUT", { path: "g\0", content: "" }],
])("%s for %j, and the rest of the batch is not made", async ([code, file]) => {
  const haft = await startHaft({ files: { f: "old", "d/": null } });
  await haft.refused(code, "create", { files: [{ path: "new", content: "" }, file] });
});
