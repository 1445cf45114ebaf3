/** What a language is: a grammar, what its nodes declare and refer to, and how its imports find their files. */

import type { CodeSymbol, SymbolKind, Visibility } from "./shared/facts.ts";
import type { Mover } from "./shared/mover.ts";
import type { Expression, Reader } from "./shared/reader.ts";
import type { ResolverFactory } from "./shared/resolver.ts";
import type { ServerSpec } from "./shared/server.ts";
import type { SyntaxProblem } from "./shared/syntax-errors.ts";
import type { Source, SyntaxNode } from "./shared/syntax-tree.ts";

export interface Declared {
  kind: SymbolKind;
  name: SyntaxNode | undefined;
  /** In place of the name's text. */
  label?: string;
  /** Where the signature ends, if not at the field `body`. */
  body?: { start: number };
  /** The type of a member that is written outside it. */
  owner?: SyntaxNode;
  /** In place of the text before the body. */
  signature?: string;
  /** Set for a member that code names without its holder, as it does a C enumerator. */
  isUnscoped?: boolean;
  /** Set where `this` stays what it is outside, as in an arrow function. */
  keepsSelf?: boolean;
}

/** A kind alone means a node with a field `name`. */
export type Declarations = Record<string, SymbolKind | ((node: SyntaxNode) => Declared | Declared[] | undefined)>;

/** Visits a node's children, and returns what the node stands for if that is evident. */
// biome-ignore lint/suspicious/noConfusingVoidType: a rule for a statement has nothing to return
export type Rule = (node: SyntaxNode, reader: Reader) => Expression | undefined | void;
export type Rules = Record<string, Rule>;

export interface Declaration {
  node: SyntaxNode;
  /** The node with its wrappers, such as `export`. */
  whole: SyntaxNode;
  name: string;
  /** The text before the name, where modifiers are. */
  modifiers: string;
  parent?: CodeSymbol;
}

/** How names are found. Each is off unless a language sets it. */
export interface Naming {
  /** The words for the enclosing type or its instance. */
  self?: string[];
  /** A variable is bound in its whole scope, also above its declaration. */
  hoists?: boolean;
  /** A bare name may be a member of the enclosing type. */
  implicitSelf?: boolean;
  /** `f()` never means the local variable `f`. */
  callsSkipLocals?: boolean;
  /** Other files see only what is exported, and so none of the imports. */
  explicitExports?: boolean;
  /** A module can be passed around, so `x.f()` may call a plain function. */
  modulesAreValues?: boolean;
  /** A type's members may be written in several files. */
  splitTypes?: boolean;
  /** Kinds that any file may open again, so that a declaration here does not settle what the name means. */
  reopened?: SymbolKind[];
  /** Files use each other's names with no import that names the file. */
  sharedNames?: boolean;
  /** Names are seen through included files, and a prototype stands for a definition anywhere. */
  linked?: boolean;
  /** An instance does not have its class's static members. */
  staticsApart?: boolean;
  /** A type implements an interface by having its methods. */
  structural?: boolean;
  /** The names of constructors, beside the type's own. */
  constructors?: string[];
  /** In a method's signature, marks one that is called as if it were another type's. */
  extension?: string;
  /** `x.name` may call `getName` or `setName`. */
  accessorsAsProperties?: boolean;
}

export interface Language {
  name: string;
  /** With the dot; or a whole file name. */
  files: string[];
  /** The wasm file, as a package path. The build copies it. */
  grammar: string;
  /** Blanks what would mislead the grammar. Every other character keeps its place. */
  prepare?(text: string): string;
  /** Puts the tree into a shape that the rules can read. `source` is as it was before `prepare`. */
  reshape?(root: SyntaxNode, source: Source): SyntaxNode;
  /** Set where syntax errors are looked for after `prepare`, as the grammar would find them in any file. */
  checksPrepared?: boolean;
  /** Set for documents: they have an outline, but no place in the import graph. */
  isProse?: boolean;
  /** Finds errors that the grammar lets pass. */
  check?(text: string): SyntaxProblem[];
  /** By node type. */
  declarations: Declarations;
  /** Node types that wrap a declaration and belong to it. */
  wrappers?: string[];
  /** Node types of decorators and attributes. */
  attributes?: string[];
  visibility(declaration: Declaration): Visibility;
  /** Whether an import statement is there for other files' sake, where exports are not explicit. */
  passesOn?(fileName: string, statement: SyntaxNode): boolean;
  /** Where documentation is not a comment above. */
  doc?(node: SyntaxNode): string | undefined;
  /** By node type. A node with no rule just has its children visited. */
  rules: Rules;
  /** Node types, other than symbols, that open a scope. */
  scopes: string[];
  naming: Naming;
  /** Languages that import each other share this function. Only the indexer loads it. */
  resolver(): Promise<{ createResolver: ResolverFactory }>;
  /** Without it, a file cannot be moved with its imports mended. */
  /** Whether a file may declare names that others use with no import. */
  declaresGlobals?(text: string): boolean;
  mover?(): Promise<{ MOVER: Mover }>;
  /** Languages that one server reads share this function. */
  server?(): Promise<{ SERVER: ServerSpec }>;
}

export function blank(text: string): string {
  return text.replace(/[^\r\n]/g, " ");
}

export function bundledGrammar(name: string): string {
  return `@vscode/tree-sitter-wasm/wasm/tree-sitter-${name}.wasm`;
}

export function extraGrammar(name: string): string {
  return `@cursorless/tree-sitter-wasms/out/tree-sitter-${name}.wasm`;
}

export function statedVisibility(modifiers: string): Visibility | undefined {
  return /\b(public|protected|internal|private)\b/.exec(modifiers)?.[1] as Visibility | undefined;
}

const maps = new WeakMap<object, Map<string, unknown>>();

/** A table as a map, which is quicker to search and has no inherited keys. */
export function asMap<Value>(table: Record<string, Value>): Map<string, Value> {
  if (!maps.has(table)) maps.set(table, new Map(Object.entries(table)));
  return maps.get(table) as Map<string, Value>;
}

/** Table entries that give several node types, written with spaces between, one value. */
export function each<Value>(types: string, value: Value): Record<string, Value> {
  return Object.fromEntries(types.split(/\s+/).map((type) => [type, value]));
}
