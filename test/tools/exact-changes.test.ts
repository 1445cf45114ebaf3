/** Changes that could easily do a little more, or a little less, than was asked. */
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { docx, notebook, paragraph, pdf } from "../support/documents.ts";
import { latin1, numberedLines } from "../support/files.ts";
import { replace, startHaft } from "../support/haft.ts";

/** `after` is the file's new content, or the start of an error and something that it says. */
async function expectOutcome(name, before, tool, args, after) {
  const haft = await startHaft({ files: { [name]: before } });
  if (Array.isArray(after)) return expect(await haft.refused(after[0], tool, args)).toContain(after[1]);
  await haft.ok(tool, args);
  expect(haft.bytes(name).toString("latin1")).toBe(Buffer.from(after).toString("latin1"));
}

describe("replace_text", () => {
  test.for([
    ["stays within a line", "k=1,2\nnocomma\nz,3\n", { searchPattern: "^[^,]*,", replacement: "" }, "2\nnocomma\n3\n"],
    ["keeps blank lines", "a \n\n\nb\n", { searchPattern: "\\s+$", replacement: "" }, "a\n\n\nb\n"],
    ["crosses lines when told to", "a\nb\n", { searchPattern: "a\\s+b", replacement: "c", multiline: true }, "c\n"],
    [
      "says how to cross lines",
      "a\nb\n",
      { searchPattern: "a[\\s\\S]*b", replacement: "c" },
      ["NO_MATCH", "multiline"],
    ],
    ["crosses lines for a class with a break", "a\n\nb\n", { searchPattern: "[\\n]+", replacement: "," }, "a,b,"],
    [
      "takes \\A for the file's start",
      "a\nb\n",
      { searchPattern: "\\A\\w", replacement: "x", multiline: true },
      "x\nb\n",
    ],
    [
      "refuses \\z within lines",
      "a\nb\n",
      { searchPattern: "\\w\\z", replacement: "x" },
      ["INVALID_INPUT", "multiline"],
    ],
    [
      "refuses an end that it may miss",
      "a",
      { searchPattern: "\\n*\\z", replacement: "\n" },
      ["INVALID_INPUT", "append"],
    ],
    ["refuses Python's groups", "a\n", { searchPattern: "(a)", replacement: "\\g<1>" }, ["INVALID_INPUT", "$1"]],
    [
      "writes a named encoding into ASCII",
      "e\n",
      { searchPattern: "e", replacement: "é", path: "f", encoding: "cp1252" },
      latin1("é\n"),
    ],
    [
      "does not guess that for a folder",
      "e\n",
      { searchPattern: "e", replacement: "é", path: ".", encoding: "cp1252" },
      ["INVALID_INPUT", "ASCII"],
    ],
    ["turns CRLF into LF", "a\r\nb\r\n", { searchPattern: "\r\n", replacement: "\n", isRegex: false }, "a\nb\n"],
    ["turns CRLF into LF by regex", "a\r\nb\n", { searchPattern: "\\r?\\n", replacement: "\n" }, "a\nb\n"],
    ["drops a CR", "a\r\nb\r\n", { searchPattern: "\\r$", replacement: "" }, "a\nb\n"],
    ["turns LF into CRLF", "a\nb\r\n", { searchPattern: "\\n", replacement: "\r\n" }, "a\r\nb\r\n"],
    [
      "keeps CRLF for a break of either kind",
      "a\r\nb\r\n",
      { searchPattern: "a\\r?\\n", replacement: "c\n" },
      "c\r\nb\r\n",
    ],
    [
      "does not split a Shift-JIS character",
      latin1("\x83\x41 A\n"),
      { searchPattern: "A", replacement: "B" },
      ["INVALID_INPUT", "encoding"],
    ],
    [
      "takes Shift-JIS by name",
      latin1("\x83\x41 A\n"),
      { searchPattern: "A", replacement: "B", encoding: "shift_jis" },
      latin1("\x83\x41 B\n"),
    ],
    [
      "does not cut a word short",
      latin1("caf\xE9\n"),
      { searchPattern: "\\w+", replacement: "x" },
      ["INVALID_INPUT", "encoding"],
    ],
    [
      "does not miss a word silently",
      latin1("caf\xE9\n"),
      { searchPattern: "caf\\w", replacement: "x" },
      ["NO_MATCH", "pass encoding): f"],
    ],
    [
      "takes the whole word by name",
      latin1("caf\xE9\n"),
      { searchPattern: "caf\\w", replacement: "é$&", encoding: "cp1252" },
      latin1("\xE9caf\xE9\n"),
    ],
    ["leaves a UTF-8 file so", "café\n", { searchPattern: "é", replacement: "è", encoding: "cp1252" }, "cafè\n"],
    [
      "takes UTF-16 with no BOM",
      Buffer.from("a b\n", "utf16le"),
      { searchPattern: "b", replacement: "é", encoding: "utf16le" },
      Buffer.from("a é\n", "utf16le"),
    ],
  ])("%s", ([, before, args, after]) => expectOutcome("f", before, "replace_text", { isRegex: true, ...args }, after));

  test("in a notebook, changes the sources of cells alone, at the lines that search_text and read show", async () => {
    const outputs = [{ data: { "image/png": "AAdfAA==" } }, { data: { "text/plain": ["df.plot"] } }];
    const book = (name) => notebook([{ cell_type: "code", source: ["é = 1\n", `${name}["a"]`], outputs }]);
    const haft = await startHaft({ files: { "n.ipynb": book("df") } });
    expect(await haft.ok("search_text", { searchPattern: 'df["a"]' })).toBe('n.ipynb\n3:df["a"]');
    expect(await haft.ok("read", { path: "n.ipynb" })).toContain('3\tdf["a"]');
    expect(await haft.ok("replace_text", { searchPattern: "df", replacement: "sales" })).toContain(
      "Left 1 match outside",
    );
    expect(haft.text("n.ipynb")).toBe(String(book("sales")));
  });

  test("says so when nothing changes", async () => {
    const haft = await startHaft({ files: { f: "a" } });
    expect(await haft.ok("replace_text", { searchPattern: "a", replacement: "a" })).toContain("No change");
  });
});

