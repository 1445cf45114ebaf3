import { bundledGrammar, each, type Language, type Rule } from "../language.ts";
import type { Expression } from "../shared/reader.ts";
import {
  type Binder,
  binder,
  builtin,
  call,
  field,
  generic,
  ignored,
  literal,
  member,
  mention,
  returning,
  self,
  through,
  typeAlias,
  typeName,
  typeParameter,
  variable,
  without,
} from "../shared/rules.ts";
import { plainName } from "../shared/symbols.ts";
import { withoutItemMacros } from "./item-macros.ts";
import { module, scoped, use } from "./paths.ts";
import { attribute, formatString } from "./strings.ts";
import { tokens } from "./tokens.ts";

const bindNames = binder(["identifier", "shorthand_field_identifier"], ["type", "condition"], ["scoped_identifier"]);

/** `Some(x)` and `Ok(x)` pass the value on, as `Option<T>` passes on its type. */
const bindPattern: Binder = (pattern, value, reader, statement) => {
  const isWrapped = pattern?.type === "tuple_struct_pattern" && /^(Some|Ok)$/.test(pattern.first?.text ?? "");
  bindNames(isWrapped ? pattern.last : pattern, value, reader, statement);
};

const invocation = call("function");
const PASSES_ON = /^(unwrap|expect|clone|as_ref|as_mut|borrow|borrow_mut)$/;

const passedOn: Rule = (node, reader): Expression | undefined => {
  const result = invocation(node, reader) ?? undefined;
  return result?.of?.kind === "member" && PASSES_ON.test(result.of.name ?? "") ? result.of.of : result;
};

/** A field of a struct's literal. */
const namedField: Rule = (node, reader) => {
  const name = node.child("field") ?? node.last;
  const type = node.parent?.parent?.child("name");
  if (name) reader.member(type && reader.path(plainName(type.text).split(".")), name.text, name);
  reader.visitRest(node);
};

export const rust: Language = {
  name: "Rust",
  files: [".rs"],
  grammar: bundledGrammar("rust"),
  prepare: withoutItemMacros,
  declarations: {
    ...each("function_item function_signature_item", "function"),
    ...each("struct_item union_item", "struct"),
    ...each("type_item associated_type", "type"),
    field_declaration: "property",
    enum_item: "enum",
    enum_variant: "constant",
    trait_item: "interface",
    impl_item: (node) => ({ kind: "impl", name: node.child("type") }),
    mod_item: "module",
    const_item: "constant",
    static_item: "variable",
    macro_definition: "macro",
  },
  attributes: ["attribute_item"],
  passesOn: (_fileName, { first }) => first?.type === "visibility_modifier",
  visibility({ node, modifiers, parent }) {
    // A trait's items, and their implementations, are as visible as the trait.
    if (node.type === "impl_item" || node.parent?.parent?.child("trait")) return "public";
    if (parent?.kind === "interface" || parent?.kind === "enum" || parent?.kind === "constant")
      return parent.visibility;
    return modifiers.startsWith("pub(") ? "internal" : modifiers.startsWith("pub") ? "public" : "private";
  },
  rules: {
    ...each("inner_attribute_item lifetime label visibility_modifier token_tree_pattern", ignored),
    ...each("scoped_identifier scoped_type_identifier", scoped),
    ...each("try_expression await_expression parenthesized_expression unary_expression", through()),
    ...each("generic_function bracketed_type bounded_type", through()),
    ...each("abstract_type dynamic_type", through("trait")),
    ...each("reference_type pointer_type", through("type")),
    ...each("function_item function_signature_item", returning("return_type")),
    ...each("let_declaration let_condition parameter", variable("pattern", "type", "value", bindPattern)),
    ...each("for_expression match_arm", variable("pattern", "", "", bindPattern)),
    ...each("const_item static_item", variable("name")),
    ...each("array_type array_expression", builtin),
    ...each("string_literal raw_string_literal", formatString),
    ...each("field_initializer shorthand_field_initializer", namedField),
    attribute_item: attribute,
    ...each("token_tree token_repetition", tokens),
    identifier: mention,
    type_identifier: typeName,
    self,
    qualified_type: through("alias"),
    reference_expression: through("value"),
    generic_type: generic("Box Rc Arc Pin Option Result Ref RefMut Cow"),
    type_parameter: typeParameter("bounds"),
    trait_bounds(node, reader) {
      const traits = node.parts.map((part) => reader.visit(part));
      if (node.parent?.type === "trait_item") for (const trait of traits) reader.inherit(trait);
      return traits[0];
    },
    type_item: typeAlias("type"),
    field_declaration: field("name", "type"),
    enum_variant: without("name"),
    field_expression: member("value", "field"),
    call_expression: passedOn,
    struct_expression: call("name", "instance"),
    closure_parameters(node, reader) {
      for (const part of node.parts)
        part.type === "parameter" ? reader.visit(part) : bindPattern(part, undefined, reader, part);
    },
    impl_item(node, reader) {
      const [type, trait] = [node.child("type"), node.child("trait")];
      reader.link("owner", reader.visitName(type));
      if (trait) reader.inherit(reader.visit(trait));
      reader.visitRest(node, type, trait);
    },
    macro_invocation(node, reader) {
      const source = node.first?.text === "include" ? literal(node.last?.first) : undefined;
      return source ? reader.import(node, source, { form: "file" }) : call("macro")(node, reader);
    },
    extern_crate_declaration(node, reader) {
      const [source, name] = [node.child("name")?.text ?? "", node.last?.text ?? ""];
      reader.bindName(name, reader.import(node, source, { form: "crate", name }));
    },
    mod_item: module,
    use_declaration: use,
  },
  scopes: "block closure_expression match_arm if_expression while_expression for_expression".split(" "),
  naming: { self: ["self", "Self"], splitTypes: true },
  resolver: () => import("./resolve.ts"),
  server: () => import("./server.ts"),
};
