import { bundledGrammar, type Language, statedVisibility } from "../language.ts";

const FUNCTION_VALUE =
  "[(arrow_function body: (_) @body) (function_expression body: (_) @body) (generator_function body: (_) @body)]";

/** The patterns that TypeScript's grammar shares. */
export const SHARED_QUERY = `
  (function_declaration name: (_) @name) @function
  (generator_function_declaration name: (_) @name) @function
  (class_declaration name: (_) @name) @class
  (class_body (method_definition name: (_) @name) @method)
  (variable_declarator value: (object (method_definition name: (_) @name) @method))
  (export_statement "default" @name value: ${FUNCTION_VALUE}) @function
  (export_statement "default" @name value: (class body: (_) @body)) @class
  (variable_declarator name: (identifier) @name value: ${FUNCTION_VALUE}) @function
  (variable_declarator name: (identifier) @name value: (class body: (_) @body)) @class
  (expression_statement (assignment_expression
    left: (member_expression object: (_) @owner property: (_) @name) right: ${FUNCTION_VALUE})) @function
  (lexical_declaration "const" (variable_declarator name: (identifier) @name) @constant)
  (variable_declarator name: (identifier) @name) @variable
`;

export const javascript: Language = {
  name: "JavaScript",
  files: [".js", ".jsx", ".mjs", ".cjs"],
  grammar: bundledGrammar("javascript"),
  query: `${SHARED_QUERY}
    (field_definition property: (_) @name value: ${FUNCTION_VALUE}) @method
    (field_definition property: (_) @name) @property`,
  wrappers: ["export_statement", "lexical_declaration", "variable_declaration", "ambient_declaration"],
  attributes: ["decorator"],
  visibility({ name, modifiers, parent }) {
    if (parent && ["class", "interface", "constant"].includes(parent.kind))
      return statedVisibility(modifiers) ?? (name[0] === "#" ? "private" : "public");
    return /^(export\b|(module\.)?exports\.)|\.prototype\.$/.test(modifiers) ? "public" : "private";
  },
};
