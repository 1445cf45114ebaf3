import { bundledGrammar, type Language } from "../language.ts";

export const python: Language = {
  name: "Python",
  files: [".py", ".pyi", ".pyw"],
  grammar: bundledGrammar("python"),
  query: `
    (function_definition name: (_) @name) @function
    (class_definition name: (_) @name) @class
    (type_alias_statement . (type [(identifier) @name (generic_type (identifier) @name)])) @type
    ((expression_statement (assignment left: (identifier) @name)) @constant (#match? @name "^_*[A-Z][A-Z0-9_]*$"))
    (expression_statement (assignment left: (identifier) @name)) @variable`,
  wrappers: ["decorated_definition"],
  attributes: ["decorator"],
  visibility: ({ name }) => (name.startsWith("_") && !name.endsWith("__") ? "private" : "public"),
  doc(node) {
    const first = node.childForFieldName("body")?.firstNamedChild?.firstNamedChild;
    return first?.type === "string" && first.parent?.type === "expression_statement"
      ? first.namedChild(1)?.text.trim()
      : undefined;
  },
};
