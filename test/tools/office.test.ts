import { execFileSync } from "node:child_process";
import { expect } from "vitest";
import { temporaryFolder } from "../support/files.ts";
import { startHaft } from "../support/haft.ts";
import { testWithLibreOffice } from "../support/machine.ts";

const SPACES = {
  office: "office",
  text: "text",
  table: "table",
  style: "style",
  number: "datastyle",
  draw: "drawing",
  presentation: "presentation",
  svg: "svg-compatible",
};
const flat = (kind, styles, body, masters = "") =>
  `<?xml version="1.0"?><office:document ${Object.entries(SPACES)
    .map(([prefix, name]) => `xmlns:${prefix}="urn:oasis:names:tc:opendocument:xmlns:${name}:1.0"`)
    .join(" ")}
  xmlns:of="urn:oasis:names:tc:opendocument:xmlns:of:1.2" xmlns:xlink="http://www.w3.org/1999/xlink" xmlns:dc="http://purl.org/dc/elements/1.1/" office:version="1.3" office:mimetype="application/vnd.oasis.opendocument.${kind}">
  <office:automatic-styles>${styles}</office:automatic-styles><office:master-styles>${masters}</office:master-styles><office:body><office:${kind}>${body}</office:${kind}></office:body></office:document>`;
const p = (text) => `<text:p>${text}</text:p>`;

/** What `read` gives for the file as LibreOffice saves it in each format. */
async function savedAs(name, content, formats) {
  const haft = await startHaft({ files: { [name]: content } });
  const profile = `-env:UserInstallation=file://${temporaryFolder()}`;
  for (const format of formats)
    execFileSync("soffice", [profile, "--headless", "--convert-to", format, name], { cwd: haft.root, stdio: "ignore" });
  return { haft, read: (format, more) => haft.ok("read", { path: `a.${format}`, lineNumbers: false, ...more }) };
}
const LONG = { timeout: 180_000 };

testWithLibreOffice("a contract keeps its clause numbers, merged cells, links, notes and margins", LONG, async () => {
  const level = (n) =>
    `<text:list-level-style-number text:level="${n}" style:num-format="1" text:display-levels="${n}" text:start-value="${n === 1 ? 4 : 1}"/>`;
  const item = (inner) => `<text:list-item>${inner}</text:list-item>`;
  const cell = (text, more = "") => `<table:table-cell ${more}>${p(text)}</table:table-cell>`;
  const covered = "<table:covered-table-cell/>";
  const rows = [
    cell("Wide", 'table:number-columns-spanned="2"') + covered + cell("Tall", 'table:number-rows-spanned="2"'),
    cell("a") + cell("b") + covered,
  ];
  const document = flat(
    "text",
    `<text:list-style style:name="L">${level(1)}${level(2)}</text:list-style><style:page-layout style:name="P"/>
    <style:style style:name="Up" style:family="text"><style:text-properties style:text-position="super 58%"/></style:style>`,
    `<text:list text:style-name="L">${item(`${p("Terms")}<text:list>${item(p("One"))}${item(p('10<text:span text:style-name="Up">6</text:span> euros'))}</text:list>`)}</text:list>
    <table:table><table:table-column table:number-columns-repeated="3"/>${rows.map((row) => `<table:table-row>${row}</table:table-row>`).join("")}</table:table>
    ${p(`<text:a xlink:href="http://a.example/x">See</text:a> it<text:note text:note-class="footnote"><text:note-citation>1</text:note-citation><text:note-body>${p("Small print")}</text:note-body></text:note>
    <office:annotation><dc:creator>Ann</dc:creator>${p("Really?")}</office:annotation>`)}`,
    `<style:master-page style:name="Standard" style:page-layout-name="P"><style:header>${p("Draft")}</style:header></style:master-page>`,
  );
  const { read } = await savedAs("a.fodt", document, ["docx", "odt"]);
  for (const format of ["docx", "odt"]) {
    const text = await read(format);
    expect(text).toContain(
      "4 Terms\n  4.1 One\n  4.2 10^6 euros\nWide\t←\tTall\na\tb\t↑\n[See](http://a.example/x) it[^1] [comment 1]\n[header] Draft\n",
    );
    expect(text).toMatch(/\[\^1\]: Small print\n\[comment 1\] by Ann: Really\?$/);
  }
});

testWithLibreOffice("a footer's page number is not the one that happened to be saved", LONG, async () => {
  const footer = p('Page <text:page-number text:select-page="current">7</text:page-number> of the 2021 plan');
  const document = flat(
    "text",
    '<style:page-layout style:name="P"/>',
    p("Body"),
    `<style:master-page style:name="Standard" style:page-layout-name="P"><style:footer>${footer}</style:footer></style:master-page>`,
  );
  const { read } = await savedAs("a.fodt", document, ["docx", "odt"]);
  for (const format of ["docx", "odt"])
    expect(await read(format), format).toContain("Body\n[footer] Page [page number] of the 2021 plan");
});

