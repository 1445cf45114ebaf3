import { c, SHARED_QUERY } from "../c/c.ts";
import { bundledGrammar, type Language, type Visibility } from "../language.ts";

export const cpp: Language = {
  ...c,
  name: "C++",
  // A `.h` may be either language, and this grammar reads both.
  files: [".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx", ".cppm", ".ixx"],
  grammar: bundledGrammar("cpp"),
  query: `
    (field_declaration declarator: (_) @name) @property
    (class_specifier name: (_) @name body: (_)) @class
    (namespace_definition name: (_) @name) @module
    (alias_declaration name: (_) @name) @type
    (concept_definition name: (_) @name) @type
    ${SHARED_QUERY}`,
  wrappers: ["template_declaration"],
  visibility(declaration) {
    const { whole, parent } = declaration;
    if (parent?.kind !== "class" && parent?.kind !== "struct") return c.visibility(declaration);
    const label = whole.parent?.children.findLast(
      (sibling) => sibling.type === "access_specifier" && sibling.startIndex < whole.startIndex,
    );
    return (label?.text as Visibility | undefined) ?? (parent.kind === "class" ? "private" : "public");
  },
};
