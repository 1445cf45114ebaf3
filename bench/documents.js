// Holds `read` to pdftotext and LibreOffice, on the public test files of other tools. DOCUMENTS names a folder of them;
// docs/benchmarks.md says which were used. SHOW=1 prints each file that falls short.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { basename, extname, join } from "node:path";
import { CACHE } from "./support/fixtures.js";
import { connect } from "./support/servers.js";

const root = process.env.DOCUMENTS;
if (!root) {
  console.log("| Documents | not measured: DOCUMENTS names no folder | | |");
  process.exit();
}
const CSV = "csv:Text - txt - csv (StarCalc):9,34,76,1,,0,false,true,true,false,false,-1";
const KINDS = {
  PDF: [/pdf/],
  "Word and ODT": [/docx|odt/, "txt:Text (encoded):UTF8"],
  Slides: [/pptx|odp/, "pdf"],
  Spreadsheets: [/xls|ods/, CSV],
};
const judged = join(CACHE, "documents");
const pdftotext = (path) => execFileSync("pdftotext", ["-q", path, "-"], { encoding: "utf8", maxBuffer: 2 ** 28 });
const stemOf = (path) => basename(path, extname(path));

/** LibreOffice names its output by the stem, so each ending has a folder. */
function convert(paths, format) {
  for (const ending of new Set(paths.map(extname))) {
    const folder = join(judged, ending);
    const flags = [
      `-env:UserInstallation=file://${judged}/profile`,
      "--headless",
      "--convert-to",
      format,
      "--outdir",
      folder,
    ];
    const some = paths.filter((path) => extname(path) === ending);
    for (let at = fs.existsSync(folder) ? Infinity : 0; at < some.length; at += 10)
      // Some files have LibreOffice write a billion empty cells. Those that it gives up on are not judged.
      spawnSync(
        "timeout",
        ["30", "prlimit", "--data=2000000000", "--fsize=50000000", "soffice", ...flags, ...some.slice(at, at + 10)],
        { stdio: "ignore" },
      );
  }
}

/** Sheets are named `STEM-SHEET`, and one file's stem may start with another's. */
function isSheetOf(name, path) {
  const owners = all.filter((each) => extname(each) === extname(path) && name.startsWith(`${stemOf(each)}-`));
  return owners.sort((a, b) => stemOf(b).length - stemOf(a).length)[0] === path;
}

function judgesText(path, format) {
  if (!format) return pdftotext(path);
  const folder = join(judged, extname(path));
  const outputs = fs
    .readdirSync(folder)
    .filter((name) => stemOf(name) === stemOf(path) || (format === CSV && isSheetOf(name, path)));
  if (outputs.length === 0) throw new Error("The judge cannot read it.");
  return outputs
    .map((name) => (format === "pdf" ? pdftotext(join(folder, name)) : fs.readFileSync(join(folder, name), "utf8")))
    .join("\n");
}

async function haftsText(haft, path) {
  const read = async (sheet) => (await haft.call("read", { path, sheet, lineNumbers: false })).replace(path, "");
  const texts = [await read()];
  while (/^ \(sheet .* of /.test(texts[0]) && texts.at(-1))
    texts.push(await read(String(texts.length + 1)).catch(() => ""));
  return texts.join("\n");
}

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const two = (number) => String(number).padStart(2, "0");
/** Haft's marks go, and so do the breaks that a judge puts in words. */
const plain = (text) =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[-\u00ad]\s*\n\s*|\u00ad/g, "");
const wordsIn = (text) =>
  plain(text).match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[^\P{L}\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]+/gu) ??
  [];
const numbersIn = (text) => plain(text).match(/\d+(?:[.,]\d+)*/g) ?? [];

/** Takes the dates and times that Haft has in ISO form out of the judge's cells. */
function withoutDates(text, own) {
  const has = (year, month, day) => own.includes(`${String(year).slice(-2)}-${two(month)}-${two(day)}`);
  return text
    .replace(/\b(\d{1,4})[/.-](\d\d?)[/.-](\d{1,4})\b/g, (all, a, b, c) =>
      has(a, b, c) || has(c, a, b) || has(c, b, a) ? "" : all,
    )
    .replace(/\b(\d\d?)[ -]([a-z]{3})[a-z]*[ -](\d{2,4})\b/gi, (all, day, month, year) =>
      has(year, MONTHS.indexOf(month.toLowerCase()) + 1, day) ? "" : all,
    )
    .replace(/\b(\d\d?)(:\d\d)((?::\d\d)?)( [AP]M)?/g, (all, hour, minute, _, half) =>
      own.includes(two(half ? (hour % 12) + (half === " PM" ? 12 : 0) : hour) + minute) ? "" : all,
    );
}

const haft = await connect("haft", [root, "--max-result-tokens", "1000000"]);
const all = fs
  .readdirSync(root, { recursive: true })
  .sort()
  .map((name) => join(root, name));
for (const [kind, [ending, format]] of Object.entries(KINDS).filter(([name]) =>
  name.includes(process.env.ONLY ?? ""),
)) {
  const paths = all.filter((path) => ending.test(extname(path)) && fs.statSync(path).isFile());
  if (format) convert(paths, format);
  const counts = { whole: 0, said: 0, refused: 0, words: 0, numbers: 0 };
  for (const path of paths) {
    let theirs;
    try {
      theirs = judgesText(path, format);
    } catch {
      continue;
    }
    const own = await haftsText(haft, path.slice(root.length + 1)).catch((error) => error);
    // Programs differ on where a word ends, so it is looked for in the text without its spaces.
    const run = own instanceof Error ? "" : plain(own).replace(/[^\p{L}\p{N}.,]/gu, "");
    const compared = format === CSV && run ? withoutDates(theirs, own) : theirs;
    const words = wordsIn(compared);
    const missing = words.filter((word) => !run.includes(word));
    const numbers = numbersIn(compared).filter((number) => !run.includes(number));
    const isShort = missing.length > 0.01 * words.length;
    const isSaid =
      /No text\.|text may be missing|Not shown: .*(chart|object|diagram|document)|\uFFFD|\(not calculated\)/.test(own);
    const outcome =
      own instanceof Error
        ? "refused"
        : !isShort && numbers.length === 0
          ? "whole"
          : isSaid
            ? "said"
            : isShort
              ? "words"
              : "numbers";
    counts[outcome]++;
    if (process.env.SHOW && outcome !== "whole")
      console.error(
        outcome,
        basename(path),
        own.message?.slice(-110) ?? `${missing.length}/${words.length}`,
        [...new Set(missing)].slice(0, 6).join(" "),
        "|",
        [...new Set(numbers)].slice(0, 6).join(" "),
      );
  }
  const { whole, said, refused, words, numbers } = counts;
  console.log(
    `| ${kind}, ${whole + said + refused + words + numbers} files | ${whole} whole, ${said} say what they lack, ${refused} refused | | ${words} short of words, ${numbers} of a number |`,
  );
}
await haft.close();
