/** A macro's arguments are only tokens. But `use` and `mod` can be made out, and a name before a bracket is nearly always a call. */

import type { Rule } from "../language.ts";
import { EVERYTHING } from "../shared/facts.ts";
import type { Expression, Reader } from "../shared/reader.ts";
import type { SyntaxNode } from "../shared/syntax-tree.ts";
import { bring, pathOf } from "./paths.ts";

const isName = ({ type }: SyntaxNode): boolean => /^(identifier|self|super|crate)$/.test(type);

/** Keywords and marks are no nodes, and so show only here. */
function gapBefore({ start, previous, parent, source }: SyntaxNode): string {
  return source.text.slice(previous?.end ?? parent?.start, start).trim();
}

function segmentsFrom(first: SyntaxNode): SyntaxNode[] {
  const segments = [first];
  for (let next = first.next; next && isName(next) && gapBefore(next) === "::"; next = next.next) segments.push(next);
  return segments;
}

/** Returns the last token of the path or group that starts at `first`. */
function useTokens(first: SyntaxNode, prefix: SyntaxNode[], reader: Reader): SyntaxNode {
  const path = [...prefix, ...segmentsFrom(first)];
  const last = path.at(-1) as SyntaxNode;
  const { next, source, end } = last;
  if (next && gapBefore(next) === "::") {
    for (let item = next.children[0]; item; item = item.next) if (isName(item)) item = useTokens(item, path, reader);
    return next;
  }
  const alias = next && gapBefore(next) === "as" ? next : undefined;
  bring(path, source.text.startsWith("::*", end) ? EVERYTHING : alias?.text, reader);
  return alias ?? last;
}

function moduleTokens(name: SyntaxNode, reader: Reader): void {
  const [, path] =
    /#\[path = "([^"]+)"\][^;{}]*$/.exec(name.source.text.slice(Math.max(name.start - 300, 0), name.start)) ?? [];
  if (name.source.text[name.end] === ";")
    reader.import(name, path ?? name.text, { form: path ? "path" : "macro mod", name: name.text });
}

export const tokens: Rule = (node, reader) => {
  let value: Expression | undefined;
  for (let token = node.children[0]; token; token = token.next) {
    const gap = gapBefore(token);
    if (!isName(token)) {
      const isArguments = token.type === "token_tree" && node.source.text[token.start] === "(" && gap === "";
      value = isArguments ? reader.call(value) : undefined;
      reader.visit(token);
    } else if (token.previous?.text === "mod" || /\bmod$/.test(gap)) moduleTokens(token, reader);
    // In a macro's definition, the path may have parts to fill in.
    else if (/\buse$/.test(gap) && reader.holder?.symbol.kind !== "macro") token = useTokens(token, [], reader);
    else {
      const segments = segmentsFrom(token);
      token = segments.at(-1) as SyntaxNode;
      value = /(?<!\.)\.$/.test(gap) ? reader.member(value, token.text, token) : pathOf(segments, reader);
      if (/\bfn$/.test(gap)) value = undefined;
    }
  }
};
