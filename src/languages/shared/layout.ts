/** What an edit of a symbol must know besides its lines: what leads up to it, and which lines lie inside strings. */
import type { LineRange } from "../../text/lines.ts";
import type { CodeSymbol } from "./facts.ts";
import type { Placed } from "./symbols.ts";
import type { SyntaxNode } from "./syntax-tree.ts";

/** A comment or attribute before a declaration. */
export interface LeadPart extends LineRange {
  text: string;
  isComment: boolean;
}

export interface LaidOutSymbol extends CodeSymbol {
  lead: LeadPart[];
  /** Where the declaration proper starts on `startLine`, after any attributes there. */
  column: number;
}

/** A string of several lines. The indentation of all but the first is part of its value. */
export interface LongString extends LineRange {
  /** Whether it stands alone, as a docstring does. */
  isStatement: boolean;
}

export interface Layout {
  symbols: LaidOutSymbol[];
  strings: LongString[];
  errorLine?: number;
}

const STRING = /^(?!concatenated|chained).*(string|heredoc|nowdoc)/;

function longStrings(node: SyntaxNode, found: LongString[] = []): LongString[] {
  const { line: startLine, lastLine: endLine } = node;
  if (endLine === startLine) return found;
  if (STRING.test(node.type))
    found.push({ startLine, endLine, isStatement: node.parent?.type === "expression_statement" });
  else for (const child of node.children) longStrings(child, found);
  return found;
}

export function layoutOf(root: SyntaxNode, placed: readonly Placed[], errorLine?: number): Layout {
  const symbols = placed.map(({ symbol, lead, start }) => ({
    ...symbol,
    lead: lead.map(({ line, lastLine, text, isComment }) => ({ startLine: line, endLine: lastLine, text, isComment })),
    column: start === 0 ? 0 : start - root.source.text.lastIndexOf("\n", start - 1) - 1,
  }));
  return { symbols, strings: longStrings(root), errorLine };
}
