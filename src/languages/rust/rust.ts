import { bundledGrammar, type Language } from "../language.ts";

export const rust: Language = {
  name: "Rust",
  files: [".rs"],
  grammar: bundledGrammar("rust"),
  query: `
    (function_item name: (_) @name) @function
    (function_signature_item name: (_) @name) @function
    (struct_item name: (_) @name) @struct
    (union_item name: (_) @name) @struct
    (enum_item name: (_) @name) @enum
    (trait_item name: (_) @name) @interface
    (impl_item type: (_) @name) @impl
    (type_item name: (_) @name) @type
    (associated_type name: (_) @name) @type
    (mod_item name: (_) @name) @module
    (const_item name: (_) @name) @constant
    (static_item name: (_) @name) @variable
    (macro_definition name: (_) @name) @macro`,
  attributes: ["attribute_item"],
  visibility({ node, modifiers, parent }) {
    // A trait's items, and their implementations, are as visible as the trait.
    if (node.type === "impl_item" || node.parent?.parent?.childForFieldName("trait")) return "public";
    if (parent?.kind === "interface") return parent.visibility;
    return modifiers.startsWith("pub(") ? "internal" : modifiers.startsWith("pub") ? "public" : "private";
  },
};
