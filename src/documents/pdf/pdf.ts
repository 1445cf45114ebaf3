import fs from "node:fs";
import { basename, join } from "node:path";
import { getDocumentProxy } from "unpdf";
import { abridged, counted } from "../../base/format.ts";
import { LIMITS } from "../../base/limits.ts";
import { checkBox, oneLine } from "../marks.ts";
import type { Extracted, Picture, Request } from "../messages.ts";
import { chosenPages, hasPassword } from "../messages.ts";
import { pageText, type Run } from "./layout.ts";

type Page = Awaited<ReturnType<Awaited<ReturnType<typeof getDocumentProxy>>["getPage"]>>;

interface Annotation {
  subtype: string;
  rect: [number, number, number, number];
  hidden?: boolean;
  fieldName?: string;
  alternativeText?: string;
  fieldType?: string;
  fieldValue?: string | string[] | null;
  options?: { exportValue: string; displayValue: string }[];
  checkBox?: boolean;
  radioButton?: boolean;
  pushButton?: boolean;
  password?: boolean;
  exportValue?: string;
  buttonValue?: string;
  contentsObj?: { str: string };
  titleObj?: { str: string };
  url?: string;
}

/** What a font with no table of its characters gives. */
const NO_CHARACTER = /[\p{Cc}\p{Co}\uFFFD]/gu;
const MARKUP: Record<string, string> = {
  StrikeOut: "struck out",
  Highlight: "highlighted",
  Underline: "underlined",
  Redact: "to be redacted",
};
/** pdf.js skips the text of a damaged font or stream, and says so only in its log. */
const SKIPPED_TEXT =
  /loadFont - |Font ".*" is not available\.|(getTextContent|getContentStream) - ignoring|Invalid stream/;
/** Of a page that nobody has asked to see. */
const UNASKED_PICTURES = 3;

/** The character maps of CJK fonts. */
class BinaryDataFactory {
  async fetch({ filename }: { filename: string }): Promise<Uint8Array> {
    return new Uint8Array(fs.readFileSync(join(__dirname, "pdf", "cmaps", basename(filename))));
  }
}

async function runsOf(page: Page): Promise<Run[]> {
  const { items } = await page.getTextContent();
  return items.flatMap((item) => {
    if (!("str" in item) || item.str === "") return [];
    const [a, b, c, d, x, y] = item.transform as [number, number, number, number, number, number];
    const isVertical = item.dir === "ttb";
    const angle = Math.atan2(b, a) - (isVertical ? Math.PI / 2 : 0);
    const start = x * Math.cos(angle) + y * Math.sin(angle);
    const length = Math.abs(isVertical ? item.height : item.width);
    const baseline = y * Math.cos(angle) - x * Math.sin(angle);
    return {
      text: item.str,
      start,
      end: start + length,
      baseline,
      size: Math.hypot(c, d),
      angle: Math.round(angle * 10),
    };
  });
}

function fieldText({ fieldType, fieldValue, options, password, ...field }: Annotation): string {
  if (field.checkBox || field.radioButton)
    return checkBox(fieldValue !== "Off" && fieldValue === (field.exportValue ?? field.buttonValue));
  if (fieldType === "Sig") return "(signature)";
  const values = [fieldValue ?? []]
    .flat()
    .map((value) => options?.find((each) => each.exportValue === value)?.displayValue ?? value);
  return password && values.length > 0 ? "(password)" : oneLine(values.join(", "));
}

/** The text that lies in a box, as nearly as runs tell. */
function textUnder([left, bottom, right, top]: Annotation["rect"], runs: readonly Run[]): string {
  const parts = runs
    .filter(({ baseline, angle }) => angle === 0 && baseline > bottom - 1 && baseline < top - 1)
    .map(({ text, start, end }) => {
      const [from, to] = [left, right].map((x) =>
        Math.max(Math.round(((x - start) / (end - start || 1)) * text.length), 0),
      ) as [number, number];
      return to <= 0 || from >= text.length
        ? ""
        : text.slice(text.lastIndexOf(" ", from + 1) + 1, `${text} `.indexOf(" ", Math.min(to - 1, text.length)));
    });
  return parts.filter(Boolean).join(" ");
}

