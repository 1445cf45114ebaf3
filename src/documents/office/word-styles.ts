/** What a Word paragraph or run inherits from its styles, and the number that a paragraph shows. */

import { Counters, numberText } from "./list-numbers.ts";
import type { Element } from "./package.ts";

const MAX_INHERITANCE = 20;

const byAttribute = (elements: Element[] = [], name: string): Map<string | undefined, Element> =>
  new Map(elements.map((each) => [each.attributes[name], each]));

export function isOn(setting: Element | undefined): boolean {
  return setting !== undefined && !/^(0|false|off)$/.test(setting.attributes.val ?? "");
}

export class WordStyles {
  readonly #styles: Map<string | undefined, Element>;
  readonly #lists: Map<string | undefined, Element>;
  readonly #designs: Map<string | undefined, Element>;
  readonly #counters = new Map<Element, Counters>();
  readonly #begun = new Set<string>();

  constructor(styles: Element | undefined, numbering: Element | undefined) {
    this.#styles = byAttribute(styles?.all("style"), "styleId");
    this.#lists = byAttribute(numbering?.all("num"), "numId");
    this.#designs = byAttribute(numbering?.all("abstractNum"), "abstractNumId");
  }

  /** A setting of a paragraph (`pPr`) or a run (`rPr`): its own, or else its style's. */
  setting(owner: Element, kind: "pPr" | "rPr", ...path: string[]): Element | undefined {
    return [owner, ...this.#stylesOf(owner, kind)].map((each) => each.child(kind, ...path)).find(Boolean);
  }

  /** From 1, if it is a heading. */
  headingLevel(paragraph: Element): number | undefined {
    const name = this.#stylesOf(paragraph, "pPr")[0]?.value("name") ?? "";
    const level =
      /^heading (\d)$/i.exec(name)?.[1] ?? Number(this.setting(paragraph, "pPr", "outlineLvl")?.attributes.val) + 1;
    return Number(level) <= 9 ? Number(level) : /^title$/i.test(name) ? 1 : undefined;
  }

  /** Counts the paragraph, so it is called once for each, in order. */
  label(paragraph: Element): { text: string; level: number } | undefined {
    const id = this.setting(paragraph, "pPr", "numPr", "numId")?.attributes.val;
    const list = this.#lists.get(id);
    const design = this.#designOf(list);
    if (!list || !design) return undefined;
    const styleIds = this.#stylesOf(paragraph, "pPr").map(({ attributes }) => attributes.styleId);
    const linked = design.all("lvl").find((each) => each.value("pStyle") && styleIds.includes(each.value("pStyle")));
    const level = Number(
      paragraph.value("pPr", "numPr", "ilvl") ??
        linked?.attributes.ilvl ??
        this.setting(paragraph, "pPr", "numPr", "ilvl")?.attributes.val ??
        0,
    );
    const overrideAt = (at: number): Element | undefined =>
      byAttribute(list.all("lvlOverride"), "ilvl").get(String(at));
    const levelAt = (at: number): Element | undefined =>
      overrideAt(at)?.child("lvl") ?? byAttribute(design.all("lvl"), "ilvl").get(String(at));
    const formatAt = (at: number): string | undefined => levelAt(at)?.below("numFmt").at(-1)?.attributes.val;
    // Lists of one design count on from each other, but for a level that a list starts anew.
    const counters = this.#counters.get(design) ?? new Counters();
    this.#counters.set(design, counters);
    if (overrideAt(level)?.child("startOverride") && !this.#begun.has(`${id} ${level}`))
      counters.values[level] = undefined;
    this.#begun.add(`${id} ${level}`);
    counters.next(
      level,
      (at) => Number(overrideAt(at)?.value("startOverride") ?? levelAt(at)?.value("start") ?? 0),
      (deeper) => level < Number(levelAt(deeper)?.value("lvlRestart") ?? deeper),
    );
    if (formatAt(level) === "bullet") return { text: "-", level };
    const isLegal = isOn(levelAt(level)?.child("isLgl"));
    const text = levelAt(level)
      ?.value("lvlText")
      ?.replace(/%(\d)/g, (_, at) => numberText(counters.values[at - 1] ?? 1, isLegal ? "" : formatAt(at - 1)));
    return { text: text ?? "", level };
  }

  #designOf(list: Element | undefined): Element | undefined {
    const design = this.#designs.get(list?.value("abstractNumId"));
    const shared = this.#lists.get(this.#styles.get(design?.value("numStyleLink"))?.value("pPr", "numPr", "numId"));
    return this.#designs.get(shared?.value("abstractNumId")) ?? design;
  }

  #stylesOf(owner: Element, kind: "pPr" | "rPr"): Element[] {
    const chain: Element[] = [];
    for (
      let id = owner.value(kind, kind === "pPr" ? "pStyle" : "rStyle");
      id && this.#styles.has(id) && chain.length < MAX_INHERITANCE;
      id = chain.at(-1)?.value("basedOn")
    )
      chain.push(this.#styles.get(id) as Element);
    return chain;
  }
}
