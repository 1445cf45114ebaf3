/** Walks a tree by its language's rules, and notes scopes, the names bound in them, and every mention of a name. */

import { asMap, type Language, type Rule } from "../language.ts";
import {
  CALLABLE,
  type Details,
  HOLDS_METHODS,
  type Import,
  type IndexedSymbol,
  joined,
  type ReferenceKind,
  scopeAround,
  UNKNOWN,
  VALUES,
} from "./facts.ts";
import { type Placed, plainName, valueSignature } from "./symbols.ts";
import type { SyntaxNode } from "./syntax-tree.ts";

/** A reference before its names are looked up, which must wait until every scope is complete. */
export interface Expression {
  kind: ReferenceKind;
  of?: Expression;
  /** Of the symbol or import. */
  index?: number;
  name?: string;
  /** Where the text mentions the name. */
  at?: number;
  scope?: Scope;
  isCall?: boolean;
  /** Set where the name's place in the text says what it must be. */
  means?: "type" | "variable";
  /** Among the file's references, once it is stored. */
  position?: number;
}

export interface Binding {
  value?: Expression;
  /** Where a variable starts to be visible. Symbols and imports have none. */
  from?: number;
  isValue?: boolean;
}

export interface Scope {
  node: SyntaxNode;
  outer?: Scope;
  /** The innermost symbol that it is in. */
  holder?: Placed;
  /** Whether it is inside a function or block. */
  isLocal: boolean;
  bindings?: Map<string, Binding[]>;
}

export interface Links {
  value?: Expression;
  owner?: Expression;
  bases?: Expression[];
}

type Offset = Pick<SyntaxNode, "start">;

/** Every file's first reference. */
export const BUILTIN: Expression = { kind: "builtin", position: 0 };

export class Reader {
  readonly symbols: IndexedSymbol[];
  readonly links = new Map<Placed, Links>();
  readonly mentions: Expression[] = [];
  readonly imports: Import[] = [];
  /** The statement or call of each import. */
  readonly importNodes: SyntaxNode[] = [];
  readonly aliases: [string, Expression | undefined][] = [];
  /** By full name. */
  readonly fields = new Map<string, NonNullable<Details["fields"]>[number]>();
  /** Beyond the file's symbols. */
  readonly declares: [string, string][] = [];
  readonly comments: SyntaxNode[] = [];
  /** For a language's rules to remember things in. */
  readonly notes = new Map<string, string>();
  /** The package or namespace that the last such statement has opened. */
  space?: string;
  /** The symbol that a `return` here belongs to. */
  returning?: Placed;
  #scope: Scope;
  readonly #language: Language;
  readonly #rules: Map<string, Rule>;
  readonly #scopeTypes: Set<string>;
  readonly #declaredBy = new Map<SyntaxNode, Placed[]>();
  readonly #namedBy = new Map<SyntaxNode | undefined, Placed>();

  constructor(language: Language, root: SyntaxNode, placed: readonly Placed[]) {
    this.#language = language;
    this.#rules = asMap(language.rules);
    this.#scopeTypes = new Set(language.scopes);
    this.#scope = { node: root, isLocal: false };
    this.symbols = placed.map((each) => {
      const { name, fullName, kind, visibility, signature, startLine, nameLine, endLine, hasBody } = each.symbol;
      this.#declaredBy.set(each.node, [...(this.#declaredBy.get(each.node) ?? []), each]);
      this.#namedBy.set(each.declared.name, each);
      for (const node of [each.node, each.declared.name]) if (node) node.hasSymbol = true;
      return {
        name,
        fullName,
        kind,
        visibility,
        signature,
        startLine,
        nameLine,
        endLine,
        hasBody,
        parent: each.parent?.index,
      };
    });
  }

  /** The innermost symbol that is not a variable. */
  get holder(): Placed | undefined {
    return this.#scope.holder;
  }

  /** The type that `this` would mean. */
  get enclosingType(): Placed | undefined {
    let placed = this.holder;
    while (placed && CALLABLE.has(placed.symbol.kind)) placed = placed.parent;
    return placed;
  }

  symbolNamedBy(node: SyntaxNode | undefined): Placed | undefined {
    return node?.hasSymbol ? this.#namedBy.get(node) : undefined;
  }

