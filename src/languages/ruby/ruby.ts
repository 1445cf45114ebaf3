import { bundledGrammar, type Language, statedVisibility } from "../language.ts";

export const ruby: Language = {
  name: "Ruby",
  files: [".rb", ".rake", ".gemspec", "Rakefile", "Gemfile"],
  grammar: bundledGrammar("ruby"),
  query: `
    (method name: (_) @name) @function
    (singleton_method name: (_) @name) @method
    (class name: (_) @name) @class
    (module name: (_) @name) @module
    (assignment left: (constant) @name) @constant`,
  // As in `private def name`.
  wrappers: ["argument_list", "call"],
  visibility({ node, whole, modifiers }) {
    if (node.type !== "method") return "public";
    const label = whole.parent?.namedChildren.findLast(
      (sibling) =>
        sibling.type === "identifier" && sibling.startIndex < whole.startIndex && statedVisibility(sibling.text),
    );
    return statedVisibility(modifiers) ?? statedVisibility(label?.text ?? "") ?? "public";
  },
};
