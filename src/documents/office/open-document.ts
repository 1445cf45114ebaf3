/** OpenDocument's texts and presentations, which share their paragraphs, lists, tables and frames. */

import { counted } from "../../base/format.ts";
import {
  byPlace,
  checkBox,
  LeftOut,
  linked,
  type Mark,
  MERGED,
  marked,
  oneLine,
  PAGE_NUMBER,
  type Piece,
  rowText,
} from "../marks.ts";
import { chosenPages, type Extracted, type Request } from "../messages.ts";
import { Counters, numberText } from "./list-numbers.ts";
import type { Element, Package } from "./package.ts";

interface List {
  style?: Element;
  counters: Counters;
  level: number;
}

const MAX_REPEATS = 1000;
const NOT_TEXT = /^(tracked-changes|forms|[\w-]+-(decls|source)|number|title|desc|creator|date|notes)$/;
const repeats = (count: string | undefined): number => Math.min(Number(count ?? 1), MAX_REPEATS);

function labelOf({ style, counters, level }: List, start?: string): string {
  const levelAt = (at: number): Element | undefined =>
    style?.children.find(({ attributes }) => attributes.level === String(at + 1));
  const {
    "num-format": format,
    "num-prefix": prefix = "",
    "num-suffix": suffix = "",
    "display-levels": shown = "1",
  } = levelAt(level)?.attributes ?? {};
  counters.next(level, (at) => Number(levelAt(at)?.attributes["start-value"] ?? 1));
  if (start) counters.values[level] = Number(start);
  if (!format) return format === undefined && style?.name !== "outline-style" ? "- " : "";
  const numbers = counters.values
    .slice(0, level + 1)
    .map((value = 1, at) => numberText(value, levelAt(at)?.attributes["num-format"] || "none"));
  return `${prefix}${numbers.slice(-Number(shown)).filter(Boolean).join(".")}${suffix} `;
}

class OpenDocumentReader {
  readonly leftOut = new LeftOut();
  /** Notes and comments, which follow the text. */
  readonly asides: string[] = [];
  isInMargin = false;
  readonly #parts: Package;
  readonly #styles = new Map<string, Element>();
  /** Tracked changes, controls of forms, and lists' counters, by id. */
  readonly #byId: Map<string | undefined, Element>;
  readonly #lists = new Map<string | undefined, Counters>();
  readonly #outline: Omit<List, "level">;
  readonly #boxes: string[] = [];
  #isInserted = false;