test("a search names the files that it could not read in full, and only where that matters", async () => {
  const haft = await startHaft({
    files: { "d/old": latin1("caf\xE9\n"), "d/new": "café\n", "d/blob": latin1("caf\xE9\0") },
  });
  const note = "Not UTF-8, so not searched in full (pass encoding): d/old";
  expect(await haft.ok("search_text", { searchPattern: "café" })).toBe(`d/new\n1:café\n${note}`);
  expect(await haft.ok("search_text", { searchPattern: "caf.$", isRegex: true, path: "d/old" })).toContain(note);
  expect(await haft.ok("search_text", { searchPattern: "caf" })).not.toContain(note);
  expect(await haft.ok("search_text", { searchPattern: "café", encoding: "latin1" })).toBe(
    "d/new\n1:café\nd/old\n1:café",
  );
  await haft.refused("INVALID_INPUT", "search_text", { searchPattern: "x", encoding: "klingon" });
});

describe("patch", () => {
  const twins = "function a() {\n  return 1;\n}\n\nfunction b() {\n  return 2;\n}\n";
  const savers = "def save_all():\n    go()\n\ndef save():\n    go()\n";
  test.for([
    [
      "gives new lines the file's depth",
      "a.py",
      "def f(xs):\n    if xs:\n        save(xs)\n",
      "@@\n def f(xs):\n   if xs:\n     save(xs)\n+    log(xs)",
      "def f(xs):\n    if xs:\n        save(xs)\n        log(xs)\n",
    ],
    [
      "goes on level by level",
      "a.py",
      "def f():\n\ta()\n",
      "@@\n def f():\n   a()\n+  if b:\n+    c()",
      "def f():\n\ta()\n\tif b:\n\t\tc()\n",
    ],
    [
      "writes a Makefile's tab",
      "Makefile",
      "all:\n\tcc a\n",
      "@@\n all:\n     cc a\n+    cc b",
      "all:\n\tcc a\n\tcc b\n",
    ],
    [
      "refuses lines that nest otherwise",
      "a.py",
      "if a:\n    b()\nc()\n",
      "@@\n   b()\n   c()\n+  d()",
      ["NO_MATCH", "indentation"],
    ],
    [
      "takes context that lost its mark",
      "a.py",
      "if a:\n    b()\n    c()\n",
      "@@\n    b()\n+    x()\n    c()",
      "if a:\n    b()\n    x()\n    c()\n",
    ],
    [
      "does not skip a dereference",
      "a.c",
      "a();\n*p = 0;\nb();\nc();\n",
      "@@\n a();\n b();\n-c();\n+d();",
      ["NO_MATCH", "leaves out line 2"],
    ],
    [
      "does not skip a directive",
      "a.c",
      "a();\n#ifdef X\nb();\n",
      "@@\n a();\n+x();\n b();",
      ["NO_MATCH", "leaves out line 2"],
    ],
    [
      "skips a block comment",
      "a.c",
      "a();\n/*\n * why\n */\nb();\n",
      "@@\n a();\n-b();\n+c();",
      "a();\n/*\n * why\n */\nc();\n",
    ],
    [
      "does not guess a side of a skipped comment",
      "a.c",
      "a();\n// why\nb();\n",
      "@@\n a();\n+x();\n b();",
      ["AMBIGUOUS", "line 2"],
    ],
    [
      "stays inside its heading",
      "a.js",
      twins,
      "@@ function a() {\n-  return 2;\n+  return 3;",
      ["NO_MATCH", "outside that declaration"],
    ],
    [
      "takes a heading as whole words",
      "a.py",
      savers,
      "@@ def save\n-    go()\n+    stop()",
      savers.replace(/go\(\)\n$/, "stop()\n"),
    ],
    [
      "refuses a heading that names nothing",
      "a.py",
      "def save_all():\n    go()\n",
      "@@ def save\n-    go()\n+    stop()",
      ["NO_MATCH", "@@ line"],
    ],
    [
      "takes a dotted name as its heading",
      "a.py",
      "class A:\n    def g():\n        go()\nclass B:\n    def g():\n        go()\n",
      "@@ B.g\n-        go()\n+        stop()",
      "class A:\n    def g():\n        go()\nclass B:\n    def g():\n        stop()\n",
    ],
    [
      "refuses a tie inside its heading",
      "a.py",
      "def f():\n    x()\n    go()\n    go()\n",
      "@@ def f():\n-    go()\n+    stop()",
      ["AMBIGUOUS", "3, 4"],
    ],
  ])("%s", ([, path, before, diff, after]) => expectOutcome(path, before, "patch", { path, diff }, after));

  test("tells of new lines in another indentation than the file's", async () => {
    const haft = await startHaft({ files: { Makefile: "a:\n\tcc a\nb:\n" } });
    expect(await haft.ok("patch", { path: "Makefile", diff: "@@\n b:\n+    cc b" })).toContain("indented otherwise");
    haft.write({ Makefile: "all: a\n\tcc a.c\n" });
    expect(await haft.ok("patch", { path: "Makefile", diff: "@@\n all: a\n+    echo" })).toContain(
      "indented otherwise",
    );
  });

  test("writes a named encoding into a file that is ASCII so far", () =>
    expectOutcome("f", "e\n", "patch", { path: "f", diff: "@@\n-e\n+é", encoding: "cp1252" }, latin1("é\n")));
});

