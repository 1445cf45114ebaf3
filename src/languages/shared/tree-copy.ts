/** Copies a tree out of wasm. The library's cursor would take longer than the parse, as it moves its state at each call. */
import type { Tree } from "web-tree-sitter";
import { RUNTIME } from "./grammars.ts";
import { type Source, SyntaxNode } from "./syntax-tree.ts";

/** By id. Types that have no name of their own are null. */
const vocabularies = new WeakMap<Tree["language"], { types: (string | null)[]; fields: (string | undefined)[] }>();

/** The engine's own copy of a string, which it compares with a literal by address. */
function interned(text: string): string {
  return Object.keys({ [text]: true })[0] as string;
}

/** The starts and ends of the nodes that are or hold an error, and where the first error is. */
function errorsIn({ rootNode }: Tree): { spans: Set<string>; first?: number } {
  const spans = new Set<string>();
  let first: number | undefined;
  const waiting = rootNode.hasError ? [rootNode] : [];
  for (let node = waiting.pop(); node; node = waiting.pop()) {
    const flawed = node.children.filter((child) => child.hasError);
    spans.add(`${node.startIndex} ${node.endIndex}`);
    if (flawed.length === 0 || (node.isError && node !== rootNode)) first ??= node.startIndex;
    for (const child of flawed.reverse()) waiting.push(child);
  }
  return { spans, first };
}

/** `errorLine` is where the parser first had to skip or assume something. */
export function copyOf(tree: Tree, source: Source): { root: SyntaxNode; errorLine?: number } {
  const { language, rootNode } = tree;
  const {
    _ts_tree_cursor_goto_first_child_wasm: toFirstChild,
    _ts_tree_cursor_goto_next_sibling_wasm: toNextSibling,
    _ts_tree_cursor_goto_parent_wasm: toParent,
    _ts_tree_cursor_current_node_type_id_wasm: typeId,
    _ts_tree_cursor_current_field_id_wasm: fieldId,
    _ts_tree_cursor_start_index_wasm: start,
    _ts_tree_cursor_end_index_wasm: end,
  } = RUNTIME;
  const { types, fields } = vocabularies.get(language) ?? {
    types: Array.from(language.types, (type, id) => (language.nodeTypeIsNamed(id) ? interned(type) : null)),
    fields: language.fields.map((field) => (field ? interned(field) : undefined)),
  };
  vocabularies.set(language, { types, fields });
  const errors = errorsIn(tree);
  const root = new SyntaxNode(rootNode.type, undefined, 0, source.text.length, source);
  root.hasError = errors.first !== undefined;
  const handle = (tree as unknown as number[])[0] as number;
  // From here until the cursor is deleted, a call to the library would overwrite it.
  RUNTIME._ts_tree_root_node_wasm(handle);
  RUNTIME._ts_tree_cursor_new_wasm(handle);
  let parent: SyntaxNode | undefined = toFirstChild(handle) ? root : undefined;
  while (parent) {
    const type = types[typeId(handle)];
    if (type !== null) {
      const node: SyntaxNode = new SyntaxNode(
        type ?? "ERROR",
        fields[fieldId(handle)],
        start(handle),
        end(handle),
        parent,
      );
      node.hasError = parent.hasError && errors.spans.has(`${node.start} ${node.end}`);
      if (toFirstChild(handle)) {
        parent = node;
        continue;
      }
    }
    while (parent && !toNextSibling(handle)) {
      toParent(handle);
      parent = parent.parent;
    }
  }
  RUNTIME._ts_tree_cursor_delete_wasm(handle);
  return { root, errorLine: errors.first === undefined ? undefined : source.lineAt(errors.first) };
}
