import { bundledGrammar, type Language, statedVisibility } from "../language.ts";
import { DECLARATIONS, exportedNames } from "./declarations.ts";
import { RULES } from "./rules.ts";

export const javascript: Language = {
  name: "JavaScript",
  files: [".js", ".jsx", ".mjs", ".cjs"],
  grammar: bundledGrammar("javascript"),
  declarations: DECLARATIONS,
  wrappers: ["export_statement", "lexical_declaration", "variable_declaration", "ambient_declaration"],
  attributes: ["decorator"],
  visibility({ node, name, modifiers, parent }) {
    if (node.parent?.type === "object" || (parent && ["class", "interface", "enum", "type"].includes(parent.kind)))
      return statedVisibility(modifiers) ?? (name[0] === "#" ? "private" : "public");
    const isExported =
      node.type === "export_statement" || /^(export\b|module\.|exports\.)|\.prototype\.$/.test(modifiers);
    return isExported || (!parent && exportedNames(node).has(name)) ? "public" : "private";
  },
  rules: RULES,
  scopes: `statement_block for_statement for_in_statement catch_clause switch_body arrow_function function_expression
    generator_function method_definition`.split(/\s+/),
  naming: {
    self: ["this"],
    hoists: true,
    explicitExports: true,
    modulesAreValues: true,
    structural: true,
    staticsApart: true,
    constructors: ["constructor"],
  },
  resolver: () => import("./resolve.ts"),
  mover: () => import("./move.ts"),
  server: () => import("./server.ts"),
};