describe("edit", () => {
  const deep = (...lines) =>
    `if a:\n    if b:\n        if c:\n${lines.map((line) => `            ${line}\n`).join("")}`;
  test.for([
    [
      "aligns new lines with a partly matched indentation",
      deep("save(x)"),
      "    save(x)",
      "    save(x)\n    log(x)",
      deep("save(x)", "log(x)"),
    ],
    [
      "leaves new lines that are aligned already",
      deep("save(x)"),
      "save(x)",
      "save(x)\n            log(x)",
      deep("save(x)", "log(x)"),
    ],
    [
      "refuses a new line that would fall out of its block",
      deep("save(x)"),
      "save(x)",
      "save(x)\nlog(x)",
      ["NO_MATCH", "indentation"],
    ],
    ["removes a line with all of its indentation", deep("save(x)", "log(x)"), "    save(x)\n", "", deep("log(x)")],
    [
      "turns spaces into the file's tabs",
      "f() {\n\tif (x) {\n\t\ta;\n\t}\n}\n",
      "    if (x) {\n        a;",
      "    if (x) {\n        if (y)\n            a;",
      "f() {\n\tif (x) {\n\t\tif (y)\n\t\t\ta;\n\t}\n}\n",
    ],
    ["keeps the trailing space that it forgives", "a  \nb  \nc\n", "a\nb\nc", "a\nb\nC", "a  \nb  \nC\n"],
    ["keeps it when it forgives indentation too", "  a  \n  b\n", "a\nb", "a\nB", "  a  \n  B\n"],
    ["takes a new string as written", deep("x = 1"), "x = 1", 'x = """\nraw\n"""', deep('x = """\nraw\n"""')],
    ["names a no-break space", "a\u00a0b\n", "a b", "c", ["NO_MATCH", "U+00A0"]],
    ["names a curly quote", "it\u2019s\n", "it's", "c", ["NO_MATCH", "U+2019"]],
    ["does not split a Shift-JIS character", latin1("\x95\x5C \\\n"), "\\", "/", ["INVALID_INPUT", "encoding"]],
  ])("%s", ([, before, oldText, newText, after]) =>
    expectOutcome("f", before, "edit", replace("f", oldText, newText), after),
  );

  test("does not mix another encoding into UTF-8", () =>
    expectOutcome("f", "é x\n", "edit", { ...replace("f", "x", "é"), encoding: "cp1252" }, ["INVALID_INPUT", "UTF-8"]));

  test("says so when two of its files are one", async () => {
    const haft = await startHaft({ files: { a: "hello" } });
    fs.linkSync(haft.path("a"), haft.path("b"));
    const files = [replace("a", "he", "HE"), replace("b", "lo", "LO")];
    expect(await haft.refused("INVALID_INPUT", "edit", { files })).toContain("a and b are hard links");
  });

  test("keeps both spellings of a cp932 character", () =>
    expectOutcome(
      "f",
      latin1("\xEE\xE0 a \xFB\xFC\n"),
      "edit",
      { ...replace("f", "a", "b"), encoding: "cp932" },
      latin1("\xEE\xE0 b \xFB\xFC\n"),
    ));
});

