import { type Declarations, type Declared, each } from "../language.ts";
import type { SymbolKind } from "../shared/facts.ts";
import type { SyntaxNode } from "../shared/syntax-tree.ts";

const FUNCTIONS = new Set(["arrow_function", "function_expression", "generator_function"]);
const CASTS = new Set(["as_expression", "satisfies_expression", "parenthesized_expression"]);

export function isExports(node: SyntaxNode | undefined): boolean {
  return node !== undefined && node.end - node.start < 15 && /^(module\.)?exports$/.test(node.text);
}

/** What takes an expression's value, past any casts. */
export function receiverOf({ parent }: SyntaxNode): SyntaxNode | undefined {
  return parent && CASTS.has(parent.type) ? receiverOf(parent) : parent;
}

function uncast(node: SyntaxNode | undefined): SyntaxNode | undefined {
  return node && CASTS.has(node.type) ? uncast(node.first) : node;
}

/** A function or class that is given a name from outside. */
function named(name: SyntaxNode | undefined, given: SyntaxNode | undefined, kind: SymbolKind): Declared | undefined {
  const value = uncast(given);
  if (!value || !(FUNCTIONS.has(value.type) || value.type === "class")) return undefined;
  return {
    kind: value.type === "class" ? "class" : kind,
    name,
    body: value.child("body"),
    keepsSelf: value.type === "arrow_function",
  };
}

/** Not one that is only passed along, whose methods would crowd an outline. */
function isKeptObject(object: SyntaxNode | undefined): boolean {
  const receiver = object && receiverOf(object);
  if (receiver?.type === "assignment_expression") return isExports(receiver.child("left"));
  // Vue's options.
  if (receiver?.type === "pair") return /^(methods|computed)$/.test(receiver.first?.text ?? "");
  return ["variable_declarator", "export_statement", "return_statement"].includes(receiver?.type ?? "");
}

function isRequired(value: SyntaxNode | undefined): boolean {
  return value?.type === "member_expression" ? isRequired(value.first) : value?.child("function")?.text === "require";
}

export function classField(nameField: string): Declarations[string] {
  return (node) =>
    named(node.child(nameField), node.child("value"), "method") ?? { kind: "property", name: node.child(nameField) };
}

export const DECLARATIONS: Declarations = {
  ...each("function_declaration generator_function_declaration", "function"),
  class_declaration: "class",
  field_definition: classField("property"),
  method_definition: (node) =>
    node.parent?.type === "class_body" || isKeptObject(node.parent)
      ? { kind: "method", name: node.child("name") }
      : undefined,
  pair: (node) => (isKeptObject(node.parent) ? named(node.child("key"), node.child("value"), "method") : undefined),
  export_statement(node) {
    const declared = named(undefined, node.child("value"), "function");
    return declared && { ...declared, label: "default" };
  },
  variable_declarator(node) {
    const [name, value] = [node.child("name"), node.child("value")];
    if (name?.type !== "identifier" || isRequired(value)) return undefined;
    const isConstant = node.source.text.startsWith("const", node.parent?.start);
    return named(name, value, "function") ?? { kind: isConstant ? "constant" : "variable", name };
  },
  expression_statement({ first }) {
    const left = first?.type === "assignment_expression" ? first.child("left") : undefined;
    if (left?.type !== "member_expression") return undefined;
    const [owner, value] = [left.child("object"), first?.child("right")];
    if (isExports(left)) return named(value?.child("name"), value, "function");
    const declared = named(left.child("property"), value, "function");
    // Not another name for something, nor a compiler's `void 0`.
    const isOwnValue =
      !/^(identifier|undefined|(member|assignment|unary)_expression)$/.test(value?.type ?? "") && !isRequired(value);
    if (!declared && isExports(owner) && isOwnValue) return { kind: "constant", name: left.child("property") };
    return declared && { ...declared, owner: isExports(owner) || owner?.type === "this" ? undefined : owner };
  },
};

const exported = new WeakMap<SyntaxNode, Set<string>>();

function namesExportedBy({ type, first, children }: SyntaxNode): (SyntaxNode | undefined)[] {
  const left = first?.child("left");
  const isAssigned = left && (isExports(left) || isExports(left.child("object")));
  const value = type === "export_statement" ? children.length === 1 && first : isAssigned && first?.child("right");
  if (!value) return [];
  const isList = value.type === "export_clause" || value.type === "object";
  return isList ? value.children.map((item) => item.child("name") ?? item.child("value") ?? item) : [value];
}

/** The names that the file around `node` exports apart from their declarations. */
export function exportedNames(node: SyntaxNode): ReadonlySet<string> {
  if (node.parent) return exportedNames(node.parent);
  const found = (): SyntaxNode[] => node.children.flatMap(namesExportedBy).filter((name) => name !== undefined);
  const names =
    exported.get(node) ?? new Set(found().flatMap(({ type, text }) => (type.endsWith("identifier") ? text : [])));
  exported.set(node, names);
  return names;
}
