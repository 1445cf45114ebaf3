/** Turns the matches of a language's query into nested symbols. */
import type { Node, QueryMatch, Tree } from "web-tree-sitter";
import { clipped } from "../base/format.ts";

import { symbolQuery } from "./grammars.ts";
import type { CodeSymbol, Language, SymbolKind } from "./language.ts";

interface Match {
  kind: SymbolKind;
  node: Node;
  name: Node;
  body?: Node;
  owner?: Node;
  pattern: number;
}

const HOLDS_METHODS = new Set<SymbolKind | undefined>(["class", "struct", "interface", "enum", "impl"]);
const CALLABLE = new Set<SymbolKind | undefined>(["function", "method", "macro"]);
const VALUES = new Set<SymbolKind>(["constant", "variable", "property"]);
/** Unnamed functions, whose variables are as local as a named one's. */
const CLOSURE =
  /^(arrow_function|function_expression|lambda|func_literal|function_definition|method_definition|test_declaration|class_static_block|for_statement)$/;
const COMMENT_MARKS = /^\s*(\/\*+!?|\/\/[/!]?|\*+(?!\/)|#+|--+(\[\[)?)? ?|\s*(\*+\/|\]\])$|<\/?summary>/g;
const SIGNATURE_LENGTH = 200;
const DOC_LENGTH = 1000;

function toMatch({ captures, patternIndex }: QueryMatch): Match {
  const match: Record<string, unknown> = { pattern: patternIndex };
  for (const { name, node } of captures)
    Object.assign(match, ["name", "body", "owner"].includes(name) ? { [name]: node } : { kind: name, node });
  return match as unknown as Match;
}

/** In the order of the text, outer before inner, one for each name. */
function declarationsIn(language: Language, tree: Tree): Match[] {
  const byName = new Map<number, Match>();
  for (const match of symbolQuery(language, tree).matches(tree.rootNode).map(toMatch)) {
    const declared = language.declared?.(match.name);
    if (declared) match.name = declared.name;
    if (declared?.isFunction && VALUES.has(match.kind)) match.kind = "function";
    const known = byName.get(match.name.startIndex);
    if (!known || match.pattern < known.pattern || (match.pattern === known.pattern && match.body))
      byName.set(match.name.startIndex, match);
  }
  return [...byName.values()].sort(
    (a, b) => a.node.startIndex - b.node.startIndex || b.node.endIndex - a.node.endIndex,
  );
}

/** Some nodes take in the newline that ends them. */
function lastLine({ endPosition, startPosition }: Node): number {
  return endPosition.column === 0 && endPosition.row > startPosition.row ? endPosition.row : endPosition.row + 1;
}

/** `Box<T>`, `*Server` and `A::b` as the dotted names that a caller would type. */
function plainName(text: string): string {
  if (/^["'[]/.test(text)) return text.replace(/^["']|["']$/g, "");
  const [, path = "", operator = ""] = /^(.*?)(\boperator\b.*)?$/s.exec(text) ?? [];
  const bare = path.replace(/<.+>|\[.+\]/gs, "").replace(/^[*&]+(?=\w)(mut )?|^(module\.)?exports$|\.prototype$/g, "");
  return bare.replace(/::?|\\/g, ".") + operator;
}

class SymbolReader {
  readonly #language: Language;
  readonly #text: string;
  readonly #lines: string[];

  constructor(language: Language, text: string) {
    this.#language = language;
    this.#text = text;
    this.#lines = text.split("\n");
  }

  read(match: Match, parent: CodeSymbol | undefined): CodeSymbol {
    const { node, kind } = match;
    const whole = this.#withWrappers(node);
    const first = this.#firstToken(whole) ?? whole;
    const lead = this.#leadOf(whole);
    const body = match.body ?? node.childForFieldName("body") ?? undefined;
    const owner = match.owner && plainName(match.owner.text);
    const ownName = [owner, plainName(match.name.text)].filter(Boolean).join(".");
    const name = ownName.slice(ownName.lastIndexOf(".") + 1) || ownName;
    const modifiers = this.#text.slice(
      first.startIndex,
      Math.min(match.name.startIndex, first.startIndex + SIGNATURE_LENGTH),
    );
    const comments = lead
      .filter(({ type }) => type.includes("comment"))
      .flatMap((comment) => comment.text.trimEnd().split("\n"));
    const doc =
      this.#language.doc?.(node) ??
      comments
        .map((line) => line.replace(COMMENT_MARKS, ""))
        .join("\n")
        .trim();
    return {
      name,
      fullName: parent ? `${parent.fullName}.${ownName}` : ownName,
      kind: kind === "function" && HOLDS_METHODS.has(parent?.kind) ? "method" : kind,
      visibility: this.#language.visibility({ node, whole, name, modifiers, parent }),
      signature: this.#signature(first, whole, body, kind),
      doc: doc ? clipped(doc, DOC_LENGTH) : undefined,
      depth: parent ? parent.depth + 1 : 0,
      leadLine: (lead[0] ?? whole).startPosition.row + 1,
      startLine: first.startPosition.row + 1,
      endLine: lastLine(whole),
      hasBody: body !== undefined || !CALLABLE.has(kind),
      hasError: whole.hasError,
      sharesLines:
        !this.#opensLine(lead.find((each) => lastLine(each) > first.startPosition.row) ?? whole) ||
        !this.#closesLine(whole),
    };
  }

  /** A wrapper that also holds other declarations, as `const (…)` does, is not this one's. */
  #withWrappers(node: Node): Node {
    let whole = node;
    for (let outer = node.parent; outer && this.#language.wrappers?.includes(outer.type); outer = outer.parent) {
      const isGroup =
        lastLine(outer) > lastLine(whole) ||
        [whole.previousNamedSibling?.type, whole.nextNamedSibling?.type].includes(whole.type);
      if (isGroup) break;
      whole = outer;
    }
    return whole;
  }

  #isLead({ type }: Node): boolean {
    return type.includes("comment") || (this.#language.attributes?.includes(type) ?? false);
  }

  /** Where the declaration proper starts, after any attributes that the grammar puts inside it. */
  #firstToken(node: Node): Node | undefined {
    if (this.#isLead(node)) return undefined;
    if (node.childCount === 0) return node;
    for (let child = node.firstChild; child; child = child.nextSibling) {
      const token = this.#firstToken(child);
      if (token) return token;
    }
    return undefined;
  }

  /** The comments and attributes directly above. */
  #leadOf(whole: Node): Node[] {
    const lead: Node[] = [];
    // Above the first statement of a block, some grammars put comments outside the block.
    const above = (node: Node): Node | null =>
      node.previousSibling ?? (node.parent?.startIndex === node.startIndex ? above(node.parent) : null);
    for (let below = whole, node = above(whole); node && this.#isLead(node); below = node, node = above(node)) {
      if (lastLine(node) < below.startPosition.row || !this.#opensLine(node)) break;
      lead.unshift(node);
    }
    return lead;
  }

  #opensLine({ startPosition: { row, column } }: Node): boolean {
    return this.#lines[row]?.slice(0, column).trim() === "";
  }

  #closesLine({ endPosition: { row, column } }: Node): boolean {
    return column === 0 || /^[\s;,]*($|\/\/|\/\*|#|--)/.test(this.#lines[row]?.slice(column) ?? "");
  }

  #signature(first: Node, whole: Node, body: Node | undefined, kind: SymbolKind): string {
    const head = this.#text.slice(
      first.startIndex,
      Math.min(body?.startIndex ?? whole.endIndex, first.startIndex + 10 * SIGNATURE_LENGTH),
    );
    const lines = head.split("\n").filter((line, index) => index === 0 || !/^\s*(\/\/|#|--|\/?\*)/.test(line));
    const joined = body || CALLABLE.has(kind) ? lines.join(" ") : (lines[0] as string);
    const tidy = joined
      .replace(/\s+/g, " ")
      .replace(/([(<]) | ?,? (?=\))/g, "$1")
      .replace(/( ?([{;:=\\[(]|=>))* ?$/, "");
    return clipped(tidy, VALUES.has(kind) ? SIGNATURE_LENGTH / 2 : SIGNATURE_LENGTH);
  }
}

function isInClosure(node: Node): boolean {
  for (let outer = node.parent; outer; outer = outer.parent) if (CLOSURE.test(outer.type)) return true;
  return false;
}

/** Local variables are left out; local functions and types are not. */
export function symbolsIn(language: Language, tree: Tree, text: string): CodeSymbol[] {
  const reader = new SymbolReader(language, text);
  const symbols: CodeSymbol[] = [];
  let previous: number | undefined;
  const open: { symbol: CodeSymbol; node: Node }[] = [];
  for (const match of declarationsIn(language, tree)) {
    // One declaration may name several things, and those are siblings.
    while (
      open.length > 0 &&
      ((open.at(-1)?.node.endIndex as number) <= match.node.startIndex || open.at(-1)?.node.id === match.node.id)
    )
      open.pop();
    const parent = open.at(-1)?.symbol;
    // A macro in front of a constructor makes its initializers look like further functions.
    if (CALLABLE.has(match.kind) && match.node.id === previous) continue;
    previous = match.node.id;
    if (
      VALUES.has(match.kind) &&
      (CALLABLE.has(parent?.kind) || (!HOLDS_METHODS.has(parent?.kind) && isInClosure(match.node)))
    )
      continue;
    const symbol = reader.read(match, parent);
    symbols.push(symbol);
    open.push({ symbol, node: match.node });
  }
  return symbols;
}
