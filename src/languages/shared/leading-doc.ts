/** The comment with which a file introduces itself. */
import { firstSentence } from "../../base/format.ts";
import type { Language } from "../language.ts";
import { commentText, type Placed } from "./symbols.ts";
import type { SyntaxNode } from "./syntax-tree.ts";

const LENGTH = 200;
/** What may stand before it. */
const PREAMBLE = /^(hash_bang_line|shebang|php_tag)$/;
const NOT_PROSE =
  /copyright|\(c\)|©|licen[cs]e|SPDX|<reference|^(!|https?:|@(?!file|module|brief)|-\*-|go:|\+build|(es|ts|py)lint|(biome|prettier|istanbul)-? ?ignore|[\w-]+: \S+$)/i;

/** Or else the doc comment of the one type or function that the file is about. */
export function leadingDoc(language: Language, root: SyntaxNode, placed: readonly Placed[]): string | undefined {
  const blocks: SyntaxNode[][] = [];
  for (const node of root.children) {
    if (PREAMBLE.test(node.type)) continue;
    if (!node.isComment) break;
    const above = blocks.at(-1)?.at(-1);
    if (above && above.lastLine === node.line - 1 && !above.text.endsWith("*/")) blocks.at(-1)?.push(node);
    else blocks.push([node]);
  }
  const main = placed.filter(
    ({ symbol, parent }) =>
      symbol.kind !== "module" && symbol.visibility === "public" && (parent?.symbol.kind ?? "module") === "module",
  );
  const own = new Set(main.length > 1 ? main.map(({ symbol }) => symbol.doc) : []);
  const doc = [
    language.doc?.(root),
    ...blocks.map(commentText),
    main.length === 1 ? main[0]?.symbol.doc : undefined,
  ].find((text) => text && /\p{L}/u.test(text) && !NOT_PROSE.test(text) && !own.has(text));
  return (
    doc && firstSentence(doc.replace(/^[^\p{L}\p{N}`@]+|^@(file\w*|module|brief)\s*/gu, ""), LENGTH)?.toWellFormed()
  );
}
