/** Copies a tree into another shape, for grammars whose nodes do not hold what belongs together. */
import type { Source } from "./syntax-tree.ts";
import { SyntaxNode } from "./syntax-tree.ts";

/** A node as plain data. */
export interface PlainNode {
  type: string;
  field?: string;
  start: number;
  end: number;
  hasError?: boolean;
  children: readonly PlainNode[];
}

export function regrouped(
  node: PlainNode,
  above: SyntaxNode | Source,
  childrenOf = ({ children }: PlainNode): readonly PlainNode[] => children,
): SyntaxNode {
  const copy = new SyntaxNode(node.type, node.field, node.start, node.end, above);
  copy.hasError = node.hasError ?? false;
  for (const child of childrenOf(node)) regrouped(child, copy, childrenOf);
  return copy;
}

/** A new node around siblings, in the place of the first. */
export function grouped(type: string, first: PlainNode, ...rest: PlainNode[]): PlainNode {
  const children = [first, ...rest];
  const hasError = children.some((child) => child.hasError);
  return { type, field: first.field, start: first.start, end: (rest.at(-1) ?? first).end, hasError, children };
}

export function plainCopy({ type, field, start, end, hasError, children }: PlainNode): PlainNode {
  return { type, field, start, end, hasError, children: children.map(plainCopy) };
}
