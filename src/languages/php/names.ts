/** PHP settles what a name means from the file alone, so each is written out in full as it is read. */
import type { Rule } from "../language.ts";
import type { Expression, Reader } from "../shared/reader.ts";
import { literal } from "../shared/rules.ts";
import type { SyntaxNode } from "../shared/syntax-tree.ts";

/** Starts a full name. Followed by a namespace, it starts one that is there or else global. */
export const ROOT = "\\";

const namesOf = (text: string): string[] => text.split("\\").filter(Boolean);
const useKey = (reader: Reader, sort: string, alias: string): string =>
  `${spaceOf(reader)} ${sort} ${alias.toLowerCase()}`;

function spaceOf(reader: Reader): string {
  let outermost = reader.holder;
  while (outermost?.parent) outermost = outermost.parent;
  return outermost?.symbol.kind === "module" ? outermost.symbol.fullName : (reader.space ?? "");
}

export function fullName(
  node: SyntaxNode,
  reader: Reader,
  sort: "class" | "function" | "const",
): Expression | undefined {
  const { text } = node;
  if (/^(self|static)$/i.test(text)) return reader.self();
  if (/^parent$/i.test(text)) return { kind: "base", of: reader.self() };
  const [first = "", ...rest] = namesOf(text);
  if (text[0] === "\\") return reader.path([ROOT, first, ...rest], node);
  const space = spaceOf(reader).split(".").filter(Boolean);
  const used = reader.notes.get(useKey(reader, rest.length > 0 ? "class" : sort, first));
  if (used) return reader.path([ROOT, ...namesOf(used), ...rest], node);
  if (sort !== "class" && rest.length === 0) return reader.path([ROOT + space.join("\\"), first], node);
  return reader.path([ROOT, ...space, ...(first === "namespace" ? [] : [first]), ...rest], node);
}

export const use: Rule = (node, reader) => {
  const prefix = node.ofType("namespace_name")?.text ?? "";
  const sortIn = (text: string): string | undefined => /^(?:use\s+)?(function|const)\s/i.exec(text)?.[1];
  for (const clause of (node.child("body") ?? node).parts) {
    const path = clause.first;
    if (!path) continue;
    const source = [...namesOf(prefix), ...namesOf(path.text)].join("\\");
    const last = path.ofType("name") ?? path;
    const sort = sortIn(clause.text) ?? sortIn(node.text) ?? "class";
    reader.notes.set(useKey(reader, sort, (clause.child("alias") ?? last).text), source);
    reader.import(clause, source, { form: "use" }, last);
  }
};

const HERE = "\0";

/** A path made of strings, `__DIR__` and `dirname`. */
function pathIn(node: SyntaxNode | undefined): string | undefined {
  if (node?.type === "parenthesized_expression" || node?.type === "argument") return pathIn(node.first);
  if (node?.type === "binary_expression") {
    const [left, right] = [pathIn(node.child("left")), pathIn(node.child("right"))];
    return left === undefined || right === undefined ? undefined : left + right;
  }
  if (node?.child("function")?.text === "dirname") {
    const [path, levels] = node.child("arguments")?.parts ?? [];
    return pathIn(path)?.concat("/..".repeat(Math.min(Number(levels?.text ?? 1) || 1, 100)));
  }
  return node?.type === "name"
    ? { __DIR__: HERE, __FILE__: `${HERE}/-`, DIRECTORY_SEPARATOR: "/" }[node.text]
    : literal(node);
}

export const include: Rule = (node, reader) => {
  const path = pathIn(node.first);
  if (typeof path === "string") reader.import(node, path.replace(`${HERE}/-/..`, ".").replace(HERE, "."));
  else reader.visitRest(node);
};
