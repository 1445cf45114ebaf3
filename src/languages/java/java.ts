import { bundledGrammar, type Declared, each, type Language, type Rule, statedVisibility } from "../language.ts";
import { EVERYTHING } from "../shared/facts.ts";
import {
  bases,
  binder,
  builtin,
  call,
  generic,
  ignored,
  member,
  mention,
  navigation,
  parentClass,
  returning,
  self,
  through,
  typeName,
  typeParameter,
  valueOfType,
  variable,
  without,
} from "../shared/rules.ts";
import type { SyntaxNode } from "../shared/syntax-tree.ts";

function fields(node: SyntaxNode): Declared[] {
  const modifiers = node.ofType("modifiers")?.text ?? "";
  const isConstant =
    node.type === "constant_declaration" || (/\bstatic\b/.test(modifiers) && /\bfinal\b/.test(modifiers));
  return node
    .all("declarator")
    .map((declarator) => ({ kind: isConstant ? "constant" : "property", name: declarator.child("name") }));
}

const variables: Rule = (node, reader) => {
  const [typeNode, declarators] = [
    node.child("type"),
    node.children.filter(({ type }) => type === "variable_declarator"),
  ];
  const type = typeNode?.text === "var" ? undefined : reader.typed(typeNode);
  for (const declarator of declarators) {
    const value = reader.visit(declarator.child("value"));
    reader.bind(declarator.child("name"), type ?? value);
  }
  reader.visitRest(node, typeNode, ...declarators);
};

const dotted = (node: SyntaxNode | undefined): string => node?.text.replace(/\s/g, "") ?? "";
const bindNames = binder(["identifier"]);

export const java: Language = {
  name: "Java",
  files: [".java"],
  grammar: bundledGrammar("java"),
  declarations: {
    ...each("class_declaration record_declaration", "class"),
    ...each("interface_declaration annotation_type_declaration", "interface"),
    ...each("method_declaration constructor_declaration compact_constructor_declaration", "method"),
    ...each("field_declaration constant_declaration", fields),
    enum_declaration: "enum",
    enum_constant: "constant",
  },
  attributes: ["annotation", "marker_annotation"],
  visibility: ({ modifiers, parent }) =>
    statedVisibility(modifiers) ?? (parent?.kind === "interface" ? "public" : "internal"),
  rules: {
    ...each("field_declaration constant_declaration local_variable_declaration spread_parameter", variables),
    ...each("formal_parameter catch_formal_parameter resource", variable("name")),
    ...each("scoped_type_identifier scoped_identifier", navigation),
    superclass: bases,
    ...each("break_statement continue_statement module_declaration", ignored),
    ...each("string_literal array_type", builtin),
    annotation_type_element_declaration: without("name"),
    enum_constant(node, reader) {
      reader.bind(node.child("name"), reader.self());
      reader.visitRest(node);
    },
    identifier: mention,
    type_identifier: (node, reader) => (node.text === "var" ? undefined : typeName(node, reader)),
    this: self,
    super: parentClass,
    type_list: (node, reader) => (/interfaces$/.test(node.parent?.type ?? "") ? bases : without())(node, reader),
    generic_type: generic(""),
    type_parameter: typeParameter(),
    parenthesized_expression: through(),
    cast_expression: valueOfType("type"),
    field_access: member("object", "field"),
    element_value_pair: without("key"),
    object_creation_expression: call("type", "instance"),
    method_declaration: returning("type"),
    enhanced_for_statement: variable("name", "type", ""),
    instanceof_expression: variable("name", "right", ""),
    type_pattern: ({ first, last }, reader) => reader.bind(last, reader.typed(first)),
    labeled_statement: (node, reader) => reader.visitRest(node, node.first),
    method_invocation(node, reader) {
      const [object, name] = [node.child("object"), node.child("name")];
      const callee =
        name && (object ? reader.member(reader.visit(object), name.text, name) : reader.name(name.text, name));
      reader.visitRest(node, object, name);
      return reader.call(callee);
    },
    method_reference(node, reader) {
      reader.call((node.parts.length > 1 ? navigation : through())(node, reader) ?? undefined);
    },
    lambda_expression(node, reader) {
      const parameters = node.child("parameters");
      if (parameters?.type === "formal_parameters") reader.visit(parameters);
      else bindNames(parameters, undefined, reader, parameters ?? node);
      reader.visitRest(node, parameters);
    },
    package_declaration(node, reader) {
      reader.space = dotted(node.last);
      reader.visitRest(node, node.last);
    },
    import_declaration(node, reader) {
      const [path, isAll] = [node.first, node.ofType("asterisk") !== undefined];
      const name = path?.child("name") ?? path;
      const imported = reader.import(node, dotted(path), { form: isAll ? "all" : undefined }, isAll ? undefined : name);
      if (isAll) reader.alias(EVERYTHING, imported);
      else if (name) reader.bindName(name.text, imported);
    },
  },
  scopes:
    "block lambda_expression for_statement enhanced_for_statement catch_clause try_with_resources_statement".split(" "),
  naming: { self: ["this"], implicitSelf: true, callsSkipLocals: true, sharedNames: true },
  resolver: () => import("./resolve.ts"),
};
