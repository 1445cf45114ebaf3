import { bundledGrammar, type Language } from "../language.ts";

export const go: Language = {
  name: "Go",
  files: [".go"],
  grammar: bundledGrammar("go"),
  query: `
    (function_declaration name: (_) @name) @function
    (method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner)) name: (_) @name) @method
    (method_elem name: (_) @name) @method
    (type_spec name: (_) @name type: (struct_type (_) @body)) @struct
    (type_spec name: (_) @name type: (interface_type "{" @body)) @interface
    (type_spec name: (_) @name) @type
    (type_alias name: (_) @name) @type
    (const_spec (identifier) @name) @constant
    (var_spec (identifier) @name) @variable`,
  wrappers: ["type_declaration", "const_declaration", "var_declaration"],
  visibility: ({ name }) => (/^\p{Lu}/u.test(name) ? "public" : "internal"),
};