testWithLibreOffice("a budget shows each cell as its format does, in its row and column", LONG, async () => {
  const formats = {
    percentage: '<number:number number:decimal-places="0" number:min-integer-digits="1"/><number:text>%</number:text>',
    date: "<number:day/><number:text>.</number:text><number:month/><number:text>.</number:text><number:year/>",
    time: '<number:hours/><number:text>:</number:text><number:minutes number:style="long"/><number:text>:</number:text><number:seconds number:style="long"/>',
  };
  const styles = Object.entries(formats).map(
    ([type, parts]) =>
      `<number:${type}-style style:name="N${type}" number:truncate-on-overflow="false">${parts}</number:${type}-style><style:style style:name="${type}" style:family="table-cell" style:data-style-name="N${type}"/>`,
  );
  const cell = (type, value) => `<table:table-cell table:style-name="${type}" office:value-type="${type}" ${value}/>`;
  const cells = [
    cell("percentage", 'office:value="0.25"'),
    cell("date", 'office:date-value="2021-03-04"'),
    cell("time", 'office:time-value="PT36H00M00S"'),
    '<table:table-cell table:formula="of:=1/0"/>',
  ];
  const book = flat(
    "spreadsheet",
    `${styles.join("")}<style:style style:name="H" style:family="table"><style:table-properties table:display="false"/></style:style>`,
    `<table:calculation-settings><table:null-date table:date-value="1904-01-01"/></table:calculation-settings>
    <table:table table:name="Plan"><table:table-row table:visibility="collapse"><table:table-cell/></table:table-row><table:table-row><table:table-cell/>${cells.join("")}</table:table-row></table:table>
    <table:table table:name="Old" table:style-name="H"><table:table-row><table:table-cell office:value-type="string">${p("secret")}</table:table-cell></table:table-row></table:table>`,
  );
  const { haft, read } = await savedAs("a.fods", book, ["xlsx", "xls", "ods"]);
  for (const format of ["xlsx", "xls", "ods"]) {
    expect(await read(format, { lineNumbers: true }), format).toMatch(
      /"Old" \(hidden\)\).*\n\tA\tB\tC\tD\tE\n1\t\n2\t\t25%\t2021-03-04\t36:00:00\t#DIV\/0!$/m,
    );
    expect(await read(format), format).toContain("Hidden rows, which are shown here: 1");
    expect(await read(format, { formulas: true }), format).toContain("=1/0 → #DIV/0!");
    expect(await haft.ok("search_text", { path: `a.${format}`, searchPattern: "secret" })).toContain("Old!1\tsecret");
  }
});

testWithLibreOffice("the words in a date's format are kept", LONG, async () => {
  const style = `<number:date-style style:name="N"><number:text>Sales until </number:text><number:month number:textual="true" number:style="long"/><number:text> </number:text><number:year number:style="long"/></number:date-style>
    <style:style style:name="D" style:family="table-cell" style:data-style-name="N"/>`;
  const cell = '<table:table-cell table:style-name="D" office:value-type="date" office:date-value="2021-03-04"/>';
  const book = flat("spreadsheet", style, `<table:table><table:table-row>${cell}</table:table-row></table:table>`);
  const { read } = await savedAs("a.fods", book, ["xlsx", "xls", "ods"]);
  for (const format of ["xlsx", "xls", "ods"]) expect(await read(format), format).toContain("Sales until March 2021");
});

testWithLibreOffice("slides come with their notes, and a password is named", LONG, async () => {
  const frame = (text, more = "") =>
    `<draw:frame ${more} svg:width="9cm" svg:height="2cm"><draw:text-box>${p(text)}</draw:text-box></draw:frame>`;
  const slides = `<draw:page>${frame("First")}</draw:page><draw:page>${frame("Lower", 'svg:x="1cm" svg:y="9cm"')}${frame("Sec\u00adond", 'svg:x="1cm" svg:y="1cm"')}<presentation:notes>${frame("Smile", 'presentation:class="notes"')}</presentation:notes></draw:page>`;
  const locked =
    'pdf:impress_pdf_Export:{"EncryptFile":{"type":"boolean","value":"true"},"DocumentOpenPassword":{"type":"string","value":"x"}}';
  const { haft, read } = await savedAs("a.fodp", flat("presentation", "", slides), ["pptx", "odp", locked]);
  for (const format of ["pptx", "odp"])
    expect(await read(format, { pages: "2" })).toMatch(/2 slides.*\n# slide 2\nSecond\nLower\n\[notes\] Smile$/);
  expect(await haft.refused("NOT_TEXT", "read", { path: "a.pdf" })).toContain("locked by a password");
});
