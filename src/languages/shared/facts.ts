/** What is known of one file from its text alone. The index stores these, and works out everything else from them. */

export const SYMBOL_KINDS = [
  "function",
  "method",
  "class",
  "struct",
  "interface",
  "enum",
  "type",
  "impl",
  "module",
  "constant",
  "variable",
  "property",
  "macro",
  "heading",
] as const;
export type SymbolKind = (typeof SYMBOL_KINDS)[number];

export const HOLDS_METHODS = new Set<SymbolKind | undefined>(["class", "struct", "interface", "enum", "impl"]);
export const CALLABLE = new Set<SymbolKind | undefined>(["function", "method", "macro"]);
export const VALUES = new Set<SymbolKind | undefined>(["constant", "variable", "property"]);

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
  nameLine: number;
  endLine: number;
  /** False for a prototype or an overload's signature. */
  hasBody: boolean;
  /** Whether its first or last line holds other code too. */
  sharesLines: boolean;
  /** Whether a syntax error leaves its end in doubt. */
  hasError: boolean;
}

/** `value`, `owner` and `bases` are positions in the file's references; `parent`, in its symbols. */
export interface IndexedSymbol
  extends Pick<
    CodeSymbol,
    "name" | "fullName" | "kind" | "visibility" | "signature" | "startLine" | "nameLine" | "endLine" | "hasBody"
  > {
  parent?: number;
  /** The package or namespace that a statement above it has opened. */
  space?: string;
  /** Set if nothing outside its block can name it. */
  isLocal?: boolean;
  /** Set if it stands for one of the file's `fields`. */
  isField?: boolean;
  /** Its full name as code spells it, where that leaves out its holder. */
  unscopedName?: string;
  /** What a variable holds, a type stands for, or a function returns. */
  value?: number;
  /** The type of a member that is written outside it. */
  owner?: number;
  bases?: number[];
}

/**
 * What `of` is, by kind. `free`, a name that the file does not bind: the symbol around it. `symbol` and `import`:
 * which one. `member`, `same`, `result` (of a call), `instance` (of a type) and `base` (of a class): another reference.
 * `builtin` is a literal, and `file` the file itself.
 */
export type ReferenceKind =
  "free" | "symbol" | "import" | "member" | "same" | "result" | "instance" | "base" | "builtin" | "file";

/** An expression, with local variables replaced by what they hold. It has a line if it mentions a name in the text. */
export type Reference = [kind: ReferenceKind, of: number, name?: string, line?: number, isCall?: 1];

/** In place of a position. */
export const UNKNOWN = -1;
/** The alias for a module's own value, as in `module.exports = x`. */
export const MODULE_VALUE = "=";
/** The alias for a module whose names are all taken in. */
export const EVERYTHING = "*";

/** The form of an import that is only a path in an expression. */
export const INLINE = "inline";

export interface Import {
  source: string;
  line: number;
  /** Which of its language's kinds of import it is, where that matters. */
  form?: string;
  /** The name that it takes or gives. */
  name?: string;
  /** The qualified name of the namespace or inline module that it is in. */
  scope?: string;
}

/** The little that linking files needs. It stays in memory. */
export interface Surface {
  lines: number;
  imports: Import[];
  /** The qualified names that other files can use without naming this one, each with its name in here. */
  declares: [qualified: string, local: string][];
  /** The dotted names that it uses and does not bind, by the scope that they are used in. */
  uses: [scope: string, names: string[]][];
  space?: string;
  /** How its leading comment starts. */
  doc?: string;
  isGenerated?: boolean;
  errorLine?: number;
}

export interface Details {
  symbols: IndexedSymbol[];
  references: Reference[];
  /** Names that are no symbol but stand for a reference: exports, fields, imports that can be imported again. */
  aliases: [fullName: string, value: number][];
  /** Those that only an assignment or a constructor's parameter declares. They lie in a method, so they are no symbols. */
  fields?: [name: string, holder: number, line: number, signature: string][];
}

export function joined(...names: (string | undefined)[]): string {
  return names.filter(Boolean).join(".");
}

/** `A::b()`, `A#b` and `A->b` as `A.b`; and a heading without its marks. */
export function dottedName(typed: string): string {
  return typed
    .replace(/^\s*#+ |`/g, "")
    .trim()
    .replace(/(?<!operator)\(\)$/, "")
    .replace(/(?<=\w)(::?|#|->|\\)(?=[\w~*])/g, ".");
}

export function lastName(dotted: string): string {
  return dotted.slice(dotted.lastIndexOf(".") + 1);
}

/** The exports, fields and variables that may be other names for something: each with the reference that it holds. */
export function otherNames({ aliases, symbols }: Details): Details["aliases"] {
  const variables = symbols.filter(({ kind, value }) => VALUES.has(kind) && value !== undefined);
  return [...aliases, ...variables.map(({ fullName, value }): [string, number] => [fullName, value as number])];
}

/** The qualified name of the type or namespace that symbol number `index` is, or is in. */
export function scopeAround(symbols: readonly IndexedSymbol[], index: number, fileSpace = ""): string {
  let symbol = symbols[index];
  while (symbol && (CALLABLE.has(symbol.kind) || VALUES.has(symbol.kind))) symbol = symbols[symbol.parent ?? UNKNOWN];
  return symbol ? joined(symbol.space, symbol.fullName) : (symbols[index]?.space ?? fileSpace);
}

/** The names of a reference such as `a.b.c` whose first is free, and the symbol around it. */
export function freePath(
  references: readonly Reference[],
  index: number,
): { names: string[]; within: number } | undefined {
  const names: string[] = [];
  for (let reference = references[index]; reference; reference = references[reference[1]]) {
    const [kind, of, name] = reference;
    if (kind !== "free" && kind !== "member") break;
    names.push(name as string);
    if (kind === "free") return { names: names.reverse(), within: of };
    if (names.length > 16) break;
  }
  return undefined;
}

export const DEFAULT_NAME = "default";

/** What an importer calls the thing that a file passes on under this alias. */
export function importedName(alias: string): string {
  return alias === MODULE_VALUE ? DEFAULT_NAME : lastName(alias);
}
