import { type Declared, each, type Language, type Rule } from "../language.ts";
import type { SymbolKind } from "../shared/facts.ts";
import type { Expression, Reader } from "../shared/reader.ts";
import { call, ignored, member, mention, through, typeName, valueOfType } from "../shared/rules.ts";
import type { SyntaxNode } from "../shared/syntax-tree.ts";
import { withoutMacros } from "./macros.ts";

function innerOf(declarator: SyntaxNode): SyntaxNode | undefined {
  if (!declarator.type.endsWith("_declarator")) return undefined;
  return (
    declarator.child("declarator") ?? declarator.children.find(({ type }) => /declarator|identifier|name/.test(type))
  );
}

/** A name sits inside any number of pointers, arrays and parameter lists. The innermost says what it is. */
function unwrapped(declarator: SyntaxNode): { name: SyntaxNode; isFunction: boolean } {
  let [name, isFunction] = [declarator, false];
  for (let inner = innerOf(name); inner; name = inner, inner = innerOf(name))
    if (name.type !== "parenthesized_declarator") isFunction = name.type === "function_declarator";
  return { name, isFunction };
}

function declaring(kind: SymbolKind): (node: SyntaxNode) => Declared[] {
  return (node) =>
    node.all("declarator").flatMap((declarator) => {
      const { name, isFunction } = unwrapped(declarator);
      // In a body, `T x(y)` makes a variable far more often than it declares a function.
      if (kind === "variable" && node.parent?.type === "compound_statement") return [];
      // GoogleTest makes a method of a class that inherits from the fixture.
      const [fixture, test] = /^(TYPED_)?TEST(_[FP])?$/.test(name.text)
        ? (declarator.child("parameters")?.parts ?? [])
        : [];
      if (test?.first) return { kind: "method", name: test.first, owner: fixture };
      return { kind: isFunction && kind !== "type" ? "function" : kind, name };
    });
}

export function withBody(kind: SymbolKind): (node: SyntaxNode) => Declared | undefined {
  return (node) => node.child("body") && { kind, name: node.child("name") };
}

/** Visits all of a declarator but its name, and returns its initial value. */
function visitAround(declarator: SyntaxNode | undefined, reader: Reader): Expression | undefined {
  const inner = declarator && innerOf(declarator);
  if (!declarator || !inner) return undefined;
  const value = declarator.child("value");
  reader.visitRest(declarator, inner, value);
  visitAround(inner, reader);
  return reader.visit(value);
}

/** `T x(y)` and `T x{y}` call a constructor. */
function constructs(declarator: SyntaxNode): boolean {
  const value = declarator.child("value");
  if (value) return !declarator.textBefore(value).includes("=");
  return declarator.type === "function_declarator" && declarator.parent?.parent?.type === "compound_statement";
}

export const declaration: Rule = (node, reader) => {
  const [typeNode, declarators] = [node.child("type"), node.all("declarator")];
  const type = declarators.some(constructs) ? reader.call(reader.visit(typeNode), "instance") : reader.typed(typeNode);
  for (const declarator of declarators) {
    const { name } = unwrapped(declarator);
    const value = visitAround(declarator, reader);
    const placed = reader.symbolNamedBy(name);
    if (placed && placed === reader.holder) reader.link("value", type);
    else if (placed || node.type !== "field_declaration") reader.bind(name, type ?? value, declarator);
    else if (reader.holder) reader.alias(name.text, type, reader.holder);
  }
  reader.visitRest(node, typeNode, ...declarators);
};

export const tagged: Rule = (node, reader) => {
  if (!node.child("body")) return reader.visit(node.child("name"));
  reader.visitRest(node);
  return reader.holder?.node === node ? reader.symbol(reader.holder) : undefined;
};

export const c: Language = {
  name: "C",
  files: [".c"],
  grammar: "tree-sitter-c/tree-sitter-c.wasm",
  prepare: withoutMacros,
  declarations: {
    function_definition: declaring("function"),
    declaration: declaring("variable"),
    type_definition: declaring("type"),
    ...each("struct_specifier union_specifier", withBody("struct")),
    field_declaration: declaring("property"),
    enum_specifier: withBody("enum"),
    enumerator: (node) => ({
      kind: "constant",
      name: node.child("name"),
      isUnscoped: !/^enum\s+(class|struct)\b/.test(node.parent?.parent?.textBefore(node.parent) ?? ""),
    }),
    preproc_function_def: (node) => ({
      kind: "macro",
      name: node.child("name"),
      body: node.child("value") ?? { start: node.end },
    }),
    preproc_def: "constant",
  },
  attributes: ["attribute_declaration", "attribute_specifier"],
  visibility: ({ modifiers }) => (/\bstatic\b/.test(modifiers) && !/\binline\b/.test(modifiers) ? "private" : "public"),
  rules: {
    ...each("function_definition declaration field_declaration parameter_declaration type_definition", declaration),
    ...each("struct_specifier union_specifier enum_specifier", tagged),
    ...each("parenthesized_expression pointer_expression subscript_expression", through()),
    ...each("cast_expression compound_literal_expression", valueOfType("type")),
    ...each("preproc_params string_literal", ignored),
    identifier: mention,
    type_identifier: typeName,
    type_descriptor: through("type"),
    field_expression: member("argument", "field"),
    call_expression: call("function"),
    preproc_include(node, reader) {
      const text = node.child("path")?.text.trim() ?? "";
      if (/^["<]/.test(text)) reader.import(node, text.slice(1, -1), { form: text[0] === "<" ? "angles" : undefined });
    },
  },
  scopes: ["compound_statement", "for_statement", "field_declaration"],
  naming: { linked: true },
  resolver: () => import("./resolve.ts"),
  mover: () => import("../shared/path-imports.ts"),
  server: () => import("./server.ts"),
};