  visit(node: SyntaxNode | undefined): Expression | undefined {
    if (!node || (node.hasSymbol && this.#namedBy.has(node))) return undefined;
    const outer = this.#scope;
    const declared = node.hasSymbol ? this.#declaredBy.get(node) : undefined;
    if (declared) for (const placed of declared) this.#enter(placed, outer);
    // A body shares the scope of what it is the body of.
    else if (this.#scopeTypes.has(node.type) && !(node.parent === outer.node && node.field === "body"))
      this.#scope = { node, outer, holder: outer.holder, isLocal: true };
    const rule = this.#rules.get(node.type);
    let value: Expression | undefined;
    if (rule) value = rule(node, this) ?? undefined;
    else if (node.isComment) this.comments.push(node);
    else for (const child of node.children) this.visit(child);
    this.#scope = outer;
    return value;
  }

  /** For a symbol's name that also mentions something, as that of an `impl` does. */
  visitName(node: SyntaxNode | undefined): Expression | undefined {
    return (node && this.#rules.get(node.type)?.(node, this)) ?? undefined;
  }

  /** Visits the children that a rule has not dealt with. */
  visitRest(node: SyntaxNode, ...done: (SyntaxNode | undefined)[]): void {
    for (const child of node.children) if (!done.includes(child)) this.visit(child);
  }

  /** A name as it is seen from here. With a node, the text mentions it there. */
  name(name: string, node?: Offset, means?: Expression["means"]): Expression {
    return this.#mention({ kind: "free", name, at: node?.start, scope: this.#scope, means });
  }

  /** Whether a variable of this name has been declared so far. */
  hasVariable(name: string): boolean {
    for (let scope: Scope | undefined = this.#scope; scope; scope = scope.outer)
      if (scope.bindings?.get(name)?.at(-1)?.from !== undefined) return true;
    return false;
  }

  member(of: Expression | undefined, name: string, node?: Offset): Expression {
    return this.#mention({ kind: "member", of, name, at: node?.start });
  }

  /** `a.b.c`, with the mention on its last name. */
  path(names: readonly string[], node?: Offset): Expression | undefined {
    return names.reduce<Expression | undefined>((of, name, index) => {
      const mention = index === names.length - 1 ? node : undefined;
      return index === 0 ? this.name(name, mention) : this.member(of, name, mention);
    }, undefined);
  }

  call(callee: Expression | undefined, kind: "result" | "instance" = "result"): Expression | undefined {
    if (callee?.at !== undefined) callee.isCall = true;
    return callee && { kind, of: callee };
  }

  /** A value of the type that `node` names. */
  typed(node: SyntaxNode | undefined): Expression | undefined {
    const type = this.visit(node);
    return type && { kind: "instance", of: type };
  }

  self(): Expression {
    return this.name(this.#language.naming.self?.[0] ?? "this");
  }

  symbol({ index, symbol }: Placed): Expression {
    return { kind: "symbol", index, name: symbol.name };
  }

  /** Gives a variable its value, be it a symbol or a local that is visible after `statement`. */
  bind(node: SyntaxNode | undefined, value?: Expression, statement = node): void {
    const placed = this.symbolNamedBy(node);
    if (placed && !CALLABLE.has(placed.symbol.kind)) this.#linksOf(placed).value = value;
    else if (node && !placed) this.bindName(node.text, value, statement?.end);
  }

  /** Without `from`, the name is visible in the whole scope. */
  bindName(name: string, value?: Expression, from?: number, scope = this.#scope): void {
    scope.bindings ??= new Map();
    const kind = value?.kind === "symbol" ? this.symbols[value.index as number]?.kind : undefined;
    const binding = { value, from, isValue: from !== undefined || VALUES.has(kind) || CALLABLE.has(kind) };
    const bindings = scope.bindings.get(name);
    if (!bindings) scope.bindings.set(name, [binding]);
    // Variables stay in the order of the text, after all else.
    else if (from === undefined && bindings.at(-1)?.from !== undefined) bindings.unshift(binding);
    else bindings.push(binding);
    if (value && value.kind !== "symbol" && !scope.isLocal && !this.#language.naming.explicitExports)
      this.alias(name, value, scope.holder);
  }

  /** Makes `name` a member of `holder`, or of the file. */
  alias(name: string, value: Expression | undefined, holder?: Placed): void {
    this.aliases.push([joined(holder?.symbol.fullName, name), value]);
  }

  /** Notes a field of the enclosing type. A constructor's `statement` stands for it, or else the first. */
  field(name: SyntaxNode, statement: SyntaxNode): void {
    const type = this.enclosingType;
    const fullName = joined(type?.symbol.fullName, name.text);
    const line = this.fields.get(fullName)?.[2] ?? 0;
    const { name: method = "", startLine = 0 } = this.holder?.symbol ?? {};
    const isBetter = line === 0 || (line < startLine && this.#language.naming.constructors?.includes(method));
    if (type && isBetter) this.fields.set(fullName, [name.text, type.index, name.line, valueSignature(statement)]);
  }

  /** With `taken`, the import stands for that one name, which is mentioned there. */
  import(node: SyntaxNode, source: string, more?: Pick<Import, "form" | "name">, taken?: SyntaxNode): Expression {
    const scope = scopeAround(this.symbols, this.holder?.index ?? UNKNOWN) || undefined;
    const index = this.imports.push({ source, line: node.line, scope, ...more }) - 1;
    this.importNodes.push(node);
    return this.#mention({ kind: "import", index, name: taken?.text ?? "default", at: taken?.start });
  }

  inherit(base: Expression | undefined, heir = this.holder): void {
    if (!heir) return;
    const links = this.#linksOf(heir);
    links.bases = [...(links.bases ?? []), ...(base ? [base] : [])];
  }

  /** Makes the innermost symbol a part of `type`, or another name for it. */
  link(role: "owner" | "value", type: Expression | undefined): void {
    if (this.holder) this.#linksOf(this.holder)[role] = type;
  }

  /** The first value that is known wins, so a declared type beats a `return`. */
  returns(value: Expression | undefined): void {
    if (this.returning && value) this.#linksOf(this.returning).value ??= value;
  }

  /** Runs `visitBody` for a function, which may or may not be the innermost symbol. */
  inFunction(node: SyntaxNode, visitBody: () => void): void {
    const { returning, holder } = this;
    const isSymbol = holder?.node === node || (holder?.declared.body && holder.declared.body === node.child("body"));
    this.returning = isSymbol ? holder : undefined;
    visitBody();
    this.returning = returning;
  }

  #mention(expression: Expression): Expression {
    if (expression.at !== undefined) this.mentions.push(expression);
    return expression;
  }

  #linksOf(placed: Placed): Links {
    const links = this.links.get(placed) ?? {};
    this.links.set(placed, links);
    return links;
  }

  #enter(placed: Placed, outer: Scope): void {
    const { symbol, parent, node, declared } = placed;
    const { implicitSelf, reopened, self = [] } = this.#language.naming;
    const parentKind = parent?.symbol.kind;
    const ownerNames = symbol.fullName
      .slice(parent ? parent.symbol.fullName.length + 1 : 0)
      .split(".")
      .slice(0, -1);
    const hasOwner = ownerNames.length > 0 && symbol.kind !== "module" && symbol.kind !== "impl" && !declared.label;
    const isMember = HOLDS_METHODS.has(parentKind) || (symbol.kind === "method" && parent !== undefined);
    const stored = this.symbols[placed.index] as IndexedSymbol;
    stored.space = this.space;
    if (outer.isLocal && !hasOwner && !isMember) stored.isLocal = true;
    // A constructor has its class's name, and must not hide it.
    const isVisible = isMember ? implicitSelf && symbol.name !== parent?.symbol.name : !declared.label;
    if (isVisible && !hasOwner && symbol.kind !== "impl" && !reopened?.includes(symbol.kind))
      this.bindName(symbol.name, this.symbol(placed), undefined, outer);
    if (declared.isUnscoped && !outer.isLocal) {
      let around = parent;
      while (around && !/^(module|class)$/.test(around.symbol.kind)) around = around.parent;
      stored.unscopedName = joined(around?.symbol.fullName, symbol.name);
    }
    if (VALUES.has(symbol.kind)) return;

    const owner = hasOwner ? this.path(ownerNames.map(plainName)) : undefined;
    if (owner) this.#linksOf(placed).owner = owner;
    const isCallable = CALLABLE.has(symbol.kind);
    this.#scope = { node, outer, holder: placed, isLocal: isCallable };
    const type = isCallable
      ? isMember
        ? parent
        : undefined
      : symbol.kind === "module" && !implicitSelf
        ? undefined
        : placed;
    const instance = isCallable && owner ? owner : type && this.symbol(type);
    if (instance && !declared.keepsSelf)
      this.#scope.bindings = new Map(self.map((name) => [name, [{ value: { kind: "instance", of: instance } }]]));
  }
}
