import type { Language, Rule } from "../language.ts";
import { bundledGrammar } from "../language.ts";
import { EVERYTHING } from "../shared/facts.ts";
import { plainName } from "../shared/symbols.ts";

const command: Rule = (node, reader) => {
  const [name, argument] = [node.child("name"), node.child("argument")];
  reader.visitRest(node);
  if (!name || !/^[\w.:-]+$/.test(name.text)) return;
  if (name.text !== "source" && name.text !== ".") {
    reader.call(reader.path(plainName(name.text).split("."), name));
    if (name.text === "trap" && argument?.type === "word") reader.call(reader.name(argument.text, argument));
    return;
  }
  // What follows the last variable or substitution, which most often stands for the script's own folder.
  const source = argument?.text.replace(/["']/g, "").replace(/^.*(?:\$\w+|[)}`])(?:\/|$)/s, "");
  if (argument && source && !source.includes("$")) reader.alias(EVERYTHING, reader.import(argument, source));
};

export const shell: Language = {
  name: "Shell",
  files: [".sh", ".bash"],
  grammar: bundledGrammar("bash"),
  declarations: {
    function_definition: "function",
    variable_assignment(node) {
      const statement = node.parent?.type === "declaration_command" ? node.parent : node;
      if (statement.parent?.type !== "program") return undefined;
      return {
        kind: /^(readonly|declare -\w*r)/.test(statement.text) ? "constant" : "variable",
        name: node.child("name"),
      };
    },
  },
  wrappers: ["declaration_command"],
  visibility: () => "public",
  rules: {
    command,
    variable_name: (node, reader) => (/^\d/.test(node.text) ? undefined : reader.name(node.text, node)),
    declaration_command(node, reader) {
      if (/^(local|declare|typeset)\b/.test(node.text) && reader.holder)
        for (const part of node.parts) reader.bindName((part.child("name") ?? part).text, undefined, node.start);
      reader.visitRest(node);
    },
  },
  scopes: [],
  naming: { callsSkipLocals: true },
  resolver: () => import("./resolve.ts"),
  mover: () => import("../shared/path-imports.ts"),
};
