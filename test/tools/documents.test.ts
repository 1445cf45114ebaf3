import sharp from "sharp";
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
  expect((await content({ path: "big.png" }))[1].data.length).toBeLessThan(1000);
  expect(await content({ path: "blob.bin" })).toEqual([
    { type: "text", text: expect.stringMatching(/^blob.bin \(binary, 3 B/) },
  ]);
  await haft.refused("NOT_TEXT", "edit", replace("a.png", "PNG", "x"));
});

test("PDF, by pages", async () => {
  const haft = await startHaft({ files: { "a.pdf": pdf(["first", "second", "third"]), "a.txt": "x" } });
  expect(await haft.ok("read", { path: "a.pdf" })).toMatch(/PDF, 3 pages.*first.*second.*third/s);
  expect(await haft.ok("read", { path: "a.pdf", pages: "1,3-", lineNumbers: false })).toMatch(
    /\n# page 1\nfirst\n# page 3\nthird\nPictures, charts/,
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
  expect(await haft.ok("read", { path: "a.xlsx" })).toMatch(/"Costs", "Notes".*\n\tA\tB\n1\titem\tsum\n2\ttea\t1.5$/);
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
    '# %% cell 1 markdown\n# Title\n# %% cell 2 code\nname = "a"\nprint(total)\n# output\ntotal 3\n# output (image)\nThe image in line 8 is damaged',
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

test("an image is scaled to fit and turned upright, and a damaged one is never sent", async () => {
  const image = (width, height) => sharp({ create: { width, height, channels: 3, background: "red" } });
  const tall = await image(1280, 12_000).png().toBuffer();
  const haft = await startHaft({
    files: {
      "tall.png": tall,
      "cut.png": (await image(900, 900).png().toBuffer()).subarray(0, 2000),
      "turned.jpg": await image(40, 20).withMetadata({ orientation: 6 }).jpeg().toBuffer(),
    },
  });
  const sent = async (path) =>
    sharp(Buffer.from((await haft.result("read", { path })).content[1].data, "base64")).metadata();
  expect([await sent("tall.png"), await sent("turned.jpg")]).toMatchObject([
    { width: 213, height: 2000 },
    { width: 20, height: 40 },
  ]);
  expect(await haft.refused("NOT_TEXT", "read", { path: "cut.png" })).toContain("damaged or cut short");
});

test("a PDF gives CJK text, columns, form values and comments, and a page with no text as a picture", async () => {
  const at = (x, y, text, font = "F1 10") =>
    `BT /${font} Tf ${x} ${y} Td ${text.startsWith("<") ? text : `(${text})`} Tj ET`;
  const rows = [
    ["Item", "In", "Out"],
    ["Tea", "", "7"],
    ["Jam", "3", ""],
  ].flatMap((cells, row) => cells.map((text, column) => at(72 + 100 * column, 700 - 14 * row, text)));
  const stream = [at(72, 750, "<93FA967B>", "F2 10"), at(72, 730, "10"), at(83.2, 734, "6", "F1 6"), ...rows].join(
    "\n",
  );
  const more =
    "/Annots [<< /Subtype /Widget /FT /Tx /T (Name) /V (Alice) /Rect [0 0 9 9] >> << /Subtype /Text /T (Ann) /Contents (Check it) /Rect [0 0 9 9] >>]";
  const haft = await startHaft({
    files: { "a.pdf": pdf([{ stream, more }, { stream: "1 0 0 rg 0 0 612 400 re f" }, { stream: "" }]) },
  });
  const [{ text }, ...pictures] = (await haft.result("read", { path: "a.pdf", lineNumbers: false })).content;
  expect(text).toContain(
    "日本\n10^6\nItem\tIn\tOut\nTea\t\t7\nJam\t3\n[comment by Ann: Check it]\n[field Name: Alice]\n# page 2\nNo text. (picture 1)\n# page 3\nNo text. (blank)",
  );
  const [red, , blue] = (await sharp(Buffer.from(pictures[0].data, "base64")).stats()).channels;
  expect([pictures.length, red.mean, Math.round(blue.mean / 10)]).toEqual([1, 255, 13]);
  expect((await haft.result("read", { path: "a.pdf", pages: "1", as: "image" })).content).toHaveLength(2);
  expect(await haft.ok("search_text", { path: "a.pdf", searchPattern: "alice" })).toBe(
    "a.pdf\n8:[field Name: Alice]\nNo text to search on page 2, 3.",
  );
  expect(await haft.ok("search_text", { searchPattern: "alice" })).toContain(
    "skipped: 1 document (a.pdf; name one as path)",
  );
});

test("a PDF says that text is missing where a font or a stream is damaged", async () => {
  const stream = "BT /F1 12 Tf 72 720 Td (kept) Tj /F2 12 Tf <93fa> Tj ET";
  const sound = pdf(["first", { stream }]);
  const haft = await startHaft({
    files: {
      "sound.pdf": sound,
      "font.pdf": sound.replaceAll("/BaseFont /Ryumin /FontDescriptor", "/LostName /Ryumin /LostDescriptor"),
      "stream.pdf": pdf(["first", { stream: stream.replace("/F2 12 Tf", ")") }]),
    },
  });
  expect(await haft.ok("read", { path: "sound.pdf" })).not.toContain("damaged");
  for (const path of ["font.pdf", "stream.pdf"])
    expect(await haft.ok("read", { path })).toContain("damaged: text may be missing on page 2, and after.");
});

test("Word's equations, fields, check boxes, ruby and tracked changes are there", async () => {
  const run = (text, tag = "t") => `<w:r><w:${tag}>${text}</w:${tag}></w:r>`;
  const field = (type, data = "") => `<w:r><w:fldChar w:fldCharType="${type}">${data}</w:fldChar></w:r>`;
  const paragraphs = [
    `<m:oMath><m:f><m:num>${run("a+b")}</m:num><m:den><m:sSup><m:e>${run("x")}</m:e><m:sup>${run("2")}</m:sup></m:sSup></m:den></m:f></m:oMath>`,
    field("begin") + run('HYPERLINK "http://a.example/"', "instrText") + field("separate") + run("here") + field("end"),
    `${field("begin", "<w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData>")}${field("end")}<w:fldSimple w:instr="DATE">${run("today")}</w:fldSimple>`,
    `<w:r><w:ruby><w:rt>${run("に")}</w:rt><w:rubyBase>${run("日")}</w:rubyBase></w:ruby></w:r>`,
    `<w:del w:author="Ann">${run("30", "delText")}</w:del><w:ins w:author="Ann">${run("6")}${run("0")}</w:ins><w:r><w:object><o:OLEObject ProgID="Excel.Sheet"/></w:object></w:r>`,
  ];
  const haft = await startHaft({ files: { "a.xlsx": docx(paragraphs.map((each) => `<w:p>${each}</w:p>`).join("")) } });
  expect((await haft.ok("read", { path: "a.xlsx", lineNumbers: false })).split("\n").slice(1)).toEqual([
    "$((a+b)/(x^2))$",
    "[here](http://a.example/)",
    "☒today",
    "日(に)",
    "[deleted: 30][inserted: 60][embedded object: Excel.Sheet]",
    "It has tracked changes, by Ann.",
    "Not shown: 1 embedded object.",
  ]);
});

test("a notebook's progress bars fold, its plots are sent, and cells come and go by their headers", async () => {
  const bar = (percent) => ({ output_type: "stream", name: "stderr", text: [`\r${percent}%|###`] });
  const all = [
    {
      cell_type: "code",
      id: "a",
      outputs: [bar(1), bar(50), bar(100), { data: { "image/png": png().toString("base64") } }],
      source: ["fit()"],
    },
    { cell_type: "markdown", id: "b", source: ["Text"] },
  ];
  const haft = await startHaft({ files: { "n.ipynb": notebook(all) } });
  const { content } = await haft.result("read", { path: "n.ipynb", lineNumbers: false });
  expect(content).toMatchObject([
    { text: expect.stringContaining("fit()\n# output\n100%|###\n# output (image)\n") },
    { type: "image" },
  ]);
  const added = {
    cell_type: "code",
    execution_count: null,
    id: expect.any(String),
    metadata: {},
    outputs: [],
    source: ["x = 1\n", "y"],
  };
  for (const [edit, cells] of [
    [{ oldText: "fit()", newText: "fit()\n# %% cell code\nx = 1\ny" }, [all[0], added, all[1]]],
    [
      { oldText: "# %% cell 2 markdown", newText: "# %% cell 2 code\nx = 1\ny\n# %% cell 2 markdown" },
      [all[0], added, all[1]],
    ],
    [{ startLine: 1, endLine: 0, newText: "# %% cell 1 code\nx = 1\ny" }, [added, ...all]],
    [{ oldText: "# %% cell 1 code\nfit()", newText: "" }, [all[1]]],
    [{ startLine: 6, endLine: 7, newText: "" }, [all[0]]],
  ]) {
    await haft.ok("edit", { path: "n.ipynb", edits: [edit] });
    const saved = JSON.parse(haft.text("n.ipynb")).cells;
    expect([saved, haft.text("n.ipynb")]).toEqual([cells, notebook(saved)]);
    await haft.ok("undo");
  }
  await haft.refused("INVALID_INPUT", "edit", replace("n.ipynb", "# %% cell 1 code\n", ""));
});
