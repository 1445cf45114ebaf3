/** Tells what a file is by its content, whatever its name, and loads the reader for it. */

import { messageOf } from "../base/errors.ts";
import { clipped } from "../base/format.ts";
import type { Extracted, Refusal, Request } from "./messages.ts";
import { hasPassword, Unreadable } from "./messages.ts";

const COMPOUND_FILE = "d0cf11e0";

export function refusalFor(error: unknown): Refusal {
  if (error instanceof Unreadable) return error.refusal;
  const reason = clipped(messageOf(error).split("\n")[0] as string, 120).replace(/\.$/, "");
  return { problem: `is damaged or cut short (${reason})`, next: "Ask the user for another copy." };
}

function refuseOptions({ pages, sheet, formulas, asImage }: Request, what: "PDF" | "slides" | "sheets" | "text"): void {
  const [name] = [
    pages && what !== "PDF" && what !== "slides" && "pages",
    (sheet || formulas) && what !== "sheets" && "sheets",
    asImage && what !== "PDF" && "picture to show",
  ].filter(Boolean);
  if (name)
    throw new Unreadable(
      `has no ${name}`,
      "pages is for PDF and slides, as for PDF, and sheet and formulas for spreadsheets.",
      true,
    );
}

async function readSheets(bytes: Buffer, request: Request): Promise<Extracted> {
  refuseOptions(request, "sheets");
  return (await import("./office/workbook.ts")).readWorkbook(bytes, request);
}

async function readZipped(bytes: Buffer, request: Request): Promise<Extracted | undefined> {
  const parts = new (await import("./office/package.ts")).Package(bytes);
  const type = parts.text("mimetype") ?? "";
  const main = parts.related("", "officeDocument")[0] ?? (parts.has("word/document.xml") ? "word/document.xml" : "");
  if (parts.text("META-INF/manifest.xml")?.includes("encryption-data")) throw hasPassword();
  if (type.includes("spreadsheet") || parts.names.some((name) => /^xl\/workbook\./i.test(name)))
    return readSheets(bytes, request);
  const isOpenDocument = type.includes("opendocument");
  if (!isOpenDocument && !main) return undefined;
  const hasSlides = isOpenDocument ? type.includes("presentation") : parts.xml(main)?.name === "presentation";
  refuseOptions(request, hasSlides ? "slides" : "text");
  if (isOpenDocument) return (await import("./office/open-document.ts")).readOpenDocument(parts, request);
  return hasSlides
    ? (await import("./office/slides.ts")).readSlides(parts, main, request)
    : (await import("./office/word.ts")).readWord(parts, main);
}

export async function extract(request: Request, bytes: Buffer): Promise<Extracted> {
  if (request.kind === "image") return (await import("./images.ts")).readImage(bytes, request.mediaBytes);
  if (bytes.length === 0) throw new Unreadable("is empty", "Ask the user for another copy.");
  const zipped = bytes.toString("latin1", 0, 2) === "PK" ? await readZipped(bytes, request) : undefined;
  if (zipped) return zipped;
  if (bytes.toString("hex", 0, 4) === COMPOUND_FILE) {
    const hasStream = (name: string): boolean => bytes.includes(`${name}\0`, 0, "utf16le");
    if (hasStream("EncryptedPackage")) throw hasPassword();
    if (hasStream("Workbook") || hasStream("Book") || hasStream("WORKBOOK") || hasStream("BOOK"))
      return readSheets(bytes, request);
    throw new Unreadable("is in an Office format from before 2007", "The user can save it as DOCX or PPTX.");
  }
  if (bytes.subarray(0, 1024).includes("%PDF-")) {
    refuseOptions(request, "PDF");
    return (await import("./pdf/pdf.ts")).readPdf(bytes, request);
  }
  const type = await (await import("file-type/core")).fileTypeFromBuffer(bytes);
  const isText = !bytes.subarray(0, 1024).includes(0);
  throw new Unreadable(
    `is not what its name says, but ${type?.mime ?? (isText ? "text" : "of an unknown kind")}`,
    isText ? 'Pass encoding "utf8" to read it.' : "Give it its right name, or ask the user.",
  );
}
