import type { Language } from "../language.ts";

const declaring = (value: string): string => `(variable_declaration ["const" "var"] . (identifier) @name ${value})`;

export const zig: Language = {
  name: "Zig",
  files: [".zig"],
  grammar: "@tree-sitter-grammars/tree-sitter-zig/tree-sitter-zig.wasm",
  query: `
    (function_declaration name: (_) @name) @function
    (test_declaration (string (string_content) @name) (block) @body) @function
    ${declaring('[(struct_declaration "{" @body) (union_declaration "{" @body) (opaque_declaration "{" @body)]')} @struct
    ${declaring('[(enum_declaration "{" @body) (error_set_declaration "{" @body)]')} @enum
    (variable_declaration "const" . (identifier) @name) @constant
    (variable_declaration "var" . (identifier) @name) @variable`,
  visibility: ({ modifiers }) => (/^(pub|export)\b/.test(modifiers) ? "public" : "private"),
};
