/** What a language is: a grammar, a query for its declarations, and a few facts about its syntax. */
import type { Node } from "web-tree-sitter";

export type SymbolKind =
  | "function"
  | "method"
  | "class"
  | "struct"
  | "interface"
  | "enum"
  | "type"
  | "impl"
  | "module"
  | "constant"
  | "variable"
  | "property"
  | "macro";

/** `internal` is visible beyond its file or class, but not outside its package. */
export type Visibility = "public" | "protected" | "internal" | "private";

export interface CodeSymbol {
  name: string;
  /** With the names of what holds it: `Class.method`. */
  fullName: string;
  kind: SymbolKind;
  visibility: Visibility;
  signature: string;
  doc?: string;
  /** How many symbols it is nested in. */
  depth: number;
  /** Where its doc comment and attributes start. */
  leadLine: number;
  startLine: number;
  endLine: number;
  /** False for a prototype or an overload's signature. */
  hasBody: boolean;
  /** Whether its first or last line holds other code too. */
  sharesLines: boolean;
  /** Whether a syntax error leaves its end in doubt. */
  hasError: boolean;
}

export interface Declaration {
  node: Node;
  /** The node with its wrappers, such as `export`. */
  whole: Node;
  name: string;
  /** The text before the name, where modifiers are. */
  modifiers: string;
  parent?: CodeSymbol;
}

export interface Language {
  name: string;
  /** With the dot; or a whole file name. */
  files: string[];
  /** The wasm file, as a package path. The build copies it. */
  grammar: string;
  /**
   * Each pattern captures a declaration as its `SymbolKind`, with `@name`, and perhaps `@body` (if it is
   * not the field `body`) and `@owner`. Of two patterns for one name, the earlier wins.
   */
  query: string;
  /** Node types that wrap a declaration and belong to it. */
  wrappers?: string[];
  /** Node types of decorators and attributes. */
  attributes?: string[];
  visibility(declaration: Declaration): Visibility;
  /** Where a query can only capture something around the name, and cannot tell a function from a variable. */
  declared?(captured: Node): { name: Node; isFunction: boolean };
  /** Where documentation is not a comment above. */
  doc?(node: Node): string | undefined;
}

export function bundledGrammar(name: string): string {
  return `@vscode/tree-sitter-wasm/wasm/tree-sitter-${name}.wasm`;
}

export function statedVisibility(modifiers: string): Visibility | undefined {
  return /\b(public|protected|internal|private)\b/.exec(modifiers)?.[1] as Visibility | undefined;
}
