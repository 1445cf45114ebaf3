import { bundledGrammar, each, type Language, type Rule } from "../language.ts";
import {
  builtin,
  call,
  field,
  generic,
  literal,
  member,
  mention,
  returning,
  through,
  typeName,
  valueOfType,
  variable,
} from "../shared/rules.ts";
import { plainName } from "../shared/symbols.ts";
import type { SyntaxNode } from "../shared/syntax-tree.ts";

/** With one value for several names, as from a call, only the first name's type is known. */
function variables(namesOf: (node: SyntaxNode) => SyntaxNode[], valueField: string): Rule {
  return (node, reader) => {
    const type = reader.typed(node.child("type"));
    const list = node.child(valueField);
    const values = (list?.parts ?? []).map((value) => reader.visit(value));
    for (const [index, name] of namesOf(node).entries()) reader.bind(name, type ?? values[index], node);
  };
}

const namesIn = (node: SyntaxNode): SyntaxNode[] => node.children.filter(({ type }) => type === "identifier");

/** Names whose values are not known, in `field`. */
function unknowns(field: string): Rule {
  return (node, reader) => {
    const list = node.child(field);
    for (const name of list?.parts ?? []) reader.bind(name, undefined, node.child("right") ?? node.child("value"));
    reader.visitRest(node, list);
  };
}

export const go: Language = {
  name: "Go",
  files: [".go"],
  grammar: bundledGrammar("go"),
  declarations: {
    function_declaration: "function",
    method_declaration: (node) => ({
      kind: "method",
      name: node.child("name"),
      owner: node.child("receiver")?.first?.child("type"),
    }),
    method_elem: "method",
    type_alias: "type",
    type_spec(node) {
      const [name, type] = [node.child("name"), node.child("type")];
      if (type?.type === "struct_type") return { kind: "struct", name, body: type.first };
      return type?.type === "interface_type"
        ? { kind: "interface", name, body: { start: type.start + "interface".length } }
        : { kind: "type", name };
    },
    field_declaration: (node) => node.all("name").map((name) => ({ kind: "property", name })),
    const_spec: (node) => namesIn(node).map((name) => ({ kind: "constant", name })),
    var_spec: (node) => namesIn(node).map((name) => ({ kind: "variable", name })),
  },
  wrappers: ["type_declaration", "const_declaration", "var_declaration"],
  visibility: ({ name }) => (/^\p{Lu}/u.test(name) ? "public" : "internal"),
  rules: {
    ...each("identifier package_identifier", mention),
    ...each("pointer_type parenthesized_expression parenthesized_type unary_expression literal_element", through()),
    ...each("slice_type array_type map_type channel_type", builtin),
    ...each("function_declaration method_declaration method_elem func_literal", returning("result")),
    ...each("parameter_declaration variadic_parameter_declaration type_parameter_declaration", variable("name")),
    ...each("const_spec var_spec", variables(namesIn, "value")),
    ...each("composite_literal type_assertion_expression type_conversion_expression", valueOfType("type")),
    ...each("range_clause receive_statement", unknowns("left")),
    type_switch_statement: unknowns("alias"),
    short_var_declaration: variables((node) => node.child("left")?.parts ?? [], "right"),
    type_identifier: typeName,
    generic_type: generic(""),
    selector_expression: member("operand", "field"),
    qualified_type: member("package", "name"),
    call_expression: call("function"),
    parameter_list(node, reader) {
      reader.visitRest(node);
      return node.field === "result" ? reader.visit(node.first?.child("type")) : undefined;
    },
    keyed_element(node, reader) {
      const key = node.first?.first?.type === "identifier" ? node.first : undefined;
      const type = node.parent?.parent?.child("type");
      if (key && !/^(map|slice|array)_type$/.test(type?.type ?? ""))
        reader.member(type && reader.path(plainName(type.text).split(".")), key.text, key);
      else reader.visit(key);
      reader.visitRest(node, key);
    },
    field_declaration(node, reader) {
      if (node.child("name")) return field("name", "type")(node, reader);
      const embedded = reader.visit(node.child("type"));
      if (reader.holder?.node !== node.parent?.parent?.parent) return;
      reader.inherit(embedded);
      if (embedded?.name) reader.alias(embedded.name, { kind: "instance", of: embedded }, reader.holder);
    },
    type_elem(node, reader) {
      const type = through()(node, reader) ?? undefined;
      if (node.parent?.type === "interface_type") reader.inherit(type);
      return type;
    },
    type_alias: (node, reader) => reader.link("value", reader.visit(node.child("type"))),
    package_clause(node, reader) {
      reader.space = node.first?.text;
    },
    import_spec(node, reader) {
      const source = literal(node.child("path"));
      if (source) reader.import(node, source, { name: node.child("name")?.text });
    },
  },
  scopes: `block func_literal function_type if_statement for_statement expression_switch_statement type_switch_statement
    expression_case type_case communication_case default_case`.split(/\s+/),
  naming: { sharedNames: true, splitTypes: true, structural: true },
  resolver: () => import("./resolve.ts"),
  mover: () => import("./move.ts"),
  server: () => import("./server.ts"),
};
