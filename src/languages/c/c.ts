import type { Node } from "web-tree-sitter";
import type { Language } from "../language.ts";

/** The patterns that C++'s grammar shares. */
export const SHARED_QUERY = `
  (function_definition declarator: (_) @name) @function
  (type_definition declarator: (_) @name) @type
  (struct_specifier name: (_) @name body: (_)) @struct
  (union_specifier name: (_) @name body: (_)) @struct
  (enum_specifier name: (_) @name body: (_)) @enum
  (preproc_function_def name: (_) @name value: (_)? @body) @macro
  (preproc_def name: (_) @name) @constant
  (declaration declarator: (_) @name) @variable
`;

/** A name sits inside any number of pointers, arrays and parameter lists. The innermost says what it is. */
function declared(declarator: Node): { name: Node; isFunction: boolean } {
  let [name, isFunction] = [declarator, false];
  while (name.type.endsWith("_declarator")) {
    const inner =
      name.childForFieldName("declarator") ??
      name.namedChildren.find(({ type }) => /declarator|identifier|name/.test(type));
    if (!inner) break;
    if (name.type !== "parenthesized_declarator") isFunction = name.type === "function_declarator";
    name = inner;
  }
  return { name, isFunction };
}

export const c: Language = {
  name: "C",
  files: [".c"],
  grammar: "tree-sitter-c/tree-sitter-c.wasm",
  query: SHARED_QUERY,
  declared,
  attributes: ["attribute_declaration", "attribute_specifier"],
  visibility: ({ modifiers }) => (/\bstatic\b/.test(modifiers) && !/\binline\b/.test(modifiers) ? "private" : "public"),
};
