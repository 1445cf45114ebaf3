import { bundledGrammar, each, type Language, type Rule } from "../language.ts";
import { EVERYTHING } from "../shared/facts.ts";
import type { Reader } from "../shared/reader.ts";
import {
  type Binder,
  bases,
  binder,
  builtin,
  call,
  generic,
  ignored,
  member,
  mention,
  optional,
  parentClass,
  returned,
  returning,
  through,
  variable,
  without,
} from "../shared/rules.ts";
import type { SyntaxNode } from "../shared/syntax-tree.ts";
import { indentationProblems } from "./indentation.ts";

const SELF = ["self", "cls"];
const BUILT_IN_TYPES = /^(list|dict|set|frozenset|tuple|str|bytes|bytearray)$/;
const bindNames = binder(["identifier"], [], ["attribute", "subscript"]);

const bindTarget: Binder = (target, value, reader, statement) => {
  const field = target?.child("object")?.text === "self" ? target.child("attribute") : undefined;
  if (field && reader.enclosingType) reader.alias(field.text, value, reader.enclosingType);
  if (field) reader.field(field, target?.parent ?? field);
  if (!(SELF.includes(target?.text ?? "") && reader.enclosingType)) bindNames(target, value, reader, statement);
};

const parameters: Rule = (node, reader) => {
  for (const parameter of node.parts) {
    const type = reader.typed(parameter.child("type"));
    reader.visit(parameter.child("value"));
    bindTarget(parameter.first ?? parameter, type, reader, parameter);
  }
};

function dotted(node: SyntaxNode | undefined): string {
  return node?.text.replace(/[\s\\]/g, "") ?? "";
}

function importFrom(node: SyntaxNode, reader: Reader): void {
  const source = dotted(node.child("module_name"));
  if (node.ofType("wildcard_import")) reader.alias(EVERYTHING, reader.import(node, source));
  for (const item of node.all("name")) {
    const name = item.child("name") ?? item;
    reader.bindName((item.child("alias") ?? name).text, reader.import(node, source, { name: name.text }, name));
  }
}

const invocation = call("function");
const union = optional(/^None$/);

export const python: Language = {
  name: "Python",
  files: [".py", ".pyi", ".pyw"],
  grammar: bundledGrammar("python"),
  check: indentationProblems,
  declarations: {
    function_definition: "function",
    class_definition: "class",
    type_alias_statement: ({ first }) => ({ kind: "type", name: first?.first?.first ?? first?.first }),
    expression_statement({ first }) {
      const name = first?.type === "assignment" ? first.child("left") : undefined;
      if (name?.type !== "identifier") return undefined;
      return { kind: /^_*[A-Z][A-Z0-9_]*$/.test(name.text) ? "constant" : "variable", name };
    },
  },
  wrappers: ["decorated_definition"],
  attributes: ["decorator"],
  visibility: ({ name }) => (name.startsWith("_") && !name.endsWith("__") ? "private" : "public"),
  passesOn: (fileName) => fileName.startsWith("__init__."),
  doc(node) {
    const statement = (node.type === "module" ? node : node.child("body"))?.first;
    const first = statement?.type === "expression_statement" ? statement.first : undefined;
    return first?.type === "string" ? first.children[1]?.text.trim() : undefined;
  },
  rules: {
    ...each("list dictionary set tuple list_comprehension dictionary_comprehension set_comprehension", builtin),
    ...each("parenthesized_expression await type", through()),
    ...each("parameters lambda_parameters", parameters),
    ...each("future_import_statement global_statement nonlocal_statement", ignored),
    identifier: mention,
    string(node, reader) {
      const quoted = node.parent?.type === "type" ? node.children[1] : undefined;
      return quoted && /^[\w.]+$/.test(quoted.text)
        ? reader.path(quoted.text.split("."), quoted)
        : builtin(node, reader);
    },
    attribute: member("object", "attribute"),
    call(node, reader) {
      const callee = node.first?.type === "identifier" ? node.first.text : "";
      return (callee === "super" ? parentClass : BUILT_IN_TYPES.test(callee) ? builtin : invocation)(node, reader);
    },
    decorator({ first }, reader) {
      if (first?.type === "call") reader.visit(first);
      else reader.call(reader.visit(first));
    },
    keyword_argument: without("name"),
    generic_type: generic("Optional Type type Final ClassVar Annotated"),
    subscript: (node, reader) => (node.parent?.field === "superclasses" ? through() : without())(node, reader),
    binary_operator: (node, reader) => (node.parent?.type === "type" ? union : without())(node, reader),
    union_type: union,
    argument_list: (node, reader) => (node.field === "superclasses" ? bases : without())(node, reader),
    function_definition: returning("return_type"),
    return_statement: returned,
    assignment: variable("left", "type", "right", bindTarget),
    named_expression: variable("name"),
    ...each("for_statement for_in_clause", variable("left", "", "", bindTarget)),
    as_pattern(node, reader) {
      bindTarget(node.child("alias")?.first, reader.visit(node.first), reader, node);
    },
    import_statement(node, reader) {
      for (const item of node.all("name")) {
        const module = reader.import(node, dotted(item.child("name") ?? item));
        const alias = item.child("alias");
        // `import a.b` binds only `a`, so its uses are left to the resolver.
        if (alias || item.children.length === 1) reader.bindName((alias ?? item).text, module);
      }
    },
    import_from_statement: importFrom,
  },
  scopes: "lambda list_comprehension set_comprehension dictionary_comprehension generator_expression".split(" "),
  naming: { self: SELF, hoists: true, modulesAreValues: true, constructors: ["__init__", "__new__"] },
  resolver: () => import("./resolve.ts"),
  mover: () => import("./move.ts"),
  server: () => import("./server.ts"),
};