describe("a symbol edit", () => {
  const box = (method) => `class A:\n${method}\n    def g(self):\n        pass\n`;
  const cached = box("    @cache(1)\n    def f(self):\n        return 1\n");
  const overloads = "class A {\n  void f() {}\n  void f(int a) {}\n}\n";
  test.for([
    [
      "keeps a method in its class",
      "a.py",
      cached,
      "f",
      "def f(self):\n    return 2",
      cached.replace("return 1", "return 2"),
    ],
    ["takes the file's unit", "a.py", cached, "f", "def f(self):\n  return 2", cached.replace("return 1", "return 2")],
    [
      "takes a first line with no indentation",
      "a.py",
      cached,
      "f",
      "def f(self):\n        return 2",
      cached.replace("return 1", "return 2"),
    ],
    [
      "replaces a changed decorator",
      "a.py",
      cached,
      "f",
      "@cache(2)\ndef f(self):\n    return 1",
      cached.replace("(1)", "(2)"),
    ],
    [
      "leaves a new string as written",
      "a.py",
      cached,
      "f",
      'def f(self):\n    return """a\nb"""',
      cached.replace("return 1", 'return """a\nb"""'),
    ],
    [
      "keeps an annotation on the same line",
      "A.java",
      "class A {\n  @Test public void g() {}\n}\n",
      "g",
      "public void g() { x(); }",
      "class A {\n  @Test public void g() { x(); }\n}\n",
    ],
    [
      "replaces a changed doc comment",
      "a.ts",
      "// eslint-disable-next-line\n/** Old. */\nfunction f() {}\n",
      "f",
      "/** New. */\nfunction f() {}",
      "// eslint-disable-next-line\n/** New. */\nfunction f() {}\n",
    ],
    [
      "keeps the doc with its own function",
      "a.ts",
      "/** F. */\nfunction f() {}\n",
      "f",
      "function h() {}\n\nfunction f() { h(); }",
      "function h() {}\n\n/** F. */\nfunction f() { h(); }\n",
    ],
    [
      "deletes attributes and doc too",
      "a.rs",
      "/// A.\n#[cfg(windows)] // why\n\nfn a() {}\nfn b() {}\n",
      "a",
      "",
      "fn b() {}\n",
    ],
    [
      "deletes several decorators on one line",
      "a.ts",
      "class A {\n  @a @b\n  f() {}\n  g() {}\n}\n",
      "f",
      "",
      "class A {\n  g() {}\n}\n",
    ],
    [
      "does not delete a shebang",
      "a.py",
      "#!/usr/bin/python\n# F.\ndef f(): pass\nx = 1\n",
      "f",
      "",
      "#!/usr/bin/python\nx = 1\n",
    ],
    ...[
      ["A.java", "class A {\n  int a = 1, b = 2;\n}\n", "a"],
      ["a.cs", "class A {\n  int a = 1, b = 2;\n}\n", "b"],
      ["a.php", "<?php\nconst X = 1, Y = 2;\n", "X"],
      ["a.go", "package a\nvar X, Y = 1, 2\n", "X"],
      ["a.py", "A = B = 1\n", "A"],
      ["a.c", "int a = 1, b = 2;\n", "a"],
    ].map(([path, text, name]) => [
      `leaves a name's neighbour in ${path}`,
      path,
      text,
      name,
      "",
      ["INVALID_INPUT", "shares"],
    ]),
    [
      "takes the file's unit at the top level",
      "a.go",
      "package a\nfunc F() {\n\ta()\n}\n",
      "F",
      "func F() {\n    if b {\n        c()\n    }\n}",
      "package a\nfunc F() {\n\tif b {\n\t\tc()\n\t}\n}\n",
    ],
    [
      "keeps a magic comment",
      "a.rb",
      "# frozen_string_literal: true\nclass A\nend\n",
      "A",
      "",
      "# frozen_string_literal: true\n",
    ],
    [
      "moves the code around a heredoc",
      "a.rb",
      "class A\n  def g\n    1\n  end\nend\n",
      "g",
      "def g\n  x = <<EOS\nhi\nEOS\n  x\nend",
      "class A\n  def g\n    x = <<EOS\nhi\nEOS\n    x\n  end\nend\n",
    ],
    ["shows how to choose an overload", "A.java", overloads, "f", "", ["AMBIGUOUS", "A.f@2, A.f@3"]],
    ["takes the chosen overload", "A.java", overloads, "A.f@3", "void f(long a) {}", overloads.replace("int", "long")],
    ["refuses a line that has no such overload", "A.java", overloads, "f@1", "", ["NOT_FOUND", "A.f@2"]],
  ])("%s", ([, path, before, symbol, newText, after]) =>
    expectOutcome(path, before, "edit", { path, edits: [{ symbol, newText }] }, after),
  );

  test("names the attributes that it drops, and read takes an overload too", async () => {
    const haft = await startHaft({ files: { "a.py": cached, "A.java": overloads } });
    const edits = [{ symbol: "f", newText: "@property\ndef f(self): pass" }];
    expect(await haft.ok("edit", { path: "a.py", edits })).toContain("A.f lost @cache");
    expect(await haft.ok("read", { symbol: "A.f@3", path: "A.java" })).toMatch(
      /lines 3-3 .*\n3\t {2}void f\(int a\) \{\}$/,
    );
  });
});

