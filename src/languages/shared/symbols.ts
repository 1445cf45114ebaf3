/** Finds a tree's declarations, and describes them as nested symbols. */
import { clipped } from "../../base/format.ts";
import { asMap, type Declared, type Language } from "../language.ts";
import { CALLABLE, type CodeSymbol, HOLDS_METHODS, joined, lastName, type SymbolKind, VALUES } from "./facts.ts";
import type { SyntaxNode } from "./syntax-tree.ts";

export interface Placed {
  symbol: CodeSymbol;
  index: number;
  node: SyntaxNode;
  /** The node with its wrappers, such as `export`. */
  whole: SyntaxNode;
  /** Those above it, which are not inside `whole`. */
  attributes: SyntaxNode[];
  /** All comments and attributes before `start`, where the declaration proper begins. */
  lead: SyntaxNode[];
  start: number;
  declared: Declared;
  parent?: Placed;
}

/** Unnamed functions, whose variables are as local as a named one's. */
const CLOSURES = new Set(
  `arrow_function function_expression generator_function lambda func_literal function_definition method_definition
   test_declaration class_static_block for_statement`.split(/\s+/),
);
const COMMENT_MARKS = /^\s*(\/\*+!?|\/\/[/!]?|\*+(?!\/)|#+|--+(\[\[)?)? ?|\s*(\*+\/|\]\])$|<\/?summary>/g;
const REST_OF_LINE = /[ \t\r;,]*($|\n|\/\/|\/\*|#|--)/y;
const NEXT_TOKEN = /\s*/y;
const SIGNATURE_LENGTH = 200;
const DOC_LENGTH = 1000;

/** `Box<T>`, `*Server` and `A::b` as the dotted names that a caller would type. */
export function plainName(text: string): string {
  if (/^(\w+|[^\w"']+)$/.test(text)) return text;
  if (/^["'[]/.test(text)) return text.replace(/^["']|["']$/g, "");
  const [, path = "", operator = ""] = /^(.*?)(\boperator\b.*)?$/s.exec(text) ?? [];
  const bare = path.replace(/<.+>|\[.+\]/gs, "").replace(/^[*&]+(?=\w)(mut )?|^::|\.prototype$/g, "");
  return bare.replace(/::?|\\/g, ".") + operator;
}

export function commentText(comments: readonly SyntaxNode[]): string {
  return comments
    .flatMap((comment) =>
      comment.text
        .slice(0, 2 * DOC_LENGTH)
        .trimEnd()
        .split("\n"),
    )
    .map((line) => line.trimEnd().replace(COMMENT_MARKS, ""))
    .join("\n")
    .trim();
}

/** A wrapper that also holds other declarations, as `const (…)` does, is not this one's. */
function withWrappers(language: Language, node: SyntaxNode): SyntaxNode {
  let whole = node;
  for (let outer = node.parent; outer && language.wrappers?.includes(outer.type); outer = outer.parent) {
    if (outer.lastLine > whole.lastLine || [whole.previous?.type, whole.next?.type].includes(whole.type)) break;
    whole = outer;
  }
  return whole;
}

function isLead(language: Language, node: SyntaxNode): boolean {
  return node.isComment || (language.attributes?.includes(node.type) ?? false);
}

/** Where the declaration proper starts, after any attributes that the grammar puts inside it. Adds those to `lead`. */
function properStart(language: Language, node: SyntaxNode, lead: SyntaxNode[], from = node.start): number {
  let at = from;
  for (const child of node.children) {
    if (child.start > at) break;
    if (isLead(language, child)) lead.push(child);
    const after = isLead(language, child) ? child.end : properStart(language, child, lead, at);
    if (after < child.end) return after;
    NEXT_TOKEN.lastIndex = after;
    NEXT_TOKEN.test(node.source.text);
    at = NEXT_TOKEN.lastIndex;
  }
  return at;
}

/** The attributes above, with all that lies between them, and the comments directly above those. */
function leadOf(language: Language, whole: SyntaxNode): SyntaxNode[] {
  const lead: SyntaxNode[] = [];
  // Above the first statement of a block, some grammars put comments outside the block.
  const above = (node: SyntaxNode): SyntaxNode | undefined =>
    node.previous ?? (node.parent?.start === node.start ? above(node.parent) : undefined);
  for (let node = above(whole); node && isLead(language, node); node = above(node)) lead.push(node);
  let count = lead.findLastIndex(({ isComment }) => !isComment) + 1;
  for (let node = lead[count]; node?.source.opensLine(node.start); node = lead[++count])
    if (node.lastLine < (lead[count - 1] ?? whole).line - 1) break;
  return lead.slice(0, count).reverse();
}

function closesLine({ source: { text }, end }: SyntaxNode): boolean {
  REST_OF_LINE.lastIndex = end;
  return text[end - 1] === "\n" || REST_OF_LINE.test(text);
}

function signatureOf(head: string, isWhole: boolean, kind: SymbolKind): string {
  const lines = head.split("\n").filter((line, index) => index === 0 || !/^\s*(\/\/|#|--|\/?\*)/.test(line));
  const tidy = (isWhole ? lines.join(" ") : (lines[0] as string))
    .replace(/\s+/g, " ")
    .replace(/([(<]) | ?,? (?=\))/g, "$1")
    .replace(/( ?([{;:=\\[(]|=>))* ?$/, "");
  return clipped(tidy, VALUES.has(kind) ? SIGNATURE_LENGTH / 2 : SIGNATURE_LENGTH);
}

export function valueSignature({ source, start, end }: SyntaxNode): string {
  return signatureOf(source.text.slice(start, Math.min(end, start + SIGNATURE_LENGTH)), false, "property");
}

function describe(
  language: Language,
  node: SyntaxNode,
  declared: Declared,
  parent?: CodeSymbol,
): Pick<Placed, "symbol" | "whole" | "attributes" | "lead" | "start"> {
  const { source } = node;
  const { kind, owner, label } = declared;
  const nameNode = declared.name ?? node;
  const whole = withWrappers(language, node);
  const inside: SyntaxNode[] = [];
  const start = properStart(language, whole, inside);
  const startLine = source.lineAt(start);
  const lead = leadOf(language, whole);
  const body = declared.body ?? node.child("body");
  const ownName = joined(owner && plainName(owner.text), label ?? plainName(nameNode.text));
  const name = lastName(ownName) || ownName;
  const modifiers = source.text.slice(start, Math.min(nameNode.start, start + SIGNATURE_LENGTH));
  const head = source.text.slice(start, Math.min(body?.start ?? whole.end, start + 10 * SIGNATURE_LENGTH));
  const doc = language.doc?.(node) ?? commentText(lead.filter(({ isComment }) => isComment));
  const symbol: CodeSymbol = {
    name,
    fullName: joined(parent?.fullName, ownName),
    kind: kind === "function" && HOLDS_METHODS.has(parent?.kind) ? "method" : kind,
    visibility: language.visibility({ node, whole, name, modifiers, parent }),
    signature: declared.signature ?? signatureOf(head, body !== undefined || CALLABLE.has(kind), kind),
    doc: doc ? clipped(doc, DOC_LENGTH) : undefined,
    depth: parent ? parent.depth + 1 : 0,
    leadLine: (lead[0] ?? whole).line,
    startLine,
    nameLine: nameNode.line,
    endLine: whole.lastLine,
    hasBody: body !== undefined || !CALLABLE.has(kind),
    hasError: whole.hasError,
    sharesLines: !source.opensLine((lead[0] ?? whole).start) || !closesLine(whole),
  };
  return { symbol, whole, attributes: lead.filter(({ isComment }) => !isComment), lead: [...lead, ...inside], start };
}

/** In the order of the text. Local variables are left out; local functions and types are not. */
export function symbolsIn(language: Language, root: SyntaxNode): Placed[] {
  const declarations = asMap(language.declarations);
  const found: Placed[] = [];
  const visit = (node: SyntaxNode, parent: Placed | undefined, inClosure: boolean): void => {
    const rule = declarations.get(node.type);
    let holder = parent;
    if (rule) {
      const parentKind = parent?.symbol.kind;
      const keepsValues = !CALLABLE.has(parentKind) && (HOLDS_METHODS.has(parentKind) || !inClosure);
      const all = [typeof rule === "string" ? { kind: rule, name: node.child("name") } : (rule(node) ?? [])].flat();
      for (const declared of all) {
        if (!(declared.name || declared.label) || (VALUES.has(declared.kind) && !keepsValues)) continue;
        holder = {
          ...describe(language, node, declared, parent?.symbol),
          index: found.length,
          node,
          declared,
          parent,
        };
        found.push(holder);
        // A macro in front of a constructor makes its initializers look like further functions.
        if (CALLABLE.has(declared.kind)) break;
        // As in `int a, b;` and `a = b = 1`.
        if (all.length > 1 || node.first?.child("right")?.type === "assignment") holder.symbol.sharesLines = true;
      }
    }
    const isInside = inClosure || CLOSURES.has(node.type);
    for (const child of node.children)
      if (child.children.length > 0 || holder?.symbol.kind === "enum") visit(child, holder, isInside);
  };
  visit(root, undefined, false);
  return found;
}

const labels = new WeakMap<SyntaxNode, Map<SyntaxNode, SyntaxNode | undefined>>();

/** The last sibling before `node` that is a label, such as `private:`. A language has one test for these. */
export function labelAbove(node: SyntaxNode, isLabel: (sibling: SyntaxNode) => boolean): SyntaxNode | undefined {
  const parent = node.parent ?? node;
  let known = labels.get(parent);
  if (!known) {
    known = new Map();
    for (const child of parent.children) known.set(child, isLabel(child) ? child : known.get(child.previous ?? child));
    labels.set(parent, known);
  }
  return known.get(node);
}
