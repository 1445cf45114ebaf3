import { bundledGrammar, each, type Language, type Rule, statedVisibility } from "../language.ts";
import type { Reader } from "../shared/reader.ts";
import { bases, binder, builtin, literal, member, mention, self, through, variable } from "../shared/rules.ts";
import { labelAbove } from "../shared/symbols.ts";
import type { SyntaxNode } from "../shared/syntax-tree.ts";

const bindNames = binder(["identifier", "constant"], ["value"], ["call", "element_reference", "scope_resolution"]);
const bindAll: Rule = (node, reader) => bindNames(node, undefined, reader, node);

/** A path that is written out, or made with `File.expand_path` or `File.join` from the file's own place. */
function loadedPath(node: SyntaxNode | undefined): { source: string; isRelative: boolean } | undefined {
  const plain = literal(node);
  if (plain !== undefined) return { source: plain, isRelative: false };
  const parts = node?.child("receiver")?.text === "File" ? (node.child("arguments")?.parts ?? []) : [];
  const [place, ...others] = parts.filter((part) => literal(part) === undefined).map(({ text }) => text);
  if (others.length > 0 || !/^(__dir__|__FILE__|File\.dirname\(__FILE__\))$/.test(place ?? "")) return undefined;
  const source = parts.flatMap((part) => literal(part) ?? []).join("/");
  return { source: place === "__FILE__" ? source.replace(/^\.\.\//, "") : source, isRelative: true };
}

/** The calls that are declarations in all but syntax. False for any other. */
function declares(method: string, node: SyntaxNode, reader: Reader): boolean {
  const list = node.child("arguments");
  if (/^(require|require_relative|load|autoload)$/.test(method)) {
    const { source, isRelative } = loadedPath(method === "autoload" ? list?.parts[1] : list?.first) ?? {};
    if (source)
      reader.import(node, source, { form: isRelative || method === "require_relative" ? "relative" : undefined });
    return source !== undefined;
  }
  if (!list || !reader.holder) return false;
  if (/^(include|extend|prepend)$/.test(method)) bases(list, reader);
  else if (/^attr_(reader|accessor)$/.test(method))
    for (const { text } of list.parts)
      reader.alias(text.slice(1), reader.member(reader.self(), `@${text.slice(1)}`), reader.holder);
  else return false;
  return true;
}

const call: Rule = (node, reader) => {
  const [receiver, method] = [node.child("receiver"), node.child("method")];
  if (method && !receiver && declares(method.text, node, reader)) return undefined;
  const object = reader.visit(receiver);
  reader.visitRest(node, receiver, method);
  if (method?.text === "new") return reader.call(receiver ? object : reader.self(), "instance");
  if (method?.type === "super") return reader.visit(method);
  const name = node.field === "left" ? `${method?.text}=` : method?.text;
  return name ? reader.call(receiver ? reader.member(object, name, method) : reader.name(name, method)) : undefined;
};

export const ruby: Language = {
  name: "Ruby",
  files: [".rb", ".rake", ".gemspec", "Rakefile", "Gemfile"],
  grammar: bundledGrammar("ruby"),
  declarations: {
    method: "function",
    singleton_method: "method",
    class: "class",
    module: "module",
    call: (node) =>
      !node.child("receiver") && /^attr_(reader|writer|accessor)$/.test(node.first?.text ?? "")
        ? (node.child("arguments")?.parts ?? [])
            .filter(({ type }) => type === "simple_symbol")
            .map((name) => ({ kind: "property", name, label: name.text.slice(1) }))
        : undefined,
    assignment: ({ first }) => (first?.type === "constant" ? { kind: "constant", name: first } : undefined),
  },
  // As in `private def name`.
  wrappers: ["argument_list", "call"],
  visibility({ node, whole, modifiers }) {
    if (node.type !== "method") return "public";
    const label = labelAbove(whole, ({ type, text }) => type === "identifier" && statedVisibility(text) !== undefined);
    return statedVisibility(modifiers) ?? statedVisibility(label?.text ?? "") ?? "public";
  },
  rules: {
    ...each("string array hash regex", builtin),
    ...each("method_parameters block_parameters lambda_parameters exception_variable", bindAll),
    ...each<Rule>("assignment operator_assignment", (node, reader) => {
      const [left, value] = [node.child("left"), reader.visit(node.child("right"))];
      if (left?.type !== "instance_variable") bindNames(left, value, reader, node);
      else if (reader.enclosingType) reader.alias(left.text, value, reader.enclosingType);
      return value;
    }),
    identifier: (node, reader) =>
      reader.hasVariable(node.text) ? reader.name(node.text, node) : reader.call(reader.name(node.text, node)),
    constant: mention,
    self,
    super: (node, reader) =>
      reader.call(reader.member({ kind: "base", of: reader.self() }, reader.holder?.symbol.name ?? "", node)),
    instance_variable: (node, reader) => reader.member(reader.self(), node.text),
    scope_resolution: (node, reader) => (node.child("scope") ? member("scope", "name") : through())(node, reader),
    parenthesized_statements: through(),
    superclass: bases,
    for: variable("pattern", "", "", bindNames),
    call,
  },
  scopes: ["block", "do_block", "lambda"],
  naming: {
    self: ["self"],
    implicitSelf: true,
    callsSkipLocals: true,
    modulesAreValues: true,
    splitTypes: true,
    sharedNames: true,
    reopened: ["class", "module"],
    constructors: ["initialize"],
  },
  resolver: () => import("./resolve.ts"),
  mover: () => import("../shared/path-imports.ts"),
};
