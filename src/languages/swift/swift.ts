import type { Declared, Language, Rule } from "../language.ts";
import { blank, each, extraGrammar } from "../language.ts";
import type { SymbolKind } from "../shared/facts.ts";
import { regrouped } from "../shared/regroup.ts";
import {
  bases,
  builtin,
  ignored,
  invocation,
  navigation,
  parentClass,
  qualifiedType,
  self,
  through,
  typeParameter,
  valueOfType,
} from "../shared/rules.ts";
import type { SyntaxNode } from "../shared/syntax-tree.ts";

const KINDS: Record<string, SymbolKind> = { struct: "struct", enum: "enum", extension: "impl" };

const boundName = (node: SyntaxNode): SyntaxNode[] =>
  node.all("name").flatMap((name) => name.child("bound_identifier") ?? []);
/** The grammar gives types the field `name` too. */
const typeIn = (node: SyntaxNode): SyntaxNode | undefined => node.children.find(({ type }) => type.endsWith("_type"));

function properties(node: SyntaxNode): Declared[] {
  if (node.parent?.type === "statements") return [];
  const kind = node.parent?.type === "source_file" ? "variable" : "property";
  return boundName(node).map((name) => ({ kind, name, body: node.ofType("computed_property") }));
}

const variables: Rule = (node, reader) => {
  const [annotation, value] = [node.ofType("type_annotation"), node.child("value")];
  const [stated, given] = [reader.typed(annotation?.last), reader.visit(value)];
  for (const name of boundName(node)) reader.bind(name, stated ?? given);
  reader.visitRest(node, annotation, value, ...node.all("name").filter((name) => name.child("bound_identifier")));
};

const functionRule: Rule = (node, reader) =>
  reader.inFunction(node, () => {
    reader.returns(reader.typed(typeIn(node)));
    reader.visitRest(node, typeIn(node));
  });

export const swift: Language = {
  name: "Swift",
  files: [".swift"],
  grammar: extraGrammar("swift"),
  // The grammar knows neither an attribute with empty brackets, nor a macro whose name starts with `_`.
  prepare: (text) => text.replace(/(?<=@\w+)\(\)|#(?=_)/g, blank),
  checksPrepared: true,
  reshape: (root, source) => regrouped(root, source),
  declarations: {
    ...each("function_declaration protocol_function_declaration", "function"),
    ...each("typealias_declaration associatedtype_declaration", "type"),
    ...each("property_declaration protocol_property_declaration", properties),
    class_declaration(node) {
      const name = node.child("name");
      return { kind: KINDS[/(\w+)\s*$/.exec(node.textBefore(name))?.[1] ?? ""] ?? "class", name };
    },
    protocol_declaration: "interface",
    init_declaration: () => ({ kind: "method", name: undefined, label: "init" }),
    enum_entry: (node) => node.all("name").map((name) => ({ kind: "constant", name })),
  },
  attributes: ["attribute"],
  visibility({ node, parent }) {
    const modifiers = node.ofType("modifiers")?.text.replace(/\w+\(set\)/, "") ?? "";
    if (/\b(file)?private\b/.test(modifiers)) return "private";
    if (/\b(public|open)\b/.test(modifiers)) return "public";
    return parent?.kind === "interface" || node.type === "enum_entry" ? (parent?.visibility ?? "internal") : "internal";
  },
  rules: {
    ...each("property_declaration protocol_property_declaration", variables),
    ...each("function_declaration protocol_function_declaration", functionRule),
    ...each("optional_type postfix_expression existential_type opaque_type directly_assignable_expression", through()),
    ...each("try_expression await_expression", through("expr")),
    ...each("line_string_literal array_type dictionary_type array_literal dictionary_literal", builtin),
    ...each<Rule>("parameter lambda_parameter", (node, reader) =>
      reader.bind(node.child("name"), reader.typed(typeIn(node))),
    ),
    simple_identifier(node, reader) {
      if (node.text.startsWith("$")) return undefined;
      if (node.field !== "bound_identifier") return reader.name(node.text, node);
      // In `if let x = y`, the value follows the name.
      const value = node.next?.type === "simple_identifier" ? reader.name(node.next.text) : undefined;
      reader.bindName(node.text, value, (node.next ?? node).end);
    },
    value_argument_label: ignored,
    self_expression: self,
    super_expression: parentClass,
    type_parameter: typeParameter(),
    user_type: qualifiedType,
    navigation_expression: navigation,
    call_expression: invocation,
    constructor_expression: invocation,
    inheritance_specifier: bases,
    as_expression: valueOfType("name"),
    prefix_expression(node, reader) {
      const name = node.child("target");
      return name && node.text.startsWith(".") ? reader.member(undefined, name.text, name) : reader.visit(name);
    },
    typealias_declaration: (node, reader) => reader.link("value", reader.visit(typeIn(node))),
    class_declaration(node, reader) {
      if (reader.holder?.symbol.kind === "impl") reader.link("owner", reader.visitName(node.child("name")));
      reader.visitRest(node);
    },
    import_declaration: (node, reader) => void reader.import(node, node.last?.first?.text ?? ""),
  },
  scopes: "statements lambda_literal for_statement if_statement switch_entry computed_property".split(" "),
  naming: { self: ["self", "Self"], implicitSelf: true, sharedNames: true, splitTypes: true, constructors: ["init"] },
  resolver: () => import("./resolve.ts"),
};
