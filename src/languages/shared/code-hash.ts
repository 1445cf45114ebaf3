/** Hashes code by its tree, so that comments, spacing, quote style and optional separators do not count. */
import type { SyntaxNode } from "./syntax-tree.ts";

/** A number stands for the node; null leaves it out; undefined has it hashed. */
export type Shortcut = (node: SyntaxNode) => number | null | undefined;

const FNV_PRIME = 16777619;
const code = (character: string): number => character.charCodeAt(0);
const [SPACE, RETURN, NEWLINE, COMMA, SEMICOLON, SINGLE, DOUBLE] = [..." \r\n,;'\""].map(code) as [
  number,
  number,
  number,
  number,
  number,
  number,
  number,
];
const CLOSERS = new Set([..."})]>"].map(code));
/** Node types in which white space is content. */
const VERBATIM = /^(?!concatenated).*(string|heredoc|nowdoc|regex|char|rune|^text$|template_literal_type)/;
const types = new Map<string, { hash: number; isVerbatim: boolean; isQuoted: boolean }>();

export function mixed(hash: number, value: number): number {
  const product = Math.imul(hash ^ value, FNV_PRIME);
  return product ^ (product >>> 15);
}

export function textHash(text: string): number {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = mixed(hash, text.charCodeAt(at));
  return hash;
}

function about(type: string): NonNullable<ReturnType<typeof types.get>> {
  let known = types.get(type);
  if (!known) {
    known = { hash: textHash(type), isVerbatim: VERBATIM.test(type), isQuoted: !/content|fragment/.test(type) };
    types.set(type, known);
  }
  return known;
}

/** `each` hears of every node that is hashed. */
export function codeHash(
  node: SyntaxNode,
  shortcut: Shortcut,
  each?: (node: SyntaxNode, hash: number) => void,
): number {
  const {
    children,
    source: { text },
  } = node;
  // The tree already tells what brackets group.
  if (node.type === "parenthesized_expression" && children.length === 1)
    return shortcut(children[0] as SyntaxNode) ?? codeHash(children[0] as SyntaxNode, shortcut, each);
  const { hash: start, isVerbatim, isQuoted } = about(node.type);
  let hash = start;
  let separator = 0;
  for (let index = 0, at = node.start; index <= children.length; index++) {
    const child = children[index];
    for (const end = child?.start ?? node.end; at < end; at++) {
      const character = text.charCodeAt(at);
      if (isVerbatim) {
        const isQuote = character === SINGLE && isQuoted && (at === node.start || at === node.end - 1);
        if (character !== RETURN) hash = mixed(hash, isQuote ? DOUBLE : character);
      } else if (character <= SPACE) {
        if (character === NEWLINE && separator === SEMICOLON) separator = 0;
      } else {
        if (separator !== 0 && !CLOSERS.has(character)) hash = mixed(hash, separator);
        separator = character === COMMA || character === SEMICOLON ? character : 0;
        if (separator === 0) hash = mixed(hash, character);
      }
    }
    if (!child) break;
    at = child.end;
    const inner = child.isComment ? null : shortcut(child);
    if (inner === null) continue;
    // Between statements, a semicolon is only a matter of style.
    if (separator === COMMA || (separator !== 0 && node.type.endsWith("tree"))) hash = mixed(hash, separator);
    separator = 0;
    if (child.field) hash = mixed(hash, about(child.field).hash);
    hash = mixed(hash, inner ?? codeHash(child, shortcut, each));
  }
  each?.(node, hash);
  return hash;
}
