import { counted } from "../base/format.ts";
import type { Extraction, Request } from "./documents.ts";

async function fromPdf(bytes: Uint8Array, { pages }: Request): Promise<Extraction> {
  const { getDocumentProxy } = await import("unpdf");
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 });
  const ranges = pages ?? [[1, pdf.numPages]];
  const summary = `PDF, ${counted(pdf.numPages, "page")}`;
  const beyond = ranges.find(([first]) => first > pdf.numPages);
  if (beyond) return { badChoice: `has no page ${beyond[0]} (${summary})` };
  let text = "";
  for (const [first, last] of ranges) {
    for (let number = first; number <= Math.min(last, pdf.numPages); number++) {
      const { items } = await (await pdf.getPage(number)).getTextContent();
      const body = items
        .map((item) => ("str" in item ? item.str + (item.hasEOL ? "\n" : "") : ""))
        .join("")
        .trim();
      text += `# page ${number}\n${body || "(no text; it may be a scan)"}\n`;
    }
  }
  return { text, summary };
}

interface WordElement {
  type: string;
  value?: string;
  styleName?: string | null;
  numbering?: { level: string } | null;
  isStrikethrough?: boolean;
  noteId?: string;
  commentId?: string;
  children?: WordElement[];
}

interface WordDocument extends WordElement {
  notes: { resolve(reference: WordElement): { body: WordElement[] } | null };
  comments: { commentId: string; body: WordElement[] }[];
}

/** Keeps what plain extraction loses: headings, list items and the rows of tables. */
function wordText(element: WordElement): string {
  const { type, value = "", styleName, numbering, children = [] } = element;
  if (type === "noteReference") return `[^${element.noteId}]`;
  if (type === "commentReference") return `[comment ${element.commentId}]`;
  if (type === "table") return children.map(wordText).join("");
  if (type === "tableRow") return `${children.map((cell) => wordText(cell).trim().replaceAll("\n", " ")).join("\t")}\n`;
  const text =
    type === "tab"
      ? "\t"
      : type === "break"
        ? "\n"
        : type === "image"
          ? "(image)"
          : value + children.map(wordText).join("");
  if (type !== "paragraph") return element.isStrikethrough ? `~~${text}~~` : text;
  const heading = /^heading (\d)$/i.exec(styleName ?? "")?.[1];
  const mark = heading
    ? `${"#".repeat(Number(heading))} `
    : numbering
      ? `${"  ".repeat(Number(numbering.level))}- `
      : "";
  return text.trim() === "" ? "" : `${mark}${text}\n`;
}

async function fromWord(bytes: Uint8Array): Promise<Extraction> {
  const { default: mammoth } = await import("mammoth");
  let text = "";
  const transformDocument = (document: WordDocument): WordElement => {
    const referenced = (element: WordElement): WordElement[] =>
      element.type === "noteReference" ? [element] : (element.children ?? []).flatMap(referenced);
    const aside = (label: string, body: WordElement[] = []): string =>
      `${label}: ${body.map(wordText).join("").trim()}\n`;
    const notes = referenced(document).map((reference) =>
      aside(wordText(reference), document.notes.resolve(reference)?.body),
    );
    const comments = document.comments.map(({ commentId, body }) => aside(`[comment ${commentId}]`, body));
    text = [wordText(document), ...notes, ...comments].join("");
    return { ...document, children: [] };
  };
  await mammoth.convertToHtml({ buffer: Buffer.from(bytes) }, { transformDocument });
  return { text, summary: "Word document, without page headers and footers" };
}

function cellText(cell: unknown): string {
  const text = cell instanceof Date ? cell.toISOString().replace(/(T00:00:00)?\.000Z$/, "") : String(cell ?? "");
  return /[\t\r\n]/.test(text) ? JSON.stringify(text) : text;
}

async function fromWorkbook(bytes: Uint8Array, { sheet }: Request): Promise<Extraction> {
  const { default: readWorkbook } = await import("read-excel-file/node");
  const sheets = await readWorkbook(Buffer.from(bytes));
  const names = sheets.map((each) => JSON.stringify(each.sheet)).join(", ");
  const chosen =
    sheets.find((each) => each.sheet === sheet) ??
    sheets.find((each) => each.sheet.toLowerCase() === sheet?.toLowerCase()) ??
    sheets[Number(sheet ?? 1) - 1];
  if (!chosen) return { badChoice: `has no such sheet, only ${names}` };
  const text = chosen.data.map((row) => `${row.map(cellText).join("\t").replace(/\t+$/, "")}\n`).join("");
  return {
    text,
    summary: `sheet ${JSON.stringify(chosen.sheet)}${sheets.length > 1 ? `  of ${names}` : ""}; values only, errors blank`,
  };
}

export function extract(request: Request, bytes: Uint8Array): Promise<Extraction> {
  return { pdf: fromPdf, docx: fromWord, xlsx: fromWorkbook }[request.kind](bytes, request);
}