describe("line numbers", () => {
  const source = "function a() {}\na();\n";
  const byLine = (line) => ({ path: "a.js", edits: [{ startLine: line, endLine: line, newText: "b();" }] });

  test.for([
    ["search_text", { searchPattern: "a();" }],
    ["find_symbol", { name: "a", show: "callers" }],
    ["diff", { a: "a.js", bText: "" }],
    ["edit", replace("a.js", "a()", "b()")],
    ["replace_text", { searchPattern: "a();", replacement: "", dryRun: true }],
  ])("that %s showed are stale once the file has changed", async ([tool, args]) => {
    const haft = await startHaft({ files: { "a.js": source } });
    await haft.call(tool, args);
    haft.write({ "a.js": `// theirs\n${source}` });
    await haft.refused("STALE", "edit", byLine(2));
    await haft.ok("search_text", { searchPattern: "a();" });
    await haft.refused("STALE", "edit", byLine(2));
    await haft.ok("edit", byLine(3));
    expect(haft.text("a.js")).toBe("// theirs\nfunction a() {}\nb();\n");
  });

  test("a partial look does not clear an overwrite, but all the pages of a read do", async () => {
    const haft = await startHaft({ files: { f: numberedLines(5000) } });
    const overwrite = { files: [{ path: "f", content: "mine", overwrite: true }] };
    await haft.pages("read", { path: "f" });
    haft.write({ f: numberedLines(5000).replace("line 50\n", "theirs\n") });
    await haft.ok("read", { path: "f", head: 1 });
    await haft.refused("STALE", "create", overwrite);
    expect((await haft.pages("read", { path: "f" })).length).toBeGreaterThan(1);
    await haft.ok("create", overwrite);
  });
});

test("plain text does not overwrite a document or a notebook", async () => {
  const files = { "a.docx": docx(paragraph("x")), "a.pdf": pdf(["x"]), "a.ipynb": notebook([]) };
  const haft = await startHaft({ files });
  for (const path of Object.keys(files))
    for (const how of [{ overwrite: true }, { append: true }])
      await haft.refused("(NOT_TEXT|INVALID_INPUT)", "create", { files: [{ path, content: "text", ...how }] });
  await haft.ok("create", { files: [{ path: "a.ipynb", content: '{"cells":[]}', overwrite: true }] });
});
