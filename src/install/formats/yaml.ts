import { isMap, isScalar, type Node, type Pair, parseDocument, type YAMLMap } from "yaml";
import { appended, type Format, inline, insertion, isTable, lineEnd, lineStart, nested, Unreadable } from "./format.ts";

type Member = Pair<Node, Node>;

const startOf = (node: Node | undefined): number => node?.range?.[0] ?? 0;

function block(value: unknown, indent: string): string {
  return Object.entries(value as object)
    .map(([key, each]) => `${indent}${key}:${isTable(each) ? `\n${block(each, `${indent}  `)}` : ` ${inline(each)}\n`}`)
    .join("");
}

/** The members on the way to `keys`, as far as they exist. */
function membersTo(text: string, keys: readonly string[]): Member[] {
  const members: Member[] = [];
  for (const key of keys) {
    const holder = members.length > 0 ? members.at(-1)?.value : parseDocument(text).contents;
    const member = isMap(holder) && holder.items.find((each) => isScalar(each.key) && each.key.value === key);
    if (!member) break;
    members.push(member as Member);
  }
  return members;
}

/** A block's own range takes in the comments after it. */
function endOf(text: string, { key, value }: Member): number {
  const last = value && "items" in value && !value.flow ? value.items.at(-1) : undefined;
  if (last) return endOf(text, (isMap(value) ? last : { key, value: last }) as Member);
  return text.slice(0, (value ?? key).range?.[1]).trimEnd().length;
}

export const YAML: Format = {
  name: "YAML",

  parse(text) {
    const document = parseDocument(text, { logLevel: "error" });
    if (document.errors[0]) throw new Unreadable(document.errors[0].linePos?.[0].line);
    return document.toJS() ?? undefined;
  },

  set(text, keys, value) {
    const members = membersTo(text, keys);
    const [member, missing] = [members.at(-1), nested(keys.slice(members.length), value)];
    if (!member) return [appended(text, block(missing, ""))];
    const keyEnd = member.key.range?.[1] as number;
    const end = endOf(text, member);
    if (members.length === keys.length) return [{ start: keyEnd, end, text: `: ${inline(value)}` }];
    const holder = member.value as YAMLMap<Node> | null;
    const first = holder?.items?.[0]?.key;
    if (first && holder?.flow) return [insertion(startOf(first), `${inline(missing).slice(1, -1)}, `)];
    const columnOf = (node: Node): number => startOf(node) - lineStart(text, startOf(node));
    const lines = block(missing, " ".repeat(first ? columnOf(first) : columnOf(member.key) + 2));
    const below = appended(text.slice(0, lineEnd(text, first ? keyEnd : end)), lines);
    return first ? [below] : [{ start: keyEnd, end, text: ":" }, below];
  },

  remove(text, keys) {
    const [parent, member] = membersTo(text, keys).slice(-2) as [Member, Member];
    const [start, end] = [startOf(member.key), endOf(text, member)];
    const holder = parent.value as YAMLMap;
    if (holder.flow) return [{ start, end: end + (/^\s*,\s*/.exec(text.slice(end))?.[0].length ?? 0), text: "" }];
    const own = { start: lineStart(text, start), end: lineEnd(text, end), text: "" };
    // With nothing under it, the key would be null.
    return holder.items.length > 1 ? [own] : [insertion(text.indexOf(":", parent.key.range?.[1]) + 1, " {}"), own];
  },
};
