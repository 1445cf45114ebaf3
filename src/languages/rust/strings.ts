/** Strings that name code: the variables in a format string, and the functions in serde's attributes. */

import type { Rule } from "../language.ts";
import { INLINE, lastName } from "../shared/facts.ts";
import { BUILTIN } from "../shared/reader.ts";
import { plainName } from "../shared/symbols.ts";

const FORMATTING =
  /print|format|write|panic|assert|todo|unreachable|unimplemented|bail|anyhow|ensure|^(trace|debug|info|warn|error|log)$/;
const PATH_ARGUMENT =
  /\b(?:default|with|(?:de)?serialize_with|skip_serializing_if|getter|from|try_from|into)\s*=\s*"([\w:]+)"/g;

export const formatString: Rule = (node, reader) => {
  // Inside another macro's arguments, a macro's name is only the token before its brackets.
  const macro = node.parent?.type === "token_tree" ? node.parent.previous : undefined;
  if (!FORMATTING.test(lastName(plainName(macro?.text ?? "")))) return BUILTIN;
  for (const { 1: inside = "", index } of node.text.matchAll(/\{\{|\{([^{}]*)\}/g))
    for (const [name] of inside.matchAll(/^[A-Za-z_]\w*|[A-Za-z_]\w*(?=\$)/g))
      reader.name(name, { start: node.start + index });
  return BUILTIN;
};

export const attribute: Rule = (node, reader) => {
  for (const { 1: path = "", index } of /\bserde\s*\(/.test(node.text) ? node.text.matchAll(PATH_ARGUMENT) : []) {
    const start = node.start + index;
    const [first = "", ...rest] = path.split("::");
    const modules = /^(crate|self|super)$/.test(first) ? [first, ...rest.splice(0, rest.length - 1)] : undefined;
    const top = modules ? reader.import(node, modules.join("::"), { form: INLINE }) : reader.name(first, { start });
    reader.call(rest.reduce((of, name) => reader.member(of, name, { start }), top));
  }
};
