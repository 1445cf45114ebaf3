import { bundledGrammar, type Declared, each, type Language, type Rule, statedVisibility } from "../language.ts";
import { EVERYTHING } from "../shared/facts.ts";
import type { Expression, Reader } from "../shared/reader.ts";
import {
  bases,
  bound,
  builtin,
  call,
  generic,
  ignored,
  returning,
  through,
  typeParameter,
  valueOfType,
  variable,
  without,
} from "../shared/rules.ts";
import { plainName } from "../shared/symbols.ts";
import type { SyntaxNode } from "../shared/syntax-tree.ts";

function fields(node: SyntaxNode): Declared[] {
  const kind = node.children.some(({ type, text }) => type === "modifier" && text === "const")
    ? "constant"
    : "property";
  const declarators = node
    .ofType("variable_declaration")
    ?.children.filter(({ type }) => type === "variable_declarator");
  return declarators?.map((declarator) => ({ kind, name: declarator.child("name") })) ?? [];
}

function memberOf(
  holder: Expression | undefined,
  node: SyntaxNode | undefined,
  reader: Reader,
): Expression | undefined {
  const name = node?.type === "generic_name" ? node.first : node;
  if (name !== node) reader.visit(node?.last);
  return name && reader.member(holder, name.text, name);
}

const access: Rule = (node, reader) => {
  const object = node.child("expression") ?? node.child("qualifier");
  // `this` and `base` are keywords, and so no nodes.
  const own: Expression = node.text.startsWith("base") ? { kind: "base", of: reader.self() } : reader.self();
  return memberOf(object ? reader.visit(object) : own, node.child("name"), reader);
};

const isType = ({ field, parent }: SyntaxNode): boolean =>
  field === "type" || field === "returns" || parent?.type === "type_argument_list";

export const csharp: Language = {
  name: "C#",
  files: [".cs"],
  grammar: bundledGrammar("c-sharp"),
  declarations: {
    ...each("class_declaration record_declaration", "class"),
    ...each("namespace_declaration file_scoped_namespace_declaration", "module"),
    ...each("method_declaration constructor_declaration", "method"),
    ...each("field_declaration event_field_declaration", fields),
    struct_declaration: "struct",
    interface_declaration: "interface",
    enum_declaration: "enum",
    enum_member_declaration: "constant",
    delegate_declaration: "type",
    local_function_statement: "function",
    property_declaration: "property",
  },
  attributes: ["attribute_list"],
  visibility({ node, modifiers, parent }) {
    if (node.type.includes("namespace")) return "public";
    return (
      statedVisibility(modifiers) ??
      (parent?.kind === "interface" || parent?.kind === "enum"
        ? "public"
        : !parent || parent.kind === "module"
          ? "internal"
          : "private")
    );
  },
  rules: {
    ...each("member_access_expression qualified_name", access),
    ...each("parenthesized_expression await_expression nullable_type postfix_unary_expression", through()),
    ...each(
      "parameter catch_declaration declaration_pattern declaration_expression property_declaration",
      variable("name"),
    ),
    ...each("argument enum_member_declaration tuple_element", without("name")),
    ...each("array_type predefined_type string_literal", builtin),
    ...each("goto_statement preproc_region preproc_pragma", ignored),
    identifier: (node, reader) => reader.name(node.text, node, isType(node) ? "type" : undefined),
    alias_qualified_name: (node, reader) => reader.visit(node.child("name")),
    conditional_access_expression(node, reader) {
      const binding = node.ofType("member_binding_expression");
      const object = reader.visit(node.first);
      reader.visitRest(node, node.first, binding);
      return memberOf(object, binding?.child("name"), reader);
    },
    generic_name: generic("Task ValueTask Nullable"),
    type_parameter: typeParameter(),
    implicit_parameter: bound,
    base_list: bases,
    cast_expression: valueOfType("type"),
    as_expression: valueOfType("right"),
    invocation_expression: call("function"),
    object_creation_expression: call("type", "instance"),
    method_declaration: returning("returns"),
    local_function_statement: returning("type"),
    foreach_statement: variable("left", "type", ""),
    assignment_expression: (node, reader) =>
      reader.visitRest(node, node.parent?.type === "initializer_expression" ? node.child("left") : undefined),
    attribute(node, reader) {
      const name = node.child("name");
      if (name)
        reader.path(
          plainName(name.text)
            .replace(/(Attribute)?$/, "Attribute")
            .split("."),
          name,
        );
      reader.visitRest(node, name);
    },
    variable_declaration(node, reader) {
      const typeNode = node.child("type");
      const type = reader.typed(typeNode);
      for (const declarator of node.parts.filter((part) => part !== typeNode)) {
        const [name, last] = [declarator.child("name"), declarator.last];
        const value = last === name ? undefined : reader.visit(last);
        reader.bind(name, type ?? value);
      }
    },
    file_scoped_namespace_declaration(node, reader) {
      reader.space = node.child("name")?.text;
    },
    using_directive(node, reader) {
      const [alias, keywords] = [node.child("name"), node.textBefore(node.first)];
      const source = plainName(node.last?.text.replace(/^global::/, "") ?? "");
      const form = [/\bglobal\b/.test(keywords) && "global", /\bstatic\b/.test(keywords) && "static"]
        .filter(Boolean)
        .join(" ");
      const imported = reader.import(node, source, { form: form || undefined, name: alias?.text });
      if (form.endsWith("static")) reader.alias(EVERYTHING, imported);
    },
  },
  scopes: "block lambda_expression for_statement foreach_statement catch_clause accessor_declaration".split(" "),
  naming: {
    self: ["this"],
    implicitSelf: true,
    sharedNames: true,
    splitTypes: true,
    reopened: ["module"],
    extension: "(this ",
  },
  resolver: () => import("./resolve.ts"),
};
