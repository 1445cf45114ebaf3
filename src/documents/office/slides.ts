import { counted } from "../../base/format.ts";
import { byPlace, LeftOut, linked, type Mark, MERGED, marked, oneLine, type Piece, rowText } from "../marks.ts";
import { chosenPages, type Extracted, type Request } from "../messages.ts";
import { equationText } from "./equations.ts";
import { graphicText, shownOf } from "./graphics.ts";
import { Counters, numberText } from "./list-numbers.ts";
import type { Element, Package } from "./package.ts";

interface Slide {
  parts: Package;
  part: string;
  leftOut: LeftOut;
}

const isSet = (value: string | undefined): boolean => value === "1" || value === "true";

function piecesOf(element: Element | undefined, slide: Slide): Piece[] {
  return (element?.children ?? []).flatMap((child): Piece[] => {
    if (child.name === "br") return [{ text: "\n", marks: [] }];
    if (child.name === "oMath") return [{ text: `$${equationText(child).trim()}$`, marks: [] }];
    if (child.name !== "r" && child.name !== "fld")
      return piecesOf(child.name === "AlternateContent" ? shownOf(child) : child, slide);
    const { baseline = "0", strike = "noStrike" } = child.child("rPr")?.attributes ?? {};
    const shift = Number.parseFloat(baseline);
    const marks: Mark[] = [
      ...(shift ? [shift > 0 ? ("raised" as const) : ("lowered" as const)] : []),
      ...(strike === "noStrike" ? [] : ["struck" as const]),
    ];
    const target = slide.parts.target(slide.part, child.child("rPr", "hlinkClick")?.relationId);
    return [{ text: linked(child.child("t")?.text ?? "", target?.startsWith("ppt/") ? undefined : target), marks }];
  });
}

function bodyText(body: Element | undefined, slide: Slide): string {
  const counters = new Counters();
  const lines = body?.all("p").map((paragraph) => {
    const text = marked(piecesOf(paragraph, slide)).trimEnd();
    const level = Number(paragraph.child("pPr")?.attributes.lvl ?? 0);
    const { type, startAt = "1" } = paragraph.child("pPr", "buAutoNum")?.attributes ?? {};
    if (text === "") return "";
    if (!type) counters.values.splice(level);
    else counters.next(level, (at) => (at === level ? Number(startAt) : 0));
    const number =
      type &&
      `${/Both/.test(type) ? "(" : ""}${numberText(counters.values[level] as number, type)}${/Paren/.test(type) ? ")" : /Period/.test(type) ? "." : ""} `;
    return `${"  ".repeat(level)}${number ?? ""}${text}\n`;
  });
  return lines?.join("") ?? "";
}

/** Tops are rounded to this, a centimetre. */
const ROW_HEIGHT = 360_000;

function placeOf(shape: Element): [number, number] | undefined {
  const { x, y } = (shape.child("spPr", "xfrm", "off") ?? shape.child("xfrm", "off"))?.attributes ?? {};
  return x && y ? [Math.round(Number(y) / ROW_HEIGHT), Number(x)] : undefined;
}

function shapesText(parent: Element | undefined, slide: Slide): string {
  const texts = byPlace(parent?.children ?? [], placeOf).map((shape) => {
    if (shape.name === "grpSp" || shape.name === "AlternateContent")
      return shapesText(shape.name === "grpSp" ? shape : shownOf(shape), slide);
    const rows = shape
      .below("tr")
      .map((row) =>
        rowText(
          row
            .all("tc")
            .map((cell) =>
              isSet(cell.attributes.vMerge)
                ? MERGED.up
                : isSet(cell.attributes.hMerge)
                  ? MERGED.left
                  : bodyText(cell.child("txBody"), slide),
            ),
        ),
      );
    const graphic =
      shape.name === "sp" || rows.length > 0 ? "" : graphicText(shape, slide.parts, slide.part, slide.leftOut);
    return bodyText(shape.child("txBody"), slide) + rows.join("") + (graphic && `${graphic}\n`);
  });
  return texts.join("");
}

function asides({ parts, part, leftOut }: Slide): string {
  const [notesPart = ""] = parts.related(part, "notesSlide");
  const notes = (parts.xml(notesPart)?.below("sp") ?? [])
    .filter((shape) => (shape.below("ph")[0]?.attributes.type ?? "body") === "body")
    .map((shape) => bodyText(shape.child("txBody"), { parts, part: notesPart, leftOut }))
    .join("");
  const comments = parts.related(part, "comments").flatMap((each) => parts.xml(each)?.all("cm") ?? []);
  const said = comments.map(
    (comment) =>
      comment.child("text")?.text ??
      comment
        .below("p")
        .map(({ text }) => text)
        .join("\n"),
  );
  return (notes && `[notes] ${notes}`) + said.map((text) => `[comment] ${oneLine(text)}\n`).join("");
}

export function readSlides(parts: Package, main: string, { pages }: Request): Extracted {
  const paths =
    parts
      .xml(main)
      ?.child("sldIdLst")
      ?.children.map(({ relationId }) => parts.target(main, relationId) ?? "") ?? [];
  const leftOut = new LeftOut();
  const texts = chosenPages(pages, paths.length, "slide").map((number) => {
    const slide = { parts, part: paths[number - 1] as string, leftOut };
    const root = parts.xml(slide.part);
    if (!root) throw new Error(`slide ${number} is missing`);
    const isHidden = !isSet(root.attributes.show ?? "1");
    return `# slide ${number}${isHidden ? " (hidden)" : ""}\n${shapesText(root.child("cSld", "spTree"), slide)}${asides(slide)}`;
  });
  return { text: texts.join(""), summary: `presentation, ${counted(paths.length, "slide")}`, notes: leftOut.notes };
}
