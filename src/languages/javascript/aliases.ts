/** The aliases of Vite, Vitest and SvelteKit. Their configs are programs, so only the usual spellings are understood. */

import { join } from "node:path";
import type { Project } from "../shared/resolver.ts";
import { baseName, manifests } from "../shared/resolver.ts";

export interface Alias {
  /** Of the config. */
  folder: string;
  name: string;
  /** A path in the project, or else another package's name. */
  target: string;
  isPath: boolean;
}

const TOKEN = /\/\/.*|\/\*[\s\S]*?\*\/|"[^"]*"|'[^']*'|`[^`]*`|\/\^(?:\\.|[^/\n])*\/|[^"'`/]|./g;
const STRING = /"([^"]*)"|'([^']*)'|`(?:\$\{[^}]*\})?([^`]*)`/g;

/** The items of the list or object that `text` starts with. */
function itemsOf(text: string): string[] {
  const items = [""];
  let depth = 0;
  for (const [token] of text.matchAll(TOKEN)) {
    if (")]}".includes(token) && --depth === 0) break;
    if (depth === 1 && token === ",") items.push("");
    else if (depth > 0 && !/^\/[/*]/.test(token)) items[items.length - 1] += token;
    if ("([{".includes(token)) depth++;
  }
  return items.map((item) => item.trim());
}

function pairOf(item: string): [key: string, value: string] {
  const [, quoted, bare, value = ""] = /^(?:["']([^"']*)["']|([\w$]+))\s*:\s*(.*)$/s.exec(item) ?? [];
  return [quoted ?? bare ?? "", value];
}

function aliasOf(item: string, folder: string): Alias[] {
  const fields = item.startsWith("{") ? new Map(itemsOf(item).map(pairOf)) : undefined;
  const [key, value] = fields ? [fields.get("find") ?? "", fields.get("replacement") ?? ""] : pairOf(item);
  const name = key.replace(/^["']|["']$|^\/\^|\$?\/$(?<=^\/.+)|\\/g, "").replace(/\/\*?$/, "");
  const parts = [...value.matchAll(STRING)].map(([, double, single, template]) => double ?? single ?? template ?? "");
  if (!name || parts.length === 0) return [];
  const isPath = !/^["'][@\w]/.test(value) || /^src\b/.test(parts[0] as string);
  const target = isPath ? join(folder, ".", ...parts).replace(/\/\*$/, "") : (parts[0] as string);
  return [{ folder, name, target, isPath }];
}

/** Those of the innermost configs first. */
export async function aliasesIn(project: Project): Promise<Alias[]> {
  const configs = await manifests(project, /^(vite|vitest|svelte)\.config\.[cm]?[jt]s$/);
  return configs
    .sort((a, b) => b.folder.length - a.folder.length)
    .flatMap(({ path, folder, text }) => [
      ...[...text.matchAll(/\balias(?:es)?\s*[:=]\s*(?=[{[])/g)].flatMap(({ 0: start, index }) =>
        itemsOf(text.slice(index + start.length)).flatMap((item) => aliasOf(item, folder)),
      ),
      ...(baseName(path).startsWith("svelte") ? aliasOf('$lib: "./src/lib"', folder) : []),
    ]);
}
