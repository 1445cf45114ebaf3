import { bundledGrammar, type Language, statedVisibility } from "../language.ts";

const FIELD_NAME = "declarator: (variable_declarator name: (_) @name)";

export const java: Language = {
  name: "Java",
  files: [".java"],
  grammar: bundledGrammar("java"),
  query: `
    (class_declaration name: (_) @name) @class
    (record_declaration name: (_) @name) @class
    (interface_declaration name: (_) @name) @interface
    (annotation_type_declaration name: (_) @name) @interface
    (enum_declaration name: (_) @name) @enum
    (method_declaration name: (_) @name) @method
    (constructor_declaration name: (_) @name) @method
    (compact_constructor_declaration name: (_) @name) @method
    (constant_declaration ${FIELD_NAME}) @constant
    (field_declaration (modifiers "static" "final") ${FIELD_NAME}) @constant
    (field_declaration ${FIELD_NAME}) @property`,
  attributes: ["annotation", "marker_annotation"],
  visibility: ({ modifiers, parent }) =>
    statedVisibility(modifiers) ?? (parent?.kind === "interface" ? "public" : "internal"),
};