  constructor(parts: Package, content: Element, styles: Element | undefined) {
    this.#parts = parts;
    for (const { children } of [styles, content].flatMap(
      (root) => root?.children.filter(({ name }) => name.endsWith("styles")) ?? [],
    ))
      for (const style of children) this.#styles.set(`${style.name} ${style.attributes.name}`, style);
    this.#outline = { style: styles?.below("outline-style")[0], counters: new Counters() };
    this.#byId = new Map(
      [...content.below("changed-region"), ...content.below("form").flatMap(({ children }) => children)].map((each) => [
        each.attributes.id,
        each,
      ]),
    );
  }

  blocks(parent: Element | undefined, list?: List): string {
    return parent?.children.map((child) => this.#block(child, list)).join("") ?? "";
  }

  #block(element: Element, list?: List): string {
    const { name, attributes } = element;
    if (name === "p" || name === "h") return this.#paragraph(element, list);
    if (name === "list") return this.#list(element, list);
    if (name === "table-row")
      return this.#rows(element).repeat(element.text ? repeats(attributes["number-rows-repeated"]) : 1);
    if (name === "frame" || name === "annotation")
      return `${this.#object(element)}\n`.trimStart() + this.#boxes.splice(0).join("");
    return NOT_TEXT.test(name) ? "" : this.blocks(element, list);
  }

  #list(element: Element, outer?: List): string {
    const {
      "style-name": styleName,
      id,
      "continue-list": continued,
      "continue-numbering": continues,
    } = element.attributes;
    const counters =
      outer?.counters ?? this.#lists.get(continued ?? (continues === "true" ? styleName : "")) ?? new Counters();
    if (!outer) for (const key of [id, styleName].filter(Boolean)) this.#lists.set(key, counters);
    const list = {
      style: this.#styles.get(`list-style ${styleName}`) ?? outer?.style,
      counters,
      level: outer ? outer.level + 1 : 0,
    };
    const texts = element.children.map((item) => {
      const hasLabel =
        item.name === "list-item" &&
        /^[ph]$/.test(item.children.find(({ name }) => name !== "soft-page-break")?.name ?? "");
      const label = hasLabel ? labelOf(list, item.attributes["start-value"]) : "";
      const text = this.blocks(item, list);
      return label && text ? text.replace(/^(#+ )?/, (heading) => (heading || "  ".repeat(list.level)) + label) : text;
    });
    return texts.join("");
  }

  #rows(row: Element): string {
    let spanned = 0;
    const cells = row.children.flatMap((cell) =>
      Array.from({ length: repeats(cell.attributes["number-columns-repeated"]) }, () => {
        if (cell.name === "covered-table-cell") return spanned-- > 0 ? MERGED.left : MERGED.up;
        spanned = Number(cell.attributes["number-columns-spanned"] ?? 1) - 1;
        return this.blocks(cell);
      }),
    );
    return rowText(cells);
  }

  #paragraph(paragraph: Element, list?: List): string {
    const { "outline-level": level = "1", "is-list-header": isUnnumbered, "start-value": start } = paragraph.attributes;
    const isHeading = paragraph.name === "h";
    const label =
      isHeading && !list && isUnnumbered !== "true"
        ? labelOf({ ...this.#outline, level: Number(level) - 1 }, start).replace("- ", "")
        : "";
    const outer = this.#boxes.splice(0);
    const text = marked(this.#inline(paragraph, [])).trim();
    return (
      (text && `${isHeading ? `${"#".repeat(Number(level))} ` : ""}${label}${text}\n`) +
      this.#boxes.splice(0, Infinity, ...outer).join("")
    );
  }

  #marksOf({ attributes }: Element): Mark[] {
    const own = this.#styles.get(`style ${attributes["style-name"]}`);
    const [first, second] = [own, this.#styles.get(`style ${own?.attributes["parent-style-name"]}`)].map(
      (style) => style?.child("text-properties")?.attributes,
    );
    const {
      "text-position": position = "0",
      "text-line-through-style": strike = "none",
      display,
    } = { ...second, ...first };
    const shift = position.startsWith("super") ? 1 : position.startsWith("sub") ? -1 : Number.parseFloat(position);
    return [
      shift > 0 && "raised",
      shift < 0 && "lowered",
      strike !== "none" && "struck",
      display === "none" && "hidden",
    ].filter(Boolean) as Mark[];
  }

  #inline(parent: Element, outer: readonly Mark[]): Piece[] {
    const marks = [...new Set([...this.#marksOf(parent), ...outer])];
    return parent.nodes.flatMap((node): Piece[] => {
      if (typeof node === "string")
        return [{ text: node.replace(/[ \t\r\n]+/g, " "), marks: this.#isInserted ? [...marks, "inserted"] : marks }];
      const plain = (text: string): Piece[] => [{ text, marks: [] }];
      const inner = (child = node): string => marked(this.#inline(child, marks));
      const { name, attributes } = node;
      const change = this.#byId.get(attributes["change-id"]);
      if (name === "change-start" || name === "change-end")
        this.#isInserted = name === "change-start" && change?.child("insertion") !== undefined;
      if (name === "change") return [{ text: oneLine(this.blocks(change?.child("deletion"))), marks: ["deleted"] }];
      if (name === "s" || name === "tab" || name === "line-break")
        return plain({ s: " ", tab: "\t", "line-break": "\n" }[name]);
      if (name === "a") return plain(linked(inner(), attributes.href?.startsWith("#") ? undefined : attributes.href));
      if (name === "page-number" && this.isInMargin) return plain(PAGE_NUMBER);
      if (name === "ruby") return plain(`${inner(node.child("ruby-base"))}(${inner(node.child("ruby-text"))})`);
      if (name === "content-control" && attributes.checkbox) return plain(checkBox(attributes.checked === "true"));
      if (/^(note|annotation|frame|control|custom-shape|g|rect|ellipse)$/.test(name)) return plain(this.#object(node));
      return /^(title|desc)$/.test(name) && node.children.length === 0 && parent.name !== "p" && parent.name !== "span"
        ? []
        : this.#inline(node, marks);
    });
  }

  /** Returns the mark for its place. Its own paragraphs follow later. */
  #object(element: Element): string {
    const { name, attributes } = element;
    if (name === "note" || name === "annotation") {
      const label =
        name === "note"
          ? `[^${element.child("note-citation")?.text}]`
          : `[comment ${this.asides.filter((each) => each.startsWith("[comment")).length + 1}]`;
      const author = element.child("creator")?.text;
      this.asides.push(
        `${label}${author ? ` by ${author}` : ""}: ${oneLine(this.blocks(element.child("note-body") ?? element))}\n`,
      );
      return label;
    }
    if (name === "control") {
      const { name: kind, attributes: control = {} } = this.#byId.get(attributes.control) ?? {};
      const isBox = kind === "checkbox" || kind === "radio";
      return isBox
        ? `${checkBox(control["current-state"] === "checked" || control["current-selected"] === "true")} ${control.label ?? ""}`
        : (control["current-value"] ?? control.value ?? "");
    }
    this.#boxes.push(this.blocks(element));
    const embedded = this.#parts.xml(
      `${element.child("object")?.attributes.href?.replace(/^\.\/|\/$/g, "")}/content.xml`,
    );
    if (embedded?.name === "math") return `$${oneLine(embedded.below("annotation")[0]?.text ?? embedded.text)}$`;
    if (embedded?.below("chart").length)
      return this.leftOut.add(
        "chart",
        embedded
          .below("title")
          .map(({ text }) => text)
          .join(", "),
      );
    if (element.child("object") ?? element.child("object-ole")) return this.leftOut.add("embedded object");
    return element.child("image") && !element.child("table")
      ? this.leftOut.add("image", (element.child("title") ?? element.child("desc"))?.text)
      : "";
  }
}

function placeOf({ attributes: { x, y } }: Element): [number, number] | undefined {
  const centimetres = (length: string): number => Number.parseFloat(length) * (length.endsWith("in") ? 2.54 : 1);
  return x && y ? [Math.round(centimetres(y)), centimetres(x)] : undefined;
}

export function readOpenDocument(parts: Package, { pages }: Request): Extracted {
  const [content, styles] = [parts.xml("content.xml"), parts.xml("styles.xml")];
  const body = content?.child("body")?.children[0];
  if (!content || !body) throw new Error("it has no body");
  const reader = new OpenDocumentReader(parts, content, styles);
  if (body.name === "presentation") {
    const slides = body.all("page");
    const hidden = content
      .below("style")
      .filter((style) => style.child("drawing-page-properties")?.attributes.visibility === "hidden");
    const texts = chosenPages(pages, slides.length, "slide").map((number) => {
      const slide = slides[number - 1] as Element;
      const isHidden = hidden.some(({ attributes }) => attributes.name === slide.attributes["style-name"]);
      slide.children.splice(0, Infinity, ...byPlace(slide.children, placeOf));
      const [text, notes] = [reader.blocks(slide), reader.blocks(slide.child("notes"))];
      return `# slide ${number}${isHidden ? " (hidden)" : ""}\n${text}${notes && `[notes] ${notes}`}${reader.asides.splice(0).join("")}`;
    });
    return {
      text: texts.join(""),
      summary: `presentation, ${counted(slides.length, "slide")}`,
      notes: reader.leftOut.notes,
    };
  }
  const text = reader.blocks(body);
  reader.isInMargin = true;
  const margins =
    styles
      ?.below("master-page")
      .flatMap(({ children }) =>
        children.filter(({ name, attributes }) => /^(header|footer)/.test(name) && attributes.display !== "false"),
      ) ?? [];
  const lines = margins
    .map((each) => [each.name.slice(0, 6), oneLine(reader.blocks(each))])
    .flatMap(([kind, words]) => (words ? `[${kind}] ${words}\n` : []));
  return {
    text: [text, ...new Set(lines), ...reader.asides].join(""),
    summary: "text document",
    notes: reader.leftOut.notes,
  };
}
