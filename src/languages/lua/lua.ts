import { type Declared, each, type Language, type Rule } from "../language.ts";
import { MODULE_VALUE } from "../shared/facts.ts";
import type { Expression, Reader } from "../shared/reader.ts";
import { builtin, call, ignored, literal, member, mention, returning, through, variable } from "../shared/rules.ts";
import { plainName } from "../shared/symbols.ts";
import type { SyntaxNode } from "../shared/syntax-tree.ts";

function asFunction(name: SyntaxNode | undefined, value: SyntaxNode | undefined): Declared | undefined {
  if (value?.type !== "function_definition") return undefined;
  return {
    kind: "function",
    name,
    body: value.child("body") ?? { start: value.child("parameters")?.end ?? value.end },
  };
}

/** `require "x"`, `pcall(require, "x")` and `dofile "x"`. */
function loadedBy(node: SyntaxNode, reader: Reader): Expression | undefined {
  const [first, second] = node.child("arguments")?.parts ?? [];
  const isGuarded = node.first?.text === "pcall";
  const [loader, source] = isGuarded ? [first?.text, literal(second)] : [node.first?.text, literal(first)];
  if (source === undefined || !/^(require|dofile|loadfile)$/.test(loader ?? "")) return undefined;
  return reader.import(node, source, { form: loader === "require" ? undefined : "file" });
}

const assignment: Rule = (node, reader) => {
  const list = node.ofType("expression_list");
  const values = (list?.all("value") ?? []).map((value) => reader.visit(value));
  if (list?.first?.first?.text === "pcall") values.unshift(undefined);
  for (const [index, name] of (node.first?.all("name") ?? []).entries()) {
    if (reader.symbolNamedBy(name) || node.parent?.type === "variable_declaration")
      reader.bind(name, values[index], node);
    else reader.visit(name);
  }
};

const isModuleValue = (list: SyntaxNode | undefined): boolean =>
  list?.parent?.type === "return_statement" && list.parent.parent?.type === "chunk";

/** The fields of a table become members of what receives it. */
const table: Rule = (node, reader) => {
  const isModule = isModuleValue(node.parent);
  const holder = reader.symbolNamedBy(node.parent?.previous?.first);
  for (const field of node.children) {
    const [name, value] = [field.child("name"), reader.visit(field)];
    const own = reader.symbolNamedBy(name);
    if (name && (isModule || (holder && !own)))
      reader.alias(plainName(name.text), own ? reader.symbol(own) : value, holder);
  }
  return isModule ? { kind: "file" } : undefined;
};

export const lua: Language = {
  name: "Lua",
  files: [".lua"],
  grammar: "@tree-sitter-grammars/tree-sitter-lua/tree-sitter-lua.wasm",
  declarations: {
    function_declaration: "function",
    field: (node) =>
      node.first?.type === "identifier" ? asFunction(node.child("name"), node.child("value")) : undefined,
    assignment_statement({ first, last, parent }) {
      const [name, value] = [first?.first, last?.first];
      const isTop = (parent?.type === "variable_declaration" ? parent.parent : parent)?.type === "chunk";
      const isImport =
        parent?.type === "variable_declaration" &&
        /^(require\b|pcall\(\s*require\b)/.test(value?.text.slice(0, 20) ?? "");
      return asFunction(name, value) ?? (isTop && !isImport ? { kind: "variable", name } : undefined);
    },
  },
  wrappers: ["variable_declaration"],
  visibility: ({ modifiers }) => (modifiers.startsWith("local") ? "private" : "public"),
  rules: {
    ...each("function_declaration function_definition", returning("")),
    ...each("attribute goto_statement label_statement", ignored),
    ...each("variable_list for_numeric_clause", variable("name")),
    identifier: mention,
    string: builtin,
    parenthesized_expression: through(),
    dot_index_expression: member("table", "field"),
    method_index_expression: member("table", "method"),
    assignment_statement: assignment,
    table_constructor: table,
    field(node, reader) {
      if (node.text[0] === "[") reader.visit(node.child("name"));
      return reader.visit(node.child("value"));
    },
    parameters(node, reader) {
      for (const name of node.all("name")) if (name.text !== "self") reader.bind(name);
    },
    function_call(node, reader) {
      if (node.first?.text !== "setmetatable") return loadedBy(node, reader) ?? call("name")(node, reader);
      const [object, meta] = (node.child("arguments")?.parts ?? []).map((part) => reader.visit(part));
      return meta ? { kind: "instance", of: meta } : object;
    },
    return_statement({ first }, reader) {
      const [value] = (first?.parts ?? []).map((part) => reader.visit(part));
      if (isModuleValue(first)) reader.alias(MODULE_VALUE, value);
      else reader.returns(value);
    },
  },
  scopes: ["block", "function_definition", "for_statement"],
  naming: { self: ["self"], explicitExports: true, modulesAreValues: true, splitTypes: true },
  resolver: () => import("./resolve.ts"),
  mover: () => import("../shared/path-imports.ts"),
};
