import {
  checkBox,
  LeftOut,
  linked,
  MARKS,
  type Mark,
  MERGED,
  marked,
  oneLine,
  PAGE_NUMBER,
  type Piece,
  rowText,
} from "../marks.ts";
import type { Extracted } from "../messages.ts";
import { equationText } from "./equations.ts";
import { graphicText, shownOf } from "./graphics.ts";
import type { Element, Package } from "./package.ts";
import { isOn, WordStyles } from "./word-styles.ts";

const CHARACTERS: Record<string, string> = { tab: "\t", ptab: "\t", br: "\n", cr: "\n", noBreakHyphen: "-" };
const CHANGES: Record<string, Mark> = { ins: "inserted", moveTo: "inserted", del: "deleted", moveFrom: "deleted" };
/** From 0x20 on. */
const SYMBOL_FONT = " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼";
const SYMBOLS: Record<string, string> = {
  "Symbol a3": "≤",
  "Symbol b3": "≥",
  "Symbol b1": "±",
  "Symbol b4": "×",
  "Symbol b0": "°",
  "Symbol b9": "≠",
  "Symbol ae": "→",
  "Symbol b7": "•",
  "Symbol a5": "∞",
  "Wingdings fe": "☑",
  "Wingdings fd": "☒",
  "Wingdings 78": "☒",
  "Wingdings a8": "☐",
  "Wingdings 6f": "☐",
  "Wingdings fc": "✓",
  "Wingdings fb": "✗",
  "Wingdings e0": "→",
  "Wingdings 2 52": "☑",
  "Wingdings 2 a3": "☐",
};

function symbolText({ attributes: { font, char = "" } }: Element): string {
  const code = Number.parseInt(char, 16);
  const low = code >= 0xf000 ? code - 0xf000 : code;
  if (!/^(Symbol|W(ing|eb)dings)/.test(font ?? "") && code < 0xe000) return String.fromCodePoint(code);
  return (
    SYMBOLS[`${font} ${low.toString(16)}`] ??
    (font === "Symbol" ? SYMBOL_FONT[low - 0x20] : undefined) ??
    `[${font} symbol]`
  );
}

const linkIn = (instruction: string): string | undefined => /^\s*HYPERLINK\s+"([^"]+)"/.exec(instruction)?.[1];

/** Reads the parts of one document, each of which has links of its own. */
class WordReader {
  readonly leftOut = new LeftOut();
  /** By kind, the ids of the notes in the order in which they are referred to. */
  readonly notes = { footnote: [] as string[], endnote: [] as string[], comment: [] as string[] };
  readonly authors = new Set<string>();
  part: string;
  isInMargin = false;
  readonly #parts: Package;
  readonly #styles: WordStyles;
  /** A field shows its result, which follows its instruction. */
  readonly #fields: { instruction: string; isShown: boolean }[] = [];
  /** Text boxes, which follow the paragraph that holds them. */
  readonly #boxes: string[] = [];

  constructor(parts: Package, main: string) {
    [this.#parts, this.part] = [parts, main];
    const [styles, numbering] = ["styles", "numbering"].map((type) => parts.xml(parts.related(main, type)[0]));
    this.#styles = new WordStyles(styles, numbering);
  }

  blocks(parent: Element | undefined): string {
    return parent?.children.map((child) => this.#block(child)).join("") ?? "";
  }

  noteLabel(kind: keyof WordReader["notes"], id = ""): string {
    const ids = this.notes[kind];
    const number = ids.indexOf(id) + 1 || ids.push(id);
    return kind === "comment" ? `[comment ${number}]` : `[^${kind === "endnote" ? "e" : ""}${number}]`;
  }

  #block(element: Element): string {
    if (element.name === "p") return this.#paragraph(element);
    if (element.name === "tr") return this.#row(element);
    if (element.name === "altChunk") return `${this.leftOut.add("embedded document")}\n`;
    return element.name.endsWith("Pr")
      ? ""
      : this.blocks(element.name === "AlternateContent" ? shownOf(element) : element);
  }

  #row(row: Element): string {
    const cells = row.below("tc").flatMap((cell) => {
      const continues = (name: string): boolean =>
        cell.child("tcPr", name) !== undefined && cell.value("tcPr", name) !== "restart";
      const text =
        this.blocks(cell).trim() || (continues("vMerge") ? MERGED.up : continues("hMerge") ? MERGED.left : "");
      return [text, ...Array<string>(Math.max(Number(cell.value("tcPr", "gridSpan") ?? 1) - 1, 0)).fill(MERGED.left)];
    });
    const change = row.child("trPr", "del") ? "[deleted row] " : "";
    return change + rowText([...Array<string>(Number(row.value("trPr", "gridBefore") ?? 0)).fill(""), ...cells]);
  }

