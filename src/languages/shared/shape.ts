/** What is kept of a file's version, so that a later one can be compared with it. */

import type { Language } from "../language.ts";
import { codeHash, mixed, type Shortcut, textHash } from "./code-hash.ts";
import type { Part, Shape } from "./delta.ts";
import { CALLABLE, EVERYTHING, type SymbolKind, VALUES } from "./facts.ts";
import type { Expression, Reader } from "./reader.ts";
import type { Placed } from "./symbols.ts";
import type { SyntaxNode } from "./syntax-tree.ts";

const TYPES = new Set<SymbolKind | undefined>(["interface", "type", "enum", "struct", "impl"]);
/** In a variable's value, only the kind of these concerns its users. */
const DATA = /string|number|integer|float|literal$|array|list$|arguments|binary|regex|preproc_arg/;

function isDocString({ type, children }: SyntaxNode): boolean {
  return type === "expression_statement" && children.length === 1 && children[0]?.type === "string";
}

function isLocal({ parent }: Placed): boolean {
  return parent !== undefined && (CALLABLE.has(parent.symbol.kind) || isLocal(parent));
}

function isType({ symbol: { kind, hasBody }, parent }: Placed): boolean {
  const isSlot = !CALLABLE.has(kind) || !hasBody;
  return TYPES.has(kind) || (isSlot && parent?.symbol.kind !== "impl" && TYPES.has(parent?.symbol.kind));
}

function valueShortcut(node: SyntaxNode): ReturnType<Shortcut> {
  const { field, parent, type } = node;
  const hasStatedType = (): unknown => parent?.child("type") ?? parent?.parent?.child("type");
  if (field === "body" || ((field === "value" || field === "right") && hasStatedType())) return null;
  return type === "true" || type === "false"
    ? 0
    : DATA.test(type) && field !== "accessors"
      ? textHash(type)
      : undefined;
}

/** The declaration without what is its own business, or another symbol's. `named` gets the types that it mentions. */
function surfaceOf(placed: Placed, skip: Shortcut, wholes: ReadonlySet<SyntaxNode>, named: Set<string>): number {
  const {
    symbol: { kind },
    declared,
    node,
    whole,
    attributes,
  } = placed;
  const hasOwnBody = CALLABLE.has(kind) || kind === "module" || kind === "impl";
  const bodyStart = (hasOwnBody && (declared.body ?? node.child("body"))?.start) || Infinity;
  const shortcut: Shortcut = (inner) => {
    if (inner.start >= bodyStart || wholes.has(inner) || /static_(block|initializer)/.test(inner.type)) return null;
    if (inner.type === "type_identifier") named.add(inner.text);
    return VALUES.has(kind) ? valueShortcut(inner) : skip(inner);
  };
  return [...attributes, whole].reduce((hash, each) => mixed(hash, codeHash(each, shortcut)), 0);
}

/** Names that the file takes from elsewhere, or renames, for others to use. */
function passedOn(language: Language, fileName: string, root: SyntaxNode, reader: Reader): Part[] {
  const declared = new Set(reader.symbols.map(({ fullName }) => fullName));
  const statements = new Map(root.children.map((node) => [node.line, node]));
  return reader.aliases.flatMap(([name, value]): Part[] => {
    if (name.includes(".") || name === "" || declared.has(name)) return [];
    const chain: Expression[] = [];
    for (let each = value; each; each = each.of) chain.push(each);
    const origin = chain.at(-1)?.kind === "import" ? reader.imports[chain.at(-1)?.index as number] : undefined;
    const statement = origin && statements.get(origin.line);
    if (!language.naming.explicitExports && !(statement && language.passesOn?.(fileName, statement))) return [];
    const hash = textHash([origin?.source, ...chain.map((each) => each.name)].join());
    return [{ name: name === EVERYTHING ? `* from ${origin?.source}` : name, code: hash, surface: hash }];
  });
}

/** Overloads, and a prototype with its definition, are one part. */
function merged(parts: readonly Part[]): Part[] {
  const byName = new Map<string, Part>();
  for (const part of parts) {
    const first = byName.get(part.name);
    if (!first) byName.set(part.name, part);
    else first.code = mixed(first.code, part.code);
    if (first && part.surface !== undefined) first.surface = mixed(first.surface ?? 0, part.surface);
  }
  return [...byName.values()];
}

export function shapeOf(
  language: Language,
  fileName: string,
  root: SyntaxNode,
  all: readonly Placed[],
  reader: Reader,
): Shape {
  const placed = all.filter((each) => !isLocal(each) && !reader.symbols[each.index]?.isLocal);
  const wholes = new Set(placed.flatMap(({ whole, attributes }) => [whole, ...attributes]));
  const skip: Shortcut = language.doc ? (node) => (isDocString(node) ? null : undefined) : () => undefined;
  const hashes = new Map<SyntaxNode, number>();
  const code = codeHash(
    root,
    skip,
    (node, hash) => node.children.length > 0 && wholes.has(node) && hashes.set(node, hash),
  );

  const surfaces = new Map<Placed, number>();
  const named = new Set<string>();
  // A type that is not exported still shows in the signatures of what is.
  for (const countsPrivateTypes of [false, true])
    for (const each of placed) {
      const {
        symbol: { kind, name, visibility },
        parent,
        node,
      } = each;
      const isSeen = visibility !== "private" || (countsPrivateTypes && TYPES.has(kind) && named.has(name));
      if (!isSeen || surfaces.has(each) || (parent && !surfaces.has(parent))) continue;
      // Such a block only holds methods, which are parts of their own.
      const isOnlyHolder = kind === "impl" && !node.child("trait");
      surfaces.set(each, isOnlyHolder ? 0 : surfaceOf(each, skip, wholes, named));
    }
  const parts = placed.map((each): Part => {
    const surface = surfaces.get(each) || undefined;
    const { fullName: name, signature } = each.symbol;
    const shown = surface === undefined ? {} : { surface, signature, isType: isType(each) || undefined };
    return { name, code: hashes.get(each.whole) ?? 0, ...shown };
  });
  return { code, parts: merged([...parts, ...passedOn(language, fileName, root, reader)]) };
}
