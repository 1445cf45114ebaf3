import { bundledGrammar, type Language, statedVisibility } from "../language.ts";

const FIELD_NAME = "(variable_declaration (variable_declarator name: (_) @name))";

export const csharp: Language = {
  name: "C#",
  files: [".cs"],
  grammar: bundledGrammar("c-sharp"),
  query: `
    (class_declaration name: (_) @name) @class
    (record_declaration name: (_) @name) @class
    (struct_declaration name: (_) @name) @struct
    (interface_declaration name: (_) @name) @interface
    (enum_declaration name: (_) @name) @enum
    (delegate_declaration name: (_) @name) @type
    (namespace_declaration name: (_) @name) @module
    (file_scoped_namespace_declaration name: (_) @name) @module
    (method_declaration name: (_) @name) @method
    (constructor_declaration name: (_) @name) @method
    (local_function_statement name: (_) @name) @function
    (property_declaration name: (_) @name) @property
    (event_field_declaration ${FIELD_NAME}) @property
    (field_declaration (modifier "const") ${FIELD_NAME}) @constant
    (field_declaration ${FIELD_NAME}) @property`,
  attributes: ["attribute_list"],
  visibility({ node, modifiers, parent }) {
    if (node.type.includes("namespace")) return "public";
    return (
      statedVisibility(modifiers) ??
      (parent?.kind === "interface" ? "public" : !parent || parent.kind === "module" ? "internal" : "private")
    );
  },
};
