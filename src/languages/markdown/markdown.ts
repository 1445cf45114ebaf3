/** A document's symbols are its headings, each with all up to the next heading of its level or above. */

import { clipped } from "../../base/format.ts";
import type { Language } from "../language.ts";
import { extraGrammar } from "../language.ts";
import { dottedName } from "../shared/facts.ts";
import type { PlainNode } from "../shared/regroup.ts";
import { regrouped } from "../shared/regroup.ts";
import type { Source, SyntaxNode } from "../shared/syntax-tree.ts";

const HEADING = /^(atx|setext)_heading$/;

function blocksIn({ children }: SyntaxNode): SyntaxNode[] {
  return children.flatMap((child) => (child.type === "section" ? blocksIn(child) : child));
}

/** The grammar's own sections do not start at underlined headings. */
function withSections(root: SyntaxNode, source: Source): SyntaxNode {
  const { text } = source;
  const top = { type: root.type, start: 0, end: text.length, children: [] as PlainNode[], level: 0 };
  const open = [top];
  for (const block of blocksIn(root)) {
    const { start } = block;
    const end = start + text.slice(start, block.end).trimEnd().length;
    const mark = HEADING.test(block.type) && block.children.find(({ type }) => /_h\d_/.test(type));
    const title = block.child("heading_content");
    if (mark && title) {
      const level = Number(/\d/.exec(mark.type)?.[0]);
      while ((open.at(-1)?.level ?? 0) >= level) open.pop();
      const section = { type: "section", start, end, level, children: [{ ...title, field: "name", children: [] }] };
      open.at(-1)?.children.push(section);
      open.push(section);
    }
    // Links all over the document may need these.
    if (block.type === "link_reference_definition") continue;
    for (const section of open.slice(1)) section.end = end;
  }
  return regrouped(top, source);
}

export const markdown: Language = {
  name: "Markdown",
  files: [".md", ".markdown"],
  grammar: extraGrammar("markdown"),
  isProse: true,
  // The grammar takes a last line with no newline for an error.
  prepare: (text) => `${text}\n`,
  reshape: withSections,
  declarations: {
    section(node) {
      const name = node.child("name");
      const title = name?.text.replace(/\s+/g, " ").replace(/ #+ ?$| ?\{#[^}]*\} ?$/, "") ?? "";
      return {
        kind: "heading",
        name,
        label: dottedName(title),
        signature: clipped((node.textBefore(name) + title).trim(), 200),
      };
    },
  },
  visibility: () => "private",
  rules: {},
  scopes: [],
  naming: {},
  resolver: async () => ({ createResolver: async () => ({ resolve: () => undefined }) }),
};
