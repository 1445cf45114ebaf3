import { expect, test } from "vitest";
import { docx, notebook, paragraph, pdf, png, WAV, xlsx } from "../support/documents.ts";
import { moreIn, replace, startHaft } from "../support/haft.ts";

test("images and audio come as media, within the size that clients take", async () => {
  const files = {
    "a.png": png(),
    "misnamed.jpg": png(600),
    "b.png": png(600),
    "big.png": png(2000),
    "s.wav": WAV,
    "blob.bin": Buffer.from([1, 0, 2]),
  };
  const haft = await startHaft({ files, flags: ["--max-media-size", "1KB"] });
  const content = async (args) => (await haft.result("read", args)).content;
  expect((await content({ path: "a.png" }))[1]).toEqual({
    type: "image",
    mimeType: "image/png",
    data: png().toString("base64"),
  });
  expect((await content({ path: "s.wav" }))[1]).toMatchObject({ type: "audio", mimeType: "audio/wav" });
  const [{ text }, ...media] = await content({ paths: ["misnamed.jpg", "b.png"] });
  expect([media.map(({ mimeType }) => mimeType), moreIn(text)]).toEqual([["image/png"], { paths: ["b.png"] }]);
  expect(await content({ path: "big.png" })).toEqual([
    { type: "text", text: expect.stringMatching(/image\/png, 2 KB; not sent/) },
  ]);
  expect(await content({ path: "blob.bin" })).toEqual([
    { type: "text", text: expect.stringMatching(/^blob.bin \(binary, 3 B/) },
  ]);
  await haft.refused("NOT_TEXT", "edit", replace("a.png", "PNG", "x"));
});

test("PDF, by pages", async () => {
  const haft = await startHaft({ files: { "a.pdf": pdf(["first", "second", "third"]), "a.txt": "x" } });
  expect(await haft.ok("read", { path: "a.pdf" })).toMatch(/PDF, 3 pages.*first.*second.*third/s);
  expect(await haft.ok("read", { path: "a.pdf", pages: "1,3-", lineNumbers: false })).toMatch(
    /\n# page 1\nfirst\n# page 3\nthird$/,
  );
  expect(await haft.refused("INVALID_INPUT", "read", { path: "a.pdf", pages: "4" })).toContain("3 pages");
  await haft.refused("INVALID_INPUT", "read", { path: "a.pdf", pages: "two" });
  await haft.refused("INVALID_INPUT", "read", { path: "a.txt", pages: "1" });
});

test("Word, with its tables, and Excel, by sheet", async () => {
  const table = `<w:tbl><w:tr><w:tc>${paragraph("a")}</w:tc><w:tc>${paragraph("b")}</w:tc></w:tr></w:tbl>`;
  const haft = await startHaft({
    files: {
      "a.docx": docx(paragraph("Café") + table),
      "a.xlsx": xlsx({
        Costs: [
          ["item", "sum"],
          ["tea", 1.5],
        ],
        Notes: [["hello"]],
      }),
    },
  });
  expect(await haft.ok("read", { path: "a.docx" })).toMatch(/\n1\tCafé\n2\ta\tb$/);
  expect(await haft.ok("read", { path: "a.xlsx" })).toMatch(/"Costs", "Notes".*\n1\titem\tsum\n2\ttea\t1.5$/);
  expect(await haft.ok("read", { path: "a.xlsx", sheet: "notes" })).toMatch(/\n1\thello$/);
  expect(await haft.refused("INVALID_INPUT", "read", { path: "a.xlsx", sheet: "None" })).toContain('"Costs", "Notes"');
});

test("a damaged document costs only itself, and none can be edited", async () => {
  const files = {
    "bad.pdf": pdf(["x"]).slice(0, 60),
    "bad.docx": docx("").subarray(0, 40),
    "bad.xlsx": "text",
    "bad.ipynb": "{",
    "a.pdf": pdf(["first"]),
  };
  const haft = await startHaft({ files });
  for (const path of Object.keys(files).slice(0, -1))
    expect(await haft.refused("NOT_TEXT", "read", { path })).toContain(path);
  expect(await haft.refused("NOT_TEXT", "edit", replace("a.pdf", "first", "x"))).toContain("cannot be written back");
  await haft.refused("NOT_TEXT", "patch", { path: "a.pdf", diff: "@@\n-first\n+x" });
  await haft.refused("NOT_TEXT", "replace_text", { path: "a.pdf", searchPattern: "first", replacement: "x" });
  await haft.ok("read", { path: "a.pdf" });
});

const cells = (code, title = "# Title") => [
  { cell_type: "markdown", source: title },
  {
    cell_type: "code",
    outputs: [{ output_type: "stream", text: ["total 3\n"] }, { data: { "image/png": "AAAA" } }],
    source: code,
  },
];

test("a notebook reads as cells, and an edit rewrites only the cell's source", async () => {
  const haft = await startHaft({ files: { "n.ipynb": notebook(cells(['name = "a"\n', "print(total)"])) } });
  expect(await haft.ok("read", { path: "n.ipynb", lineNumbers: false })).toContain(
    '# %% cell 1 markdown\n# Title\n# %% cell 2 code\nname = "a"\nprint(total)\n# output\ntotal 3\n# output (image/png not shown)',
  );
  await haft.ok("edit", {
    path: "n.ipynb",
    edits: [
      { oldText: '"a"\nprint', newText: '"é"\nx = 1\nprint' },
      { oldText: "total", newText: "sum" },
    ],
  });
  expect(haft.text("n.ipynb")).toBe(notebook(cells(['name = "é"\n', "x = 1\n", "print(sum)"])));
  await haft.ok("edit", { path: "n.ipynb", edits: [{ startLine: 2, endLine: 2, newText: "# New" }] });
  await haft.ok("patch", { path: "n.ipynb", diff: "@@\n-x = 1\n print(sum)" });
  expect(haft.text("n.ipynb")).toBe(notebook(cells(['name = "é"\n', "print(sum)"], "# New")));
  await haft.refused("INVALID_INPUT", "edit", replace("n.ipynb", "total 3", "x"));
  await haft.refused("INVALID_INPUT", "replace_text", { encoding: "utf8", searchPattern: "sum", replacement: '"' });
  await haft.ok("edit", { ...replace("n.ipynb", '"markdown"', '"raw"'), encoding: "utf8" });
});