function annotationText(annotation: Annotation, runs: readonly Run[]): string | [] {
  const { subtype, fieldName, alternativeText, contentsObj, titleObj, url, rect } = annotation;
  if (annotation.hidden || annotation.pushButton || subtype === "Popup") return [];
  if (subtype === "Widget") {
    const choice = annotation.radioButton ? ` ${annotation.buttonValue}` : "";
    return `[field ${alternativeText || fieldName}${choice}: ${fieldText(annotation)}]`;
  }
  const under = textUnder(rect, runs);
  if (subtype === "Link") return url && !under.includes(url.replace(/^\w+:\/*|\/$/g, "")) ? `[${under}](${url})` : [];
  const what = MARKUP[subtype]
    ? `${MARKUP[subtype]} "${under}"`
    : /Text/.test(subtype)
      ? "comment"
      : subtype.toLowerCase();
  const words = oneLine(contentsObj?.str ?? "");
  return `[${what}${titleObj?.str ? ` by ${titleObj.str}` : ""}${words && `: ${words}`}]`;
}

export async function readPdf(bytes: Buffer, { pages, asImage, isWhole, mediaBytes }: Request): Promise<Extracted> {
  let skips = 0;
  console.warn = (warning: string): void => {
    if (SKIPPED_TEXT.test(warning)) skips++;
  };
  const options = { verbosity: 1, BinaryDataFactory, cMapPacked: true, useWorkerFetch: false };
  const pdf = await getDocumentProxy(new Uint8Array(bytes), options).catch((error: Error) =>
    Promise.reject(error.name === "PasswordException" ? hasPassword() : error),
  );
  const [parts, pictures, unseen, damaged]: [string[], Picture[], number[], number[]] = [[], [], [], []];
  let [room, draw]: [number, ReturnType<typeof import("./page-pictures.ts").pageDrawer> | undefined] = [
    mediaBytes,
    undefined,
  ];
  const most = isWhole ? 0 : asImage || pages ? LIMITS.pagePictures : UNASKED_PICTURES;
  const pictureOf = async (number: number): Promise<string> => {
    if (pictures.length < most) draw ??= import("./page-pictures.ts").then(({ pageDrawer }) => pageDrawer(bytes));
    const picture = pictures.length < most ? await (await draw)?.(number, Math.min(room, mediaBytes / 3)) : undefined;
    if (picture === "blank") return "(blank)";
    if (!picture) unseen.push(number);
    if (!picture) return "(not shown)";
    room -= (picture.data.length * 3) / 4;
    return `(picture ${pictures.push(picture)})`;
  };
  for (const number of chosenPages(pages, pdf.numPages, "page")) {
    if (asImage) {
      parts.push(`# page ${number} ${await pictureOf(number)}`);
      continue;
    }
    const page = await pdf.getPage(number);
    const skipsBefore = skips;
    const runs = await runsOf(page);
    if (skips > skipsBefore) damaged.push(number);
    const text = pageText(runs);
    const lost = text.replace(/\s/g, "").match(NO_CHARACTER)?.length ?? 0;
    const isReadable = /\S/.test(text) && lost < 0.2 * text.length;
    const annotations = ((await page.getAnnotations()) as Annotation[]).flatMap((each) => annotationText(each, runs));
    const body = isReadable
      ? text.replace(NO_CHARACTER, (odd) => (/\s/.test(odd) ? odd : "\uFFFD"))
      : `No text. ${await pictureOf(number)}`;
    parts.push([`# page ${number}`, body, ...new Set(annotations)].join("\n"));
    page.cleanup();
  }
  const attached = Object.keys((await pdf.getAttachments()) ?? {});
  const { IsXFAPresent } = (await pdf.getMetadata()).info as { IsXFAPresent?: boolean };
  const notes = [
    // A font is loaded once, so later pages that use it log nothing.
    damaged.length > 0 &&
      `The file is damaged: text may be missing on page ${abridged(damaged, 10)}${pdf.numPages > 1 ? ", and after" : ""}.`,
    unseen.length > 0 &&
      (isWhole
        ? `No text to search on page ${abridged(unseen, 10)}.`
        : `Not shown: page ${abridged(unseen, 10)}. Ask for ${LIMITS.pagePictures} at most with pages.`),
    !asImage && !isWhole && 'Pictures, charts and strike-through lines are not in the text; as: "image" shows a page.',
    attached.length > 0 && `Attached, and not shown: ${abridged(attached, 5)}`,
    IsXFAPresent && "It has an XFA form, whose values may be missing.",
  ];
  return {
    text: `${parts.join("\n")}\n`,
    summary: `PDF, ${counted(pdf.numPages, "page")}`,
    pictures,
    notes: notes.filter((note) => typeof note === "string"),
  };
}