  #paragraph(paragraph: Element): string {
    // One that is deleted whole takes no number from those after it.
    const label = paragraph.child("pPr", "rPr", "del") ? undefined : this.#styles.label(paragraph);
    const [heading, outer] = [this.#styles.headingLevel(paragraph), this.#boxes.splice(0)];
    const text = marked(this.#inline(paragraph, [])).trimEnd();
    const lead =
      (heading ? `${"#".repeat(heading)} ` : "  ".repeat(label?.level ?? 0)) + (label?.text ? `${label.text} ` : "");
    return (text || /\w/.test(lead) ? `${lead}${text}\n` : "") + this.#boxes.splice(0, Infinity, ...outer).join("");
  }

  #inline(parent: Element | undefined, marks: readonly Mark[]): Piece[] {
    return (parent?.children ?? []).flatMap((element): Piece[] => {
      const { name, attributes } = element;
      const plain = (text: string): Piece[] => [
        { text, marks: marks.filter((mark) => mark === "inserted" || mark === "deleted") },
      ];
      const inner = (child: Element | undefined = element): string => marked(this.#inline(child, []));
      if (name === "instrText" || name === "delInstrText" || name === "fldChar") return plain(this.#field(element));
      if (name === "r") return this.#inline(element, [...this.#marksOf(element), ...marks]);
      if (name.endsWith("Pr")) return [];
      if (CHANGES[name]) {
        this.authors.add(attributes.author ?? "");
        return this.#inline(element, [...marks, CHANGES[name]]);
      }
      if (name === "t" || name === "delText" || name === "sym" || CHARACTERS[name])
        return this.#fields.every(({ isShown }) => isShown)
          ? [{ text: CHARACTERS[name] ?? (name === "sym" ? symbolText(element) : element.text), marks }]
          : [];
      if (name === "hyperlink")
        return plain(
          linked(
            inner(),
            this.#parts.target(this.part, element.relationId)?.concat(attributes.anchor ? `#${attributes.anchor}` : ""),
          ),
        );
      if (name === "fldSimple" && this.#isPageNumber(attributes.instr ?? "")) return plain(PAGE_NUMBER);
      if (name === "fldSimple") return plain(linked(inner(), linkIn(attributes.instr ?? "")));
      if (name === "ruby") return plain(`${inner(element.child("rubyBase"))}(${inner(element.child("rt"))})`);
      if (name === "oMath") return plain(`$${equationText(element).trim()}$`);
      if (/^(footnote|endnote|comment)Reference$/.test(name))
        return plain(this.noteLabel(name.slice(0, -"Reference".length) as "comment", attributes.id));
      if (name === "drawing" || name === "pict" || name === "object") {
        const boxes = element.below("txbxContent");
        this.#boxes.push(...boxes.map((box) => this.blocks(box)));
        const art = element.below("textpath").map((each) => each.attributes.string ?? "");
        return plain(art.join(" ") + graphicText(element, this.#parts, this.part, this.leftOut));
      }
      const box = name === "sdt" ? element.child("sdtPr", "checkbox") : undefined;
      if (box) return plain(checkBox(isOn(box.child("checked"))) + inner().replace(/^./su, ""));
      return this.#inline(name === "AlternateContent" ? shownOf(element) : element, marks);
    });
  }

  #marksOf(run: Element): Mark[] {
    const setting = (name: string): Element | undefined => this.#styles.setting(run, "rPr", name);
    const shift = { superscript: "raised", subscript: "lowered" }[setting("vertAlign")?.attributes.val ?? ""];
    const marks = [
      shift,
      (isOn(setting("strike")) || isOn(setting("dstrike"))) && "struck",
      isOn(setting("vanish")) && "hidden",
    ];
    return marks.filter((mark): mark is Mark => typeof mark === "string" && mark in MARKS);
  }

  #isPageNumber(instruction: string): boolean {
    return this.isInMargin && /^\s*PAGE\b/i.test(instruction);
  }

  /** Returns what stands in the field's place. */
  #field(element: Element): string {
    const [type, field] = [element.attributes.fldCharType, this.#fields.at(-1)];
    if (type === "begin") {
      this.#fields.push({ instruction: "", isShown: false });
      const [box, list] = [element.child("ffData", "checkBox"), element.child("ffData", "ddList")];
      if (box) return checkBox(isOn(box.child("checked") ?? box.child("default")));
      return list?.all("listEntry")[Number(list.value("result") ?? list.value("default") ?? 0)]?.attributes.val ?? "";
    }
    if (!field) return "";
    if (!type) field.instruction += element.text;
    const link = type && linkIn(field.instruction);
    if (type === "end") this.#fields.pop();
    if (this.#isPageNumber(field.instruction))
      return type === "end" && this.#fields.every(({ isShown }) => isShown) ? PAGE_NUMBER : "";
    const wasShown = field.isShown;
    field.isShown ||= type === "separate";
    return !link ? "" : type === "separate" ? "[" : wasShown ? `](${link})` : link;
  }
}

export function readWord(parts: Package, main: string): Extracted {
  const reader = new WordReader(parts, main);
  const body = parts.xml(main)?.child("body");
  if (!body) throw new Error("it has no body");
  const lines = [reader.blocks(body)];
  reader.isInMargin = true;
  for (const kind of ["header", "footer"]) {
    const texts = body.below(`${kind}Reference`).map(({ relationId }) => {
      reader.part = parts.target(main, relationId) ?? "";
      return oneLine(reader.blocks(parts.xml(reader.part)));
    });
    lines.push(...[...new Set(texts)].filter(Boolean).map((text) => `[${kind}] ${text}\n`));
  }
  reader.isInMargin = false;
  for (const kind of ["footnote", "endnote", "comment"] as const) {
    reader.part = parts.related(main, `${kind}s`)[0] ?? "";
    const all = new Map(
      parts
        .xml(reader.part)
        ?.all(kind)
        .map((note) => [note.attributes.id, note]),
    );
    for (const id of reader.notes[kind]) {
      const author = all.get(id)?.attributes.author;
      lines.push(
        `${reader.noteLabel(kind, id)}${author ? ` by ${author}` : ""}: ${oneLine(reader.blocks(all.get(id)))}\n`,
      );
    }
  }
  const changes = reader.authors.size > 0 ? [`It has tracked changes, by ${[...reader.authors].join(", ")}.`] : [];
  return { text: lines.join(""), summary: "Word document", notes: [...changes, ...reader.leftOut.notes] };
}
