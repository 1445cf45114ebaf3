/** The thread in which all parsing happens. `parsing.ts` is its other end. */
import { parentPort } from "node:worker_threads";
import { messageOf } from "../base/errors.ts";
import { type Extracted, extract } from "./extract.ts";
import type { CodeSymbol } from "./facts.ts";
import { withTree } from "./grammars.ts";
import type { Language } from "./language.ts";
import { languageOf } from "./languages.ts";
import { symbolsIn } from "./symbols.ts";
import { introducedFlaw } from "./syntax-errors.ts";
import { copyOf } from "./tree-copy.ts";

export interface Outline {
  symbols: CodeSymbol[];
  /** Where the parser first had to skip something. */
  errorLine?: number;
}

async function parsed(fileName: string, given: string): Promise<ReturnType<typeof copyOf> & { language: Language }> {
  const language = languageOf(fileName) as Language;
  const text = language.prepare?.(given) ?? given;
  return { language, ...(await withTree(language, text, (tree) => copyOf(tree, text))) };
}

const TASKS = {
  introducedFlaw,
  async outline(fileName: string, text: string): Promise<Outline> {
    const { language, root, errorLine } = await parsed(fileName, text);
    return { symbols: symbolsIn(language, root).map(({ symbol }) => symbol), errorLine };
  },
  async facts(fileName: string, text: string): Promise<Extracted> {
    const { language, root, errorLine } = await parsed(fileName, text);
    return extract(language, root, errorLine);
  },
};
export type Tasks = typeof TASKS;

let queue: Promise<void> = Promise.resolve();
parentPort?.on("message", ({ task, args }: { task: keyof Tasks; args: string[] }) => {
  const run = TASKS[task] as (...given: string[]) => Promise<unknown>;
  queue = queue
    .then(async () => parentPort?.postMessage({ result: await run(...args) }))
    // The other end then stops this thread, whose wasm memory can no longer be trusted.
    .catch((error: unknown) => parentPort?.postMessage({ failure: messageOf(error) }));
});
