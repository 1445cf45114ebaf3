import { createScanner, findNodeAtLocation, type Node, type ParseError, parse, parseTree } from "jsonc-parser";
import type { Splice } from "../../text/edits/editable-text.ts";
import { linesAt } from "../../text/lines.ts";
import { type Format, inline, insertion, isTable, lineStart, nested, Unreadable } from "./format.ts";

const LENIENT = { allowTrailingComma: true, allowEmptyContent: true };

function written(value: unknown, indent: string, step: string): string {
  if (!isTable(value)) return inline(value);
  const members = Object.entries(value).map(
    ([key, each]) => `${indent}${step}${JSON.stringify(key)}: ${written(each, indent + step, step)}`,
  );
  return `{\n${members.join(",\n")}\n${indent}}`;
}

const endOf = ({ offset, length }: Node): number => offset + length;

/** The comma that follows a member, past any comments. */
function commaAfter(text: string, member: Node | undefined): Splice[] {
  if (!member) return [];
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(member));
  scanner.scan();
  const start = scanner.getTokenOffset();
  return text[start] === "," ? [{ start, end: start + 1, text: "" }] : [];
}

/** With comments and trailing commas. */
export const JSONC: Format = {
  name: "JSON",

  parse(text) {
    const errors: ParseError[] = [];
    const value = parse(text, errors, LENIENT);
    if (errors[0]) throw new Unreadable(linesAt(text, [errors[0].offset])[0]);
    return value;
  },

  set(text, keys, value) {
    const top = parseTree(text, [], LENIENT);
    const step = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
    if (!top) return [insertion(text.length, `${text.trim() && "\n"}${written(nested(keys, value), "", step)}\n`)];
    const depth = keys.findLastIndex((_, at) => findNodeAtLocation(top, keys.slice(0, at + 1))) + 1;
    const node = findNodeAtLocation(top, keys.slice(0, depth)) as Node;
    const indent = /[ \t]*/.exec(text.slice(lineStart(text, node.offset)))?.[0] ?? "";
    const whole = written(nested(keys.slice(depth), value), indent, step);
    const isBare = node.type !== "object" || text.slice(node.offset + 1, endOf(node) - 1).trim() === "";
    if (depth === keys.length || isBare) return [{ start: node.offset, end: endOf(node), text: whole }];
    // As the first member, it needs no change to any other.
    const member = whole.slice(1, -indent.length - 2);
    return [insertion(node.offset + 1, node.children?.length ? `${member},` : member)];
  },

  remove(text, keys) {
    const member = findNodeAtLocation(parseTree(text, [], LENIENT) as Node, [...keys])?.parent as Node;
    const holder = member.parent as Node;
    const [start, end] = [text.slice(0, member.offset).replace(/\n[ \t]*$/, "").length, endOf(member)];
    if (`${text.slice(holder.offset, start)}${text.slice(end, endOf(holder))}`.replace(/\s/g, "") === "{}")
      return [{ start: holder.offset, end: endOf(holder), text: "{}" }];
    // What follows on its line must not end up in a comment on the line before.
    const isAfterComment =
      /\/\/.*$/.test(text.slice(lineStart(text, start), start)) && /^,?[ \t]*[^\s,]/.test(text.slice(end));
    const own = { start: isAfterComment ? member.offset : start, end, text: "" };
    const comma = commaAfter(text, member);
    const siblings = holder.children as Node[];
    return comma.length > 0 ? [own, ...comma] : [...commaAfter(text, siblings[siblings.indexOf(member) - 1]), own];
  },
};
