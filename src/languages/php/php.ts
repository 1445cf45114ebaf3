import { bundledGrammar, each, type Language, type Rule, statedVisibility } from "../language.ts";
import {
  bases,
  binder,
  builtin,
  invocation,
  member,
  optional,
  returned,
  returning,
  through,
  variable,
  without,
} from "../shared/rules.ts";
import type { SyntaxNode } from "../shared/syntax-tree.ts";
import { fullName, include, use } from "./names.ts";

const NAMES_A_CLASS =
  /^(named_type|base_clause|class_interface_clause|use_declaration|attribute|object_creation_expression|binary_expression|scoped_|class_constant_)/;

const name: Rule = (node, reader) => {
  const { parent } = node;
  const isOperand = parent?.type === "binary_expression" && !/instanceof\s+$/.test(parent.textBefore(node).slice(-20));
  const isClass = !isOperand && NAMES_A_CLASS.test(parent?.type ?? "");
  return fullName(node, reader, node.field === "function" ? "function" : isClass ? "class" : "const");
};

function methodCall(object: string): Rule {
  return (node, reader) => {
    reader.visit(node.child("arguments"));
    return reader.call(member(object, "name")(node, reader) ?? undefined);
  };
}

const bindVariable = binder(
  ["variable_name"],
  [],
  ["member_access_expression", "subscript_expression", "scoped_property_access_expression"],
);
const parameter = variable("name", "type", "", bindVariable);
const elements = (node: SyntaxNode): SyntaxNode[] => node.children.filter(({ type }) => type.endsWith("_element"));

export const php: Language = {
  name: "PHP",
  files: [".php"],
  grammar: bundledGrammar("php"),
  declarations: {
    ...each("class_declaration trait_declaration", "class"),
    function_definition: "function",
    method_declaration: "method",
    interface_declaration: "interface",
    enum_declaration: "enum",
    enum_case: "constant",
    namespace_definition: "module",
    const_declaration: (node) => elements(node).map(({ first }) => ({ kind: "constant", name: first })),
    property_declaration: (node) => elements(node).map(({ first }) => ({ kind: "property", name: first?.first })),
  },
  attributes: ["attribute_list"],
  visibility: ({ modifiers }) => statedVisibility(modifiers) ?? "public",
  rules: {
    ...each("name qualified_name relative_name relative_scope", name),
    ...each("require_expression require_once_expression include_expression include_once_expression", include),
    ...each("member_access_expression nullsafe_member_access_expression", member("object", "name")),
    ...each("member_call_expression nullsafe_member_call_expression", methodCall("object")),
    ...each("function_definition method_declaration anonymous_function arrow_function", returning("return_type")),
    ...each("simple_parameter variadic_parameter catch_clause", parameter),
    ...each("base_clause class_interface_clause use_declaration", bases),
    ...each("named_type optional_type parenthesized_expression", through()),
    ...each("argument enum_case", without("name")),
    ...each("string encapsed_string array_creation_expression", builtin),
    namespace_use_declaration: use,
    variable_name: (node, reader) => (node.text === "$this" ? reader.self() : reader.name(node.text, node, "variable")),
    scoped_call_expression: methodCall("scope"),
    function_call_expression: invocation,
    object_creation_expression: (node, reader) => reader.call(through()(node, reader) ?? undefined, "instance"),
    class_constant_access_expression: ({ first, last }, reader) =>
      last && reader.member(reader.visit(first), last.text, last),
    union_type: optional(/^(null|false)$/i),
    return_statement: returned,
    assignment_expression(node, reader) {
      const [left, value] = [node.child("left"), reader.visit(node.child("right"))];
      const field = left?.child("object")?.text === "$this" ? left.child("name") : undefined;
      if (field && value && reader.enclosingType) reader.alias(field.text, value, reader.enclosingType);
      bindVariable(left, value, reader, node);
      return value;
    },
    property_promotion_parameter(node, reader) {
      parameter(node, reader);
      const text = node.child("name")?.text ?? "";
      reader.alias(text.slice(1), reader.name(text, undefined, "variable"), reader.enclosingType);
    },
    property_declaration(node, reader) {
      const type = reader.typed(node.child("type"));
      for (const { first } of elements(node)) reader.bind(first?.first, type);
      reader.visitRest(node, node.child("type"));
    },
    namespace_definition(node, reader) {
      reader.space = node.child("body") ? undefined : reader.holder?.symbol.fullName;
      reader.visit(node.child("body"));
    },
  },
  scopes: ["anonymous_function", "arrow_function"],
  naming: { self: ["$this"], sharedNames: true, constructors: ["__construct"] },
  resolver: () => import("./resolve.ts"),
};
