/** What Vue and Svelte share: a file is a component, its scripts are TypeScript, and the markup around them uses their names. */

import type { Language } from "../language.ts";
import { blank } from "../language.ts";
import { DEFAULT_NAME } from "../shared/facts.ts";
import type { Reader } from "../shared/reader.ts";
import type { PlainNode } from "../shared/regroup.ts";
import { regrouped } from "../shared/regroup.ts";
import type { Source, SyntaxNode } from "../shared/syntax-tree.ts";
import { typescript } from "./typescript.ts";

/** Some code in the markup. */
export interface Snippet {
  text: string;
  start: number;
  /** Whether a bare name there is called, as a tag or an event's handler is. */
  isCall?: boolean;
}

const BLOCK = /<!--.*?-->|(<(script|style)(?=[\s>])(?:"[^"]*"|'[^']*'|[^>"'])*>)(.*?)<\/\2\s*>/gs;
const NOT_CODE = /\b(?:type|lang)\s*=\s*["']?(?!module|[jt]s|\w+\/(?:java|type)script|typescript)\w/;
const NAMES = /"[^"]*"|'[^']*'|(?<![\w$.#@/])([A-Za-z_$][\w$]*(?:\??\.[A-Za-z_$][\w$]*)*)(\s*\()?/g;
const KEYWORD =
  /^(as|in|of|if|else|then|catch|new|typeof|instanceof|await|async|const|let|return|true|false|null|undefined)$/;

export function pascalCase(name: string): string {
  return name.replace(/(?:^|[-_.])(\w)/g, (_, first: string) => first.toUpperCase());
}

function scriptsIn(text: string): { start: number; end: number }[] {
  return [...text.matchAll(BLOCK)].flatMap(({ 1: tag = "", 2: name, 3: code = "", index }) =>
    name === "script" && !NOT_CODE.test(tag)
      ? { start: index + tag.length, end: index + tag.length + code.length }
      : [],
  );
}

function onlyScripts(text: string): string {
  let kept = "";
  for (const { start, end } of scriptsIn(text)) kept += blank(text.slice(kept.length, start)) + text.slice(start, end);
  return kept + blank(text.slice(kept.length));
}

/** Adds a node for the component, and one for each stretch of markup. */
function withMarkup(root: SyntaxNode, source: Source): SyntaxNode {
  const { text } = source;
  if (text === "") return root;
  const leaf = (type: string, start: number, end: number): PlainNode => ({ type, start, end, children: [] });
  const borders = [0, ...scriptsIn(text).flatMap(({ start, end }) => [start, end]), text.length];
  const markup = borders.flatMap((start, at) => (at % 2 === 0 ? leaf("markup", start, borders[at + 1] as number) : []));
  const whole = leaf("markup", 0, text.trimEnd().length);
  const component = { ...whole, type: "component", children: [whole] };
  const children = [component, ...[...markup, ...root.children].sort((a, b) => a.start - b.start)];
  return regrouped({ ...root, children }, source);
}

function mentionAll({ text, start, isCall }: Snippet, reader: Reader): void {
  for (const { 0: all, 1: path = "", 2: bracket, index } of text.matchAll(NAMES)) {
    if (!path || KEYWORD.test(path)) continue;
    // In Svelte, `$count` reads the store `count`.
    const [first = "", ...rest] = path.replace(/^\$(?=\w)/, "").split(/\??\./);
    const at = { start: start + index };
    const value = rest.reduce((of, name) => reader.member(of, name, at), reader.name(first, at));
    if (bracket || (isCall && all === text.trim())) reader.call(value);
  }
}

export function componentLanguage(name: string, snippetsIn: (markup: string) => Iterable<Snippet>): Language {
  return {
    ...typescript,
    name,
    files: [`.${name.toLowerCase()}`],
    server: undefined,
    checksPrepared: true,
    prepare: onlyScripts,
    reshape: withMarkup,
    declarations: {
      ...typescript.declarations,
      component({ source }) {
        const label = pascalCase(source.fileName.replace(/\.\w+$/, ""));
        return { kind: "function", name: undefined, label, signature: `<${label}>`, body: { start: 0 } };
      },
    },
    visibility: (declaration) =>
      declaration.node.type === "component" ? "public" : typescript.visibility(declaration),
    rules: {
      ...typescript.rules,
      component: (_, reader) => reader.alias(DEFAULT_NAME, reader.holder && reader.symbol(reader.holder)),
      markup(node, reader) {
        const source = /<script\b[^>]*\ssrc="(\.[^"]+)"/.exec(node.text)?.[1];
        if (source) reader.import(node, source);
        for (const snippet of snippetsIn(node.text.replace(BLOCK, blank)))
          mentionAll({ ...snippet, start: node.start + snippet.start }, reader);
      },
    },
  };
}
