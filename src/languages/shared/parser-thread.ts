/** The thread in which all parsing happens. `parser-client.ts` is its other end. */

import { parentPort } from "node:worker_threads";
import { BoundedCache } from "../../base/bounded-cache.ts";
import { messageOf } from "../../base/errors.ts";
import type { Language } from "../language.ts";
import { languageOf } from "../languages.ts";
import { type Delta, deltaOf, type Shape } from "./delta.ts";
import { type Extracted, extract } from "./extract.ts";
import type { CodeSymbol } from "./facts.ts";
import { withTree } from "./grammars.ts";
import { type Layout, layoutOf } from "./layout.ts";
import { Reader } from "./reader.ts";
import type { PlainNode } from "./regroup.ts";
import { plainCopy } from "./regroup.ts";
import { shapeOf } from "./shape.ts";
import { symbolsIn } from "./symbols.ts";
import { newSyntaxProblem, type SyntaxProblem } from "./syntax-errors.ts";
import { Source } from "./syntax-tree.ts";
import { copyOf } from "./tree-copy.ts";

const REMEMBERED_CHARACTERS = 2_000_000;

export interface Outline {
  symbols: CodeSymbol[];
  /** Where the parser first had to skip something. */
  errorLine?: number;
}

async function parsed(fileName: string, given: string): Promise<ReturnType<typeof copyOf> & { language: Language }> {
  const language = languageOf(fileName) as Language;
  const text = language.prepare?.(given) ?? given;
  const { root, errorLine } = await withTree(language, text, (tree) => copyOf(tree, new Source(text, fileName)));
  return { language, root: language.reshape?.(root, new Source(given, fileName)) ?? root, errorLine };
}

/** By file name. What one edit leaves is what the next one starts from. */
const lastShapes = new BoundedCache<{ text: string; shape: Shape }>(REMEMBERED_CHARACTERS);

async function shaped(fileName: string, text: string): Promise<{ shape: Shape; isClean: boolean }> {
  const { language, root, errorLine } = await parsed(fileName, text);
  const placed = symbolsIn(language, root);
  const reader = new Reader(language, root, placed);
  reader.visit(root);
  const isClean = !errorLine && !language.prepare && !language.check?.(text).length;
  return { shape: shapeOf(language, fileName, root, placed, reader), isClean };
}

const TASKS = {
  async compared(
    fileName: string,
    before: string,
    after: string,
    wantsDelta: boolean,
  ): Promise<{ flaw?: SyntaxProblem; delta?: Delta }> {
    if (!wantsDelta || before === "" || !languageOf(fileName))
      return { flaw: await newSyntaxProblem(fileName, before, after) };
    const last = lastShapes.get(fileName);
    const old = last?.text === before ? last : await shaped(fileName, before);
    const { shape, isClean } = await shaped(fileName, after);
    lastShapes.set(fileName, { text: after, shape }, after.length + 1);
    return {
      flaw: isClean ? undefined : await newSyntaxProblem(fileName, before, after),
      delta: deltaOf(old.shape, shape),
    };
  },
  async outline(fileName: string, text: string): Promise<Outline> {
    const { language, root, errorLine } = await parsed(fileName, text);
    return { symbols: symbolsIn(language, root).map(({ symbol }) => symbol), errorLine };
  },
  async layout(fileName: string, text: string): Promise<Layout> {
    const { language, root, errorLine } = await parsed(fileName, text);
    return layoutOf(root, symbolsIn(language, root), errorLine);
  },
  async facts(fileName: string, text: string): Promise<Extracted> {
    const { language, root, errorLine } = await parsed(fileName, text);
    return extract(language, fileName, root, errorLine);
  },
  tree: async (fileName: string, text: string): Promise<PlainNode> => plainCopy((await parsed(fileName, text)).root),
  shape: async (fileName: string, text: string): Promise<Shape> => (await shaped(fileName, text)).shape,
};
export type Tasks = typeof TASKS;

let queue: Promise<void> = Promise.resolve();
parentPort?.on("message", ({ task, args }: { task: keyof Tasks; args: unknown[] }) => {
  const run = TASKS[task] as (...given: unknown[]) => Promise<unknown>;
  queue = queue
    .then(async () => parentPort?.postMessage({ result: await run(...args) }))
    // The other end then stops this thread, whose wasm memory can no longer be trusted.
    .catch((error: unknown) => parentPort?.postMessage({ failure: messageOf(error) }));
});
