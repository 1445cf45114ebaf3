import type { Language } from "../language.ts";

const assigned = (value: string): string =>
  `(assignment_statement (variable_list . name: (_) @name) (expression_list . value: ${value}))`;

export const lua: Language = {
  name: "Lua",
  files: [".lua"],
  grammar: "@tree-sitter-grammars/tree-sitter-lua/tree-sitter-lua.wasm",
  query: `
    (function_declaration name: (_) @name) @function
    ${assigned("(function_definition body: (_)? @body)")} @function
    (field name: (identifier) @name value: (function_definition body: (_)? @body)) @function
    (chunk [${assigned("(_)")} @variable (variable_declaration ${assigned("(_)")} @variable)])`,
  wrappers: ["variable_declaration"],
  visibility: ({ modifiers }) => (modifiers.startsWith("local") ? "private" : "public"),
};
