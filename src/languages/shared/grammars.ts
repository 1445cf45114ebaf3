import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { gunzipSync } from "node:zlib";
import { Language as Grammar, Parser, type Tree } from "web-tree-sitter";
import type { Language } from "../language.ts";

/** The build puts the wasm files here, the grammars compressed. */
const FOLDER = join(__dirname, "grammars");

type CursorCall =
  | "new"
  | "delete"
  | `goto_${"first_child" | "next_sibling" | "parent"}`
  | `current_${"node_type_id" | "field_id"}`
  | `${"start" | "end"}_index`;

/** Loading fills this with the wasm module's own functions. They pass a node or cursor on in one shared buffer. */
export const RUNTIME = { locateFile: () => join(FOLDER, "web-tree-sitter.wasm") } as {
  locateFile(): string;
} & Record<`_ts_tree_cursor_${CursorCall}_wasm` | "_ts_tree_root_node_wasm", (tree: number) => number>;

let runtime: Promise<void> | undefined;
const parsers = new Map<Language, Promise<Parser>>();

async function loadParser({ grammar }: Language): Promise<Parser> {
  runtime ??= Parser.init(RUNTIME);
  await runtime;
  const wasm = gunzipSync(readFileSync(join(FOLDER, `${basename(grammar)}.gz`)));
  return new Parser().setLanguage(await Grammar.load(wasm));
}

/** The tree lives in wasm memory, and only for the length of `use`. */
export async function withTree<T>(language: Language, text: string, use: (tree: Tree) => T): Promise<T> {
  if (!parsers.has(language)) parsers.set(language, loadParser(language));
  const tree = (await (parsers.get(language) as Promise<Parser>)).parse(text) as Tree;
  try {
    return use(tree);
  } finally {
    tree.delete();
  }
}
