/** The rules for `mod`, `use` and the paths in expressions. */

import type { Rule } from "../language.ts";
import { EVERYTHING, INLINE } from "../shared/facts.ts";
import type { Expression, Reader } from "../shared/reader.ts";
import { literal } from "../shared/rules.ts";
import type { SyntaxNode } from "../shared/syntax-tree.ts";

const ANCHOR = /^(crate|self|super)$/;

function segmentsOf(node: SyntaxNode | undefined): SyntaxNode[] {
  return !node
    ? []
    : node.type.startsWith("scoped_")
      ? [...segmentsOf(node.child("path")), ...node.all("name")]
      : [node];
}

const spelled = (segments: readonly SyntaxNode[]): string =>
  segments.map(({ text }) => text.replace(/^r#/, "")).join("::");

/** One path of a `use`, under its own name unless `alias` gives another. */
export function bring(path: readonly SyntaxNode[], alias: string | undefined, reader: Reader): void {
  const segments = path.filter(({ type }, index) => index === 0 || type !== "self");
  const last = segments.at(-1);
  if (!last) return;
  const name = alias ?? last.text;
  const imported = reader.import(last, spelled(segments), { name }, name === EVERYTHING ? undefined : last);
  if (name === EVERYTHING) reader.alias(name, imported, reader.enclosingType);
  else reader.bindName(name, imported);
}

function useTree(node: SyntaxNode | undefined, prefix: SyntaxNode[], reader: Reader): void {
  if (!node || node.isComment) return;
  if (node.type === "use_list") for (const item of node.children) useTree(item, prefix, reader);
  else if (node.type === "scoped_use_list")
    useTree(node.child("list"), [...prefix, ...segmentsOf(node.child("path"))], reader);
  else if (node.type === "use_wildcard") bring([...prefix, ...segmentsOf(node.first)], EVERYTHING, reader);
  else {
    const own = segmentsOf(node.type === "use_as_clause" ? node.child("path") : node);
    bring([...prefix, ...own], node.child("alias")?.text, reader);
  }
}

export const use: Rule = (node, reader) => useTree(node.child("argument"), [], reader);

function inlineImport(node: SyntaxNode, source: string, reader: Reader): Expression {
  const key = `${reader.enclosingType?.index} ${source}`;
  if (reader.notes.has(key)) return { kind: "import", index: Number(reader.notes.get(key)) };
  const imported = reader.import(node, source, { form: INLINE });
  reader.notes.set(key, String(imported.index));
  return imported;
}

/** `a::b::c`. Its modules make an import, as a `use` would. */
export function pathOf(segments: readonly SyntaxNode[], reader: Reader): Expression | undefined {
  const [first] = segments;
  if (!first) return undefined;
  const modules = segments.findIndex(({ text }, index) => index === segments.length - 1 || !/^[a-z_]\w*$/.test(text));
  const imported = modules > 0 ? inlineImport(first, spelled(segments.slice(0, modules)), reader) : undefined;
  const isAnchored = imported && ANCHOR.test(first.text);
  // A variable never hides a module.
  const root = (): Expression | undefined => (imported ? reader.name(first.text, first, "type") : reader.visit(first));
  return segments
    .slice(isAnchored ? modules : 1)
    .reduce((of, name) => reader.member(of, name.text, name), isAnchored ? imported : root());
}

export const scoped: Rule = (node, reader) => pathOf(segmentsOf(node), reader);

export const module: Rule = (node, reader) => {
  const { holder } = reader;
  if (holder?.node !== node) return;
  if (node.child("body")) {
    reader.declares.push([holder.symbol.fullName, ""]);
    return reader.visitRest(node);
  }
  let path: string | undefined;
  for (let above = node.previous; above && (above.isComment || above.type === "attribute_item"); above = above.previous)
    if (above.first?.first?.text === "path") path = literal(above.first.child("value"));
  const { name } = holder.symbol;
  reader.link("value", reader.import(node, path ?? name.replace(/^r#/, ""), { form: path ? "path" : "mod", name }));
};
