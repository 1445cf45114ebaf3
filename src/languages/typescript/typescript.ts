import { javascript, SHARED_QUERY } from "../javascript/javascript.ts";
import { bundledGrammar, type Language } from "../language.ts";

export const typescript: Language = {
  ...javascript,
  name: "TypeScript",
  files: [".ts", ".mts", ".cts"],
  grammar: bundledGrammar("typescript"),
  query: `${SHARED_QUERY}
    (function_signature name: (_) @name) @function
    (abstract_class_declaration name: (_) @name) @class
    (interface_declaration name: (_) @name) @interface
    (type_alias_declaration name: (_) @name) @type
    (enum_declaration name: (_) @name) @enum
    (internal_module name: (_) @name) @module
    (module name: (_) @name) @module
    (class_body (method_signature name: (_) @name) @method)
    (abstract_method_signature name: (_) @name) @method
    (interface_body (method_signature name: (_) @name) @method)
    (public_field_definition name: (_) @name value: (arrow_function body: (_) @body)) @method
    (public_field_definition name: (_) @name) @property`,
};

export const tsx: Language = { ...typescript, files: [".tsx"], grammar: bundledGrammar("tsx") };
