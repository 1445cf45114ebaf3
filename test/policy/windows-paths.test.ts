import { posix, win32 } from "node:path";
import { expect, test } from "vitest";
import { Guard, Rules } from "../../src/policy/guard.ts";
import { parsePath, showPath } from "../../src/policy/path-syntax.ts";

const contextOf = (base) => ({ paths: win32, home: "C:\\Users\\me", base });

function refusal(root, input) {
  const rules = new Rules({
    ...contextOf(root),
    deny: ["C:\\Work\\private\\**"],
    allow: [],
    allowSensitive: false,
    privatePaths: [],
  });
  return new Guard(rules, [root]).refusal(parsePath(input, contextOf(root)), "write");
}

test("a file URL with an escaped drive", () => {
  expect(parsePath("file:///c%3A/work", contextOf("D:\\"))).toBe("c:\\work");
});

test.for([
  ["C:\\Work", "c:/work/a.txt", undefined],
  ["D:\\", "D:\\x\\a.txt", undefined],
  ["\\\\srv\\share\\", "\\\\srv\\share\\x\\a.txt", undefined],
  ["\\\\srv\\share\\", "\\\\srv\\share2\\a.txt", "outside"],
  ["C:\\Work", "D:\\Work\\a.txt", "outside"],
  ["C:\\Work", "~\\a.txt", "outside"],
  ["C:\\Work", "PRIVATE/a.txt", "denied"],
  ["C:\\Work", "sub\\.ENV", "sensitive"],
])("root %s, path %s", ([root, input, expected]) => {
  expect(refusal(root, input)).toBe(expected);
});

test.for([
  "nul",
  "con.txt",
  "sub/COM1 .log",
  "a.txt:extra",
  ".env::$DATA",
  ".env.",
  ".env ",
  "\\\\.\\PhysicalDrive0",
  "\\\\?\\C:\\Work\\.env.",
])("%s is refused", (input) => expect(() => refusal("C:\\Work", input)).toThrow(/^INVALID_INPUT/));

test("a colon is an ordinary character elsewhere", () => {
  expect(parsePath("a:b.txt", { paths: posix, home: "/h", base: "/w" })).toBe("/w/a:b.txt");
});

test("paths print with forward slashes, and parse back", () => {
  const context = contextOf("C:\\Work");
  expect(showPath("c:\\work\\src\\a.ts", context)).toBe("src/a.ts");
  expect(parsePath(showPath("\\\\srv\\share\\a", context), context)).toBe("\\\\srv\\share\\a");
});
