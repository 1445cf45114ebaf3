import { classField, DECLARATIONS } from "../javascript/declarations.ts";
import { javascript } from "../javascript/javascript.ts";
import { bindPattern, functionRule, RULES } from "../javascript/rules.ts";
import { bundledGrammar, each, type Language, type Rule } from "../language.ts";
import { BUILTIN } from "../shared/reader.ts";
import {
  bases,
  builtin,
  generic,
  member,
  optional,
  self,
  through,
  typeAlias,
  typeName,
  typeParameter,
  variable,
} from "../shared/rules.ts";
import type { SyntaxNode } from "../shared/syntax-tree.ts";

const parameter: Rule = (node, reader) => {
  if (node.first?.type === "this") return reader.bindName("this", reader.typed(node.child("type")), node.start);
  variable("pattern", "type", "value", bindPattern)(node, reader);
  const name = node.child("pattern");
  const isField = name && /\b(public|protected|private|readonly)\s/.test(node.textBefore(name));
  if (isField && reader.enclosingType) reader.alias(name.text, reader.name(name.text), reader.enclosingType);
  if (isField) reader.field(name, node);
};

/** What declares the type that a member is in. */
function holderOf({ parent }: SyntaxNode): SyntaxNode | undefined {
  let holder = parent?.parent;
  while (holder?.type === "intersection_type") holder = holder.parent;
  return holder;
}

const wrapped = generic("Promise PromiseLike Awaited Readonly Partial Required NonNullable Pick Omit InstanceType");
const COMPUTED_TYPES = /^(ReturnType|Record|Extract|Exclude)$/;

export const typescript: Language = {
  ...javascript,
  name: "TypeScript",
  files: [".ts", ".mts", ".cts"],
  grammar: bundledGrammar("typescript"),
  declarations: {
    ...DECLARATIONS,
    ...each("internal_module module", "module"),
    function_signature: "function",
    abstract_class_declaration: "class",
    interface_declaration: "interface",
    type_alias_declaration: "type",
    enum_declaration: "enum",
    enum_assignment: "constant",
    property_identifier: (name) => (name.parent?.type === "enum_body" ? { kind: "constant", name } : undefined),
    property_signature: (node) =>
      /^(interface|type_alias)_declaration$/.test(holderOf(node)?.type ?? "")
        ? { kind: "property", name: node.child("name") }
        : undefined,
    abstract_method_signature: "method",
    method_signature: (node) =>
      node.parent?.type.endsWith("_body") || node.parent?.parent?.type === "type_alias_declaration"
        ? { kind: "method", name: node.child("name") }
        : undefined,
    public_field_definition: classField("name"),
  },
  declaresGlobals: (text) =>
    /^\s*declare (global|module)\b/m.test(text) || (/\S/.test(text) && !/^(import|export)\b/m.test(text)),
  scopes: [
    ...javascript.scopes,
    ..."function_type constructor_type method_signature call_signature construct_signature".split(" "),
  ],
  rules: {
    ...RULES,
    ...each("function_signature method_signature abstract_method_signature", functionRule),
    ...each("required_parameter optional_parameter", parameter),
    ...each("non_null_expression satisfies_expression instantiation_expression", through()),
    ...each("type_annotation parenthesized_type constraint type_query extends_clause", through()),
    ...each("array_type tuple_type readonly_type", builtin),
    ...each("implements_clause extends_type_clause", bases),
    type_identifier: typeName,
    this_type: self,
    predefined_type: ({ text }) => (/^(string|number|boolean)$/.test(text) ? BUILTIN : undefined),
    nested_type_identifier: member("module", "name"),
    nested_identifier: member("object", "property"),
    generic_type(node, reader) {
      const type = wrapped(node, reader);
      return COMPUTED_TYPES.test(node.first?.text ?? "") ? undefined : type;
    },
    intersection_type(node, reader) {
      const types = node.parts.map((part) => reader.visit(part));
      let whole = node;
      while (whole.parent?.type === node.type) whole = whole.parent;
      if (reader.holder && reader.holder.node === whole.parent) for (const type of types) reader.inherit(type);
      else return types.findLast(Boolean);
    },
    union_type: optional(/^(null|undefined|void)$/),
    type_parameter: typeParameter("constraint"),
    type_alias_declaration: typeAlias("value"),
    as_expression(node, reader) {
      const [value, type] = node.parts;
      const given = reader.visit(value);
      return type ? reader.typed(type) : given;
    },
    public_field_definition: variable("name", "type", "value", bindPattern),
    property_signature(node, reader) {
      const [name, value] = [node.child("name"), reader.typed(node.child("type"))];
      if (reader.symbolNamedBy(name)) reader.bind(name, value);
      else if (name && value && reader.holder && reader.holder.node === holderOf(node))
        reader.alias(name.text, value, reader.holder);
    },
    import_alias: ({ first, last }, reader) => reader.bindName(first?.text ?? "", reader.visit(last)),
  },
};

export const tsx: Language = { ...typescript, files: [".tsx"], grammar: bundledGrammar("tsx") };
