/** The rules for `mod`, `use` and the paths in expressions. */
import { EVERYTHING, INLINE } from "../facts.ts";
import type { Rule } from "../language.ts";
import type { Expression, Reader } from "../reader.ts";
import { literal } from "../rules.ts";
import type { SyntaxNode } from "../syntax-tree.ts";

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

function useTree(node: SyntaxNode | undefined, prefix: SyntaxNode[], reader: Reader): void {
  if (!node || node.isComment) return;
  if (node.type === "use_list") for (const item of node.children) useTree(item, prefix, reader);
  else if (node.type === "scoped_use_list")
    useTree(node.child("list"), [...prefix, ...segmentsOf(node.child("path"))], reader);
  else if (node.type === "use_wildcard")
    reader.alias(
      EVERYTHING,
      reader.import(node, spelled([...prefix, ...segmentsOf(node.first)]), { name: EVERYTHING }),
      reader.enclosingType,
    );
  else {
    const own = segmentsOf(node.type === "use_as_clause" ? node.child("path") : node);
    const segments = [...prefix, ...own].filter(({ type }, index) => index === 0 || type !== "self");
    const name = (node.child("alias") ?? segments.at(-1))?.text ?? "";
    reader.bindName(name, reader.import(node, spelled(segments), { name }, segments.at(-1)));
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
function pathOf(segments: readonly SyntaxNode[], reader: Reader): Expression | undefined {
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

/** A macro's arguments are only tokens, but a path or method before a bracket is nearly always a call. */
export const tokens: Rule = (node, reader) => {
  const gapBefore = ({ start, previous }: SyntaxNode): string =>
    node.source.text.slice(previous?.end ?? node.start, start).trim();
  const isName = ({ type }: SyntaxNode): boolean => /^(identifier|self|super|crate)$/.test(type);
  let value: Expression | undefined;
  for (let token = node.children[0]; token; token = token.next) {
    if (!isName(token)) {
      value =
        token.type === "token_tree" && token.text[0] === "(" && gapBefore(token) === ""
          ? reader.call(value)
          : undefined;
      reader.visit(token);
      continue;
    }
    const [segments, gap] = [[token], gapBefore(token)];
    if (token.previous?.text === "mod" || /\bmod$/.test(gap)) {
      if (node.source.text[token.end] === ";")
        reader.import(token, token.text, { form: "macro mod", name: token.text });
      continue;
    }
    while (token.next && isName(token.next) && gapBefore(token.next) === "::") {
      token = token.next as SyntaxNode;
      segments.push(token);
    }
    value = /(?<!\.)\.$/.test(gap) ? reader.member(value, token.text, token) : pathOf(segments, reader);
    if (/\bfn$/.test(gap)) value = undefined;
  }
};
