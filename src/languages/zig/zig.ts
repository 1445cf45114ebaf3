import { type Declared, each, type Language, type Rule } from "../language.ts";
import { EVERYTHING } from "../shared/facts.ts";
import type { Expression, Reader } from "../shared/reader.ts";
import {
  builtin,
  call,
  field,
  ignored,
  literal,
  member,
  mention,
  returned,
  through,
  variable,
} from "../shared/rules.ts";
import type { SyntaxNode } from "../shared/syntax-tree.ts";

const CONTAINER = /^(struct|union|opaque|enum|error_set)_declaration$/;

/** The grammar has one node for declarations and assignments. */
function keywordOf(node: SyntaxNode): string | undefined {
  return /\b(const|var)\s+$/.exec(node.textBefore(node.ofType("identifier")))?.[1];
}

function declared(node: SyntaxNode): Declared | undefined {
  const [keyword, name, value] = [keywordOf(node), node.ofType("identifier"), node.last];
  if (!keyword || !value || /^const \w+ = @(import|This)\(/.test(node.text.slice(0, 100))) return undefined;
  if (!CONTAINER.test(value.type)) return { kind: keyword === "const" ? "constant" : "variable", name };
  const body = { start: node.source.text.indexOf("{", value.start) };
  return { kind: /^e/.test(value.type) ? "enum" : "struct", name, body };
}

/** A container with no name of its own has that of the function that returns it. */
function containerAround(node: SyntaxNode, reader: Reader): Expression {
  let [container, { holder }] = [node as SyntaxNode | undefined, reader];
  while (container && !CONTAINER.test(container.type)) container = container.parent;
  while (holder && holder.node.start > (container?.start ?? -1)) holder = holder.parent;
  return holder ? { kind: "instance", of: reader.symbol(holder) } : { kind: "file" };
}

/** In build.zig: the source file that a module is made from, written here or held by a variable. */
function moduleSource(node: SyntaxNode, reader: Reader): string | undefined {
  if (node.type === "string") return literal(node)?.match(/.*\.zig$/)?.[0];
  if (node.type === "identifier") return reader.notes.get(node.text);
  for (const child of node.children) {
    const source = moduleSource(child, reader);
    if (source) return source;
  }
  return undefined;
}

function noteModule(name: SyntaxNode | undefined, module: SyntaxNode | undefined, reader: Reader): void {
  const source = module && literal(name) && moduleSource(module, reader);
  if (source) reader.declares.push([literal(name) as string, source]);
}

const declaration: Rule = (node, reader) => {
  const [name, typeNode, last] = [node.ofType("identifier"), node.child("type"), node.last];
  if (!name || !keywordOf(node)) return reader.visitRest(node);
  const given = last === name || last === typeNode ? undefined : last;
  const [type, value] = [reader.typed(typeNode), reader.visit(given)];
  const isInBlock = node.parent?.type === "block";
  if (reader.holder?.node === node) return;
  if (isInBlock || reader.symbolNamedBy(name)) reader.bind(name, type ?? value, node);
  else reader.bindName(name.text, type ?? value);
  const source = isInBlock && given && reader.holder?.symbol.name === "build" && moduleSource(given, reader);
  if (source) reader.notes.set(name.text, source);
};

export const zig: Language = {
  name: "Zig",
  files: [".zig"],
  grammar: "@tree-sitter-grammars/tree-sitter-zig/tree-sitter-zig.wasm",
  declarations: {
    function_declaration: "function",
    test_declaration: (node) => {
      const name = node.ofType("string")?.ofType("string_content");
      return name && { kind: "function", name, label: name.text, body: node.ofType("block") };
    },
    variable_declaration: declared,
    container_field: (node) => ({
      kind: node.parent?.type === "enum_declaration" ? "constant" : "property",
      name: node.child("name"),
    }),
  },
  visibility: ({ node, modifiers }) =>
    /^(pub|export)\b/.test(modifiers) || node.type === "container_field" ? "public" : "private",
  rules: {
    ...each("try_expression catch_expression null_coercion_expression dereference_expression", through()),
    ...each("parenthesized_expression nullable_type unary_expression comptime_expression", through()),
    ...each("slice_type array_type", builtin),
    ...each("block_label break_label error_set_declaration error_type", ignored),
    ...each<Rule>("struct_declaration union_declaration enum_declaration", (node, reader) => {
      reader.visitRest(node);
      return containerAround(node, reader);
    }),
    identifier: mention,
    pointer_type: (node, reader) => node.parts.map((part) => reader.visit(part)).at(-1),
    error_union_type: through("ok"),
    field_expression: (node, reader) => node.child("object") && member("object", "member")(node, reader),
    struct_initializer(node, reader) {
      reader.visitRest(node, node.first);
      return reader.typed(node.first);
    },
    parameter: variable("name"),
    payload(node, reader) {
      for (const name of node.parts) reader.bind(name);
    },
    container_field: field("name", "type"),
    variable_declaration: declaration,
    return_expression: returned,
    function_declaration: (node, reader) =>
      reader.inFunction(node, () => {
        const type = node.child("type");
        reader.visit(node.ofType("parameters"));
        reader.returns(reader.typed(type));
        reader.visit(node.child("body"));
      }),
    using_namespace_declaration: ({ first }, reader) => reader.alias(EVERYTHING, reader.visit(first), reader.holder),
    call_expression(node, reader) {
      const [callee, name, module] = node.parts;
      if (/^add(Module|Import|AnonymousImport)$/.test(callee?.child("member")?.text ?? ""))
        noteModule(name, module, reader);
      return call("function")(node, reader);
    },
    initializer_list(node, reader) {
      const [name, module] = node.children;
      if (module?.first?.text === ".module") noteModule(name?.last, module.last, reader);
      reader.visitRest(node);
    },
    builtin_function(node, reader) {
      const [name, source] = [node.first?.text, literal(node.last?.first)];
      if (name === "@This") return containerAround(node, reader);
      if (source && (name === "@import" || name === "@embedFile")) return reader.import(node, source);
      return reader.visitRest(node);
    },
  },
  scopes:
    "block struct_declaration union_declaration enum_declaration if_statement for_statement while_statement switch_case".split(
      " ",
    ),
  naming: { implicitSelf: true, modulesAreValues: true },
  resolver: () => import("./resolve.ts"),
  mover: () => import("../shared/path-imports.ts"),
};
