import { bundledGrammar, type Language, statedVisibility } from "../language.ts";

export const php: Language = {
  name: "PHP",
  files: [".php"],
  grammar: bundledGrammar("php"),
  query: `
    (function_definition name: (_) @name) @function
    (method_declaration name: (_) @name) @method
    (class_declaration name: (_) @name) @class
    (trait_declaration name: (_) @name) @class
    (interface_declaration name: (_) @name) @interface
    (enum_declaration name: (_) @name) @enum
    (namespace_definition name: (_) @name) @module
    (const_declaration (const_element . (name) @name)) @constant
    (property_declaration (property_element (variable_name (name) @name))) @property`,
  attributes: ["attribute_list"],
  visibility: ({ modifiers }) => statedVisibility(modifiers) ?? "public",
};
