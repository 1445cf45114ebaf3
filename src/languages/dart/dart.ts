import type { Declared, Language, Rule } from "../language.ts";
import { blank, each, extraGrammar } from "../language.ts";
import { EVERYTHING } from "../shared/facts.ts";
import type { Expression, Reader } from "../shared/reader.ts";
import type { PlainNode } from "../shared/regroup.ts";
import { grouped, regrouped } from "../shared/regroup.ts";
import {
  bases,
  builtin,
  ignored,
  invocation,
  mention,
  navigation,
  parentClass,
  self,
  through,
  typeName,
  typeParameter,
} from "../shared/rules.ts";
import type { SyntaxNode } from "../shared/syntax-tree.ts";

const SIGNATURE = /^(function|getter|setter|operator|((redirecting_)?factory_|constant_)?constructor)_signature$/;
const VARIABLES = /^(static_final_declaration|initialized_identifier)_list$/;
const BEFORE_VARIABLES = /_builtin$|^(type_identifier|type_arguments|nullable_type|inferred_type|\w+_type)$/;

/** The grammar leaves a signature beside its body, and the parts of `a.b()` beside each other. */
function joinedParts({ type, children }: PlainNode): PlainNode[] {
  const parts: PlainNode[] = [];
  for (const child of children) {
    const inner = child.type === "selector" ? (child.children[0] ?? child) : child;
    const last = parts.at(-1);
    const name = /assignable_selector$/.test(inner.type) ? inner.children[0] : undefined;
    if (type === "program" && VARIABLES.test(child.type)) {
      const [first = child, ...rest] = [
        ...parts.splice(parts.findLastIndex((part) => !BEFORE_VARIABLES.test(part.type)) + 1),
        child,
      ];
      parts.push(grouped("declaration", first, ...rest));
    } else if (!last || /^(member|call|suffixed|function_definition)$/.test(type)) parts.push(child);
    else if (child.type === "function_body" && last.type.endsWith("_signature"))
      parts.splice(-1, 1, grouped("function_definition", last, { ...child, field: "body" }));
    else if (name?.type === "identifier") parts.splice(-1, 1, grouped("member", last, name));
    else if (inner.type === "argument_part") parts.splice(-1, 1, grouped("call", last, inner));
    else if (child.type === "selector") parts.splice(-1, 1, grouped("suffixed", last, child));
    else parts.push(child);
  }
  return parts;
}

function signatureOf({ children }: SyntaxNode): SyntaxNode | undefined {
  const holder = children.find(({ type }) => type === "method_signature")?.children ?? children;
  return holder.find(({ type }) => SIGNATURE.test(type));
}

const namesIn = (node: SyntaxNode): SyntaxNode[] => node.children.filter(({ type }) => type === "identifier");
const declaratorsOf = (node: SyntaxNode): SyntaxNode[] =>
  node.children.find(({ type }) => VARIABLES.test(type))?.parts ?? [];

function declared(node: SyntaxNode): Declared[] {
  const signature = signatureOf(node);
  if (signature?.type === "operator_signature")
    return [{ kind: "method", name: undefined, label: /operator[^(]*/.exec(signature.text)?.[0].replace(/\s/g, "") }];
  if (signature) return [{ kind: "function", name: namesIn(signature).slice(0, 2).at(-1) }];
  const kind = node.ofType("const_builtin") ? "constant" : node.parent?.type === "program" ? "variable" : "property";
  return declaratorsOf(node).map(({ first }) => ({ kind, name: first }));
}

/** The type that a node starts with, and the children that make it up. */
function leadingType(node: SyntaxNode, reader: Reader): { type?: Expression; done: SyntaxNode[] } {
  const done = node.children.filter(({ type }) => type === "type_identifier");
  const type = reader.path(
    done.map(({ text }) => text),
    done.at(-1),
  );
  return { type: type && { kind: "instance", of: type }, done };
}

const variable: Rule = (node, reader) => {
  const { type, done } = leadingType(node, reader);
  const [name, value] = [node.child("name"), node.child("value")];
  const given = reader.visit(value);
  reader.bind(name, type ?? (node.type === "for_loop_parts" ? undefined : given));
  reader.visitRest(node, name, value, ...done);
};

const signature: Rule = (node, reader) => {
  const { type, done } = leadingType(node, reader);
  if (node.type.includes("constructor")) reader.link("value", reader.self());
  else if (type) reader.link("value", type);
  reader.visitRest(node, ...done, ...namesIn(node));
};

const directive: Rule = (node, reader) => {
  const uri = node.ofType("configurable_uri")?.first ?? node.ofType("uri");
  if (!uri) return;
  const [imported, prefix] = [reader.import(uri, uri.text.slice(1, -1)), node.ofType("identifier")];
  if (prefix) reader.bindName(prefix.text, imported);
  else reader.alias(EVERYTHING, imported);
};

export const dart: Language = {
  name: "Dart",
  files: [".dart"],
  grammar: extraGrammar("dart"),
  // The grammar wants a library to have a name.
  prepare: (text) => text.replace(/^library;/m, blank),
  checksPrepared: true,
  reshape: (root, source) => regrouped(root, source, joinedParts),
  declarations: {
    ...each("class_definition extension_declaration", "class"),
    ...each("function_definition declaration", declared),
    mixin_declaration: (node) => ({ kind: "class", name: node.ofType("identifier"), body: node.ofType("class_body") }),
    enum_declaration: "enum",
    enum_constant: "constant",
    type_alias: (node) => ({ kind: "type", name: node.ofType("type_identifier") }),
  },
  attributes: ["annotation"],
  visibility: ({ name }) => (name.startsWith("_") ? "private" : "public"),
  passesOn: (_, { first }) => first?.type === "library_export",
  rules: {
    ...each("identifier identifier_dollar_escaped", mention),
    ...each("import_specification library_export part_directive part_of_directive", directive),
    ...each("initialized_variable_definition formal_parameter for_loop_parts", variable),
    ...each("function_signature getter_signature setter_signature constructor_signature", signature),
    ...each(
      "constant_constructor_signature factory_constructor_signature redirecting_factory_constructor_signature",
      signature,
    ),
    ...each("suffixed parenthesized_expression await_expression unary_expression assignable_expression", through()),
    ...each("string_literal list_literal set_or_map_literal", builtin),
    ...each("superclass interfaces mixins", bases),
    ...each<Rule>("new_expression const_object_expression", (node, reader) => {
      const names = node.children.filter(({ type }) => type.endsWith("identifier"));
      reader.visitRest(node, ...names);
      return reader.call(
        reader.path(
          names.map(({ text }) => text),
          names.at(-1),
        ),
      );
    }),
    label: ignored,
    type_identifier: typeName,
    this: self,
    super: parentClass,
    type_parameter: typeParameter(),
    member: navigation,
    call: invocation,
    cascade_selector: ({ first }, reader) => first && reader.member(undefined, first.text, first),
    constructor_param: ({ last }, reader) => last && reader.member(reader.self(), last.text, last),
    declaration(node, reader) {
      const { type, done } = leadingType(node, reader);
      for (const { first, last } of declaratorsOf(node)) {
        const value = first === last ? undefined : reader.visit(last);
        reader.bind(first, type ?? value);
      }
      reader.visitRest(node, ...done, declaratorsOf(node)[0]?.parent);
    },
  },
  scopes: ["block", "function_expression", "for_statement"],
  naming: { self: ["this"], implicitSelf: true },
  resolver: () => import("./resolve.ts"),
  mover: () => import("../shared/path-imports.ts"),
};
