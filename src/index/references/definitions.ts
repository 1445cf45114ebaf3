/** Finds symbols by the name that a caller has typed. */
import { type IndexedSymbol, joined, lastName, type SymbolKind } from "../../languages/shared/facts.ts";
import { isIn } from "../../languages/shared/resolver.ts";
import { definedTerm, memberTerm } from "../../languages/shared/search-terms.ts";
import type { Snapshot } from "../build/snapshot.ts";
import type { Node } from "../graph/graph.ts";
import { Evaluator } from "./evaluator.ts";
import { isResolved, keyOf, type ResolvedSymbol, resolvedOf } from "./resolved-symbol.ts";

export interface Wanted {
  /** Dotted, perhaps with a final `*`. */
  name: string;
  kind?: SymbolKind;
  exportedOnly?: boolean;
  ignoreCase?: boolean;
}

export interface Definition {
  resolved: ResolvedSymbol;
  symbol: IndexedSymbol;
}

/** Kinds that are told apart in some languages only. */
const ALSO: Partial<Record<SymbolKind, SymbolKind[]>> = { function: ["method"], class: ["struct"] };

/** A name may start with its module's, as `app.utils.parse` does. */
function longestName({ file }: Node, { space, fullName }: IndexedSymbol): string {
  return `.${joined(space ?? file.path.replace(/(\/(__init__|index|mod))?\.[^/]*$/, "").replaceAll("/", "."), fullName)}`;
}

function* declared(snapshot: Snapshot, scope: string, wanted: Wanted): Generator<Definition> {
  const fold = (text: string): string => (wanted.ignoreCase ? text.toLowerCase() : text);
  const isPrefix = wanted.name.endsWith("*");
  const dotted = fold(isPrefix ? wanted.name.slice(0, -1) : wanted.name);
  const last = lastName(dotted);
  const holders = `.${dotted.slice(0, dotted.length - last.length)}`;
  const term = last === "" && dotted !== "" ? memberTerm(dotted) : definedTerm(last);
  const nodes = snapshot.withTerm(term, isPrefix).filter(({ file }) => isIn(file.path, scope));
  for (const node of snapshot.mostImportantFirst(nodes)) {
    const facts = snapshot.facts(node);
    for (const symbol of facts.symbols) {
      const { name, kind } = symbol;
      if (!(isPrefix ? fold(name).startsWith(last) : fold(name) === last)) continue;
      if (wanted.exportedOnly && symbol.visibility !== "public") continue;
      if (
        wanted.kind ? kind !== wanted.kind && !ALSO[wanted.kind]?.includes(kind) : kind === "impl" || kind === "heading"
      )
        continue;
      if (fold(longestName(node, symbol).slice(0, -name.length)).endsWith(holders))
        yield { resolved: resolvedOf(node, facts, symbol), symbol };
    }
  }
}

/** `Heir.method`, where a base declares it. */
function* inherited(snapshot: Snapshot, scope: string, { name }: Wanted): Generator<Definition> {
  if (!name.includes(".")) return;
  const { members } = new Evaluator(snapshot);
  const found = new Map<string, ResolvedSymbol>();
  for (const { resolved } of declared(snapshot, scope, { name: name.slice(0, name.lastIndexOf(".")) })) {
    const member = members.of(resolved, lastName(name));
    if (isResolved(member) && !member.isInstance) found.set(keyOf(member), member);
  }
  for (const resolved of found.values()) for (const symbol of resolved.symbols) yield { resolved, symbol };
}

/** Those in the most important files come first. Looser readings of the name count only if the exact one finds nothing. */
export function* definitionsOf(snapshot: Snapshot, scope: string, wanted: Wanted): Generator<Definition> {
  const readings = [
    declared(snapshot, scope, wanted),
    wanted.name.endsWith(".new") ? declared(snapshot, scope, { name: wanted.name.replace(/new$/, "initialize") }) : [],
    wanted.kind ? [] : inherited(snapshot, scope, wanted),
    wanted.kind ? [] : declared(snapshot, scope, { ...wanted, kind: "heading" }),
  ];
  for (const reading of readings) {
    let isFound = false;
    for (const definition of reading) {
      isFound = true;
      yield definition;
    }
    if (isFound) return;
  }
}

/** For a name that no symbol has: the fields that only an assignment or a constructor's parameter declares. */
export function* fieldsOf(snapshot: Snapshot, scope: string, { name: wanted, kind }: Wanted): Generator<Definition> {
  const nodes = kind && kind !== "property" ? [] : snapshot.withTerm(definedTerm(lastName(wanted)));
  for (const node of snapshot.mostImportantFirst(nodes.filter(({ file }) => isIn(file.path, scope)))) {
    const facts = snapshot.facts(node);
    for (const [name, parent, line, signature] of facts.fields ?? []) {
      const { fullName: holder, space } = facts.symbols[parent] as IndexedSymbol;
      const isPrivate = /^[_#]/.test(name) || signature.startsWith("private ");
      const symbol: IndexedSymbol = {
        name,
        fullName: joined(holder, name),
        kind: "property",
        visibility: isPrivate ? "private" : "public",
        signature,
        startLine: line,
        nameLine: line,
        endLine: line,
        hasBody: true,
        parent,
        space,
        isField: true,
      };
      if (longestName(node, symbol).endsWith(`.${wanted}`))
        yield { resolved: { node, facts, name: symbol.fullName, symbols: [symbol] }, symbol };
    }
  }
}

/** For a name that is not found: the same in another case or holder, or else names that start alike. */
export function namesLike(snapshot: Snapshot, scope: string, name: string): Definition[] {
  const last = lastName(name.replace(/\*$/, ""));
  const found: Definition[] = [];
  for (const reading of [last, `${last.slice(0, 3)}*`]) {
    for (const definition of declared(snapshot, scope, { name: reading, ignoreCase: true }))
      if (found.push(definition) >= 500) break;
    if (found.length > 0) break;
  }
  return found;
}
