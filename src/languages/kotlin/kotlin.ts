import { java } from "../java/java.ts";
import type { Declared, Language, Rule } from "../language.ts";
import { each, statedVisibility } from "../language.ts";
import type { SymbolKind } from "../shared/facts.ts";
import { EVERYTHING, joined } from "../shared/facts.ts";
import type { Expression, Reader } from "../shared/reader.ts";
import { regrouped } from "../shared/regroup.ts";
import {
  bases,
  builtin,
  ignored,
  invocation,
  mention,
  navigation,
  parentClass,
  qualifiedType,
  self,
  through,
  typeParameter,
} from "../shared/rules.ts";
import type { SyntaxNode } from "../shared/syntax-tree.ts";

const NAME = "identifier";
const BROKEN_HEADER =
  /\bclass \w+(<[^>\n]*>)?\r?\n\s*((@[\w.]+(\([^)]*\))?|public|internal|protected|private)\s+)*constructor\(/g;
const TYPE = /^(user|nullable|function)_type$/;

const typeIn = (node: SyntaxNode | undefined): SyntaxNode | undefined =>
  node?.children.find(({ type }) => TYPE.test(type));
const dotted = (node: SyntaxNode | undefined): string => node?.text.replace(/[\s`]/g, "") ?? "";

function named(kind: SymbolKind): (node: SyntaxNode) => Declared {
  return (node) => ({
    kind,
    name: node.ofType(NAME),
    body: node.children.find(({ type }) => /_body$|^block$/.test(type)),
  });
}

/** A name, perhaps with a type, perhaps with a value. */
function bind(declaration: SyntaxNode | undefined, value: Expression | undefined, reader: Reader): void {
  reader.bind(declaration?.ofType(NAME), reader.typed(typeIn(declaration)) ?? value);
}

const parameter: Rule = (node, reader) => {
  bind(node, undefined, reader);
  reader.visitRest(node, node.ofType(NAME), typeIn(node));
};

export const kotlin: Language = {
  name: "Kotlin",
  files: [".kt", ".kts"],
  grammar: "@tree-sitter-grammars/tree-sitter-kotlin/tree-sitter-kotlin.wasm",
  // The grammar ends a class at a line break before its primary constructor.
  prepare: (text) => text.replace(BROKEN_HEADER, (header) => header.replace(/[\r\n]/g, " ")),
  checksPrepared: true,
  reshape: (root, source) => regrouped(root, source),
  declarations: {
    class_declaration(node) {
      const keywords = node.textBefore(node.child("name"));
      const kind = /\binterface\s+$/.test(keywords) ? "interface" : /\benum\s/.test(keywords) ? "enum" : "class";
      return named(kind)(node);
    },
    object_declaration: named("class"),
    type_alias: named("type"),
    function_declaration: named("function"),
    secondary_constructor: (node) => ({ ...named("method")(node), label: "constructor" }),
    enum_entry: named("constant"),
    class_parameter: (node) =>
      /\bva[lr]\s+$/.test(node.textBefore(node.ofType(NAME))) ? named("property")(node) : undefined,
    property_declaration(node) {
      if (!/_body$|^source_file$/.test(node.parent?.type ?? "")) return undefined;
      const isConstant = /\bconst\b/.test(node.ofType("modifiers")?.text ?? "");
      const kind = isConstant ? "constant" : node.parent?.type === "source_file" ? "variable" : "property";
      return { kind, name: node.ofType("variable_declaration")?.ofType(NAME) };
    },
  },
  attributes: ["annotation"],
  visibility: ({ modifiers }) => statedVisibility(modifiers) ?? "public",
  rules: {
    identifier: mention,
    ...each("parenthesized_expression unary_expression nullable_type function_body explicit_delegation", through()),
    ...each("parameter class_parameter variable_declaration catch_block", parameter),
    ...each<Rule>("string_literal multiline_string_literal", (node, reader) => {
      // The grammar reads `$name` as plain text.
      for (const { 1: name = "", index } of node.text.matchAll(/(?<!\\)\$([A-Za-z_]\w*)/g))
        reader.name(name, { start: node.start + index });
      return builtin(node, reader);
    }),
    source_file(node, reader) {
      reader.visitRest(node);
      // Java sees what is outside any class as members of one that is named after the file.
      const stated = /@file:\s*JvmName\("(\w+)"/.exec(node.text)?.[1];
      reader.declares.push([joined(reader.space, stated ?? node.source.fileName.replace(/\.kt$/, "Kt")), ""]);
    },
    infix_expression({ parts: [left, name, right] }, reader) {
      const of = reader.visit(left);
      reader.visit(right);
      return name && reader.call(reader.member(of, name.text, name));
    },
    label: ignored,
    lambda_literal(node, reader) {
      reader.bindName("it");
      reader.visitRest(node);
    },
    this_expression: self,
    super_expression: parentClass,
    type_parameter: typeParameter(),
    user_type: qualifiedType,
    navigation_expression: navigation,
    call_expression: invocation,
    constructor_invocation(node, reader) {
      const type = through()(node, reader) ?? undefined;
      reader.call(type, "instance");
      return type;
    },
    delegation_specifier: bases,
    as_expression: ({ first, last }, reader) => {
      reader.visit(first);
      return reader.typed(last);
    },
    type_alias: ({ last }, reader) => reader.link("value", reader.visit(last)),
    value_argument: (node, reader) => void reader.visit(node.last),
    callable_reference: (node, reader) => void invocation(node, reader),
    enum_entry(node, reader) {
      reader.bind(node.ofType(NAME), reader.self());
      reader.visitRest(node);
    },
    property_declaration(node, reader) {
      const declaration = node.ofType("variable_declaration");
      const value = declaration?.next;
      bind(declaration, reader.visit(value), reader);
      reader.visitRest(node, declaration, value);
    },
    function_declaration: (node, reader) =>
      reader.inFunction(node, () => {
        const [name, body] = [node.ofType(NAME), node.ofType("function_body")];
        const types = node.children.filter(({ type }) => TYPE.test(type));
        for (const type of types)
          if (type.start < (name?.start ?? 0)) reader.bindName("this", reader.typed(type), type.end);
          else reader.returns(reader.typed(type));
        reader.visitRest(node, body, ...types);
        const value = reader.visit(body);
        if (body?.text.startsWith("=")) reader.returns(value);
      }),
    package_header(node, reader) {
      reader.space = dotted(node.first);
    },
    import(node, reader) {
      const [path, isAll] = [node.first, /\*[\s;]*$/.test(node.text)];
      const imported = reader.import(
        node,
        dotted(path),
        { form: isAll ? "all" : undefined },
        isAll ? undefined : path?.last,
      );
      if (isAll) reader.alias(EVERYTHING, imported);
      else reader.bindName(dotted(node.ofType(NAME) ?? path?.last), imported);
    },
  },
  scopes: "block lambda_literal for_statement catch_block anonymous_function setter".split(" "),
  naming: {
    self: ["this"],
    implicitSelf: true,
    sharedNames: true,
    constructors: ["constructor"],
    extension: ".",
    accessorsAsProperties: true,
  },
  resolver: java.resolver,
};
