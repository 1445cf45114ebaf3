/** The thread in which all parsing happens. `parsing.ts` is its other end. */
import { parentPort } from "node:worker_threads";
import { withTree } from "./grammars.ts";
import type { CodeSymbol, Language } from "./language.ts";
import { languageOf } from "./languages.ts";
import { symbolsIn } from "./symbols.ts";
import { flawsInTree, introducedFlaw } from "./syntax-errors.ts";

export interface Outline {
  symbols: CodeSymbol[];
  /** Where the parser first had to skip something. */
  errorLine?: number;
}

const TASKS = {
  introducedFlaw,
  outline(fileName: string, text: string): Promise<Outline> {
    const language = languageOf(fileName) as Language;
    return withTree(language, text, (tree) => ({
      symbols: symbolsIn(language, tree, text),
      errorLine: flawsInTree(tree.rootNode)[0]?.line,
    }));
  },
};
export type Tasks = typeof TASKS;

// A failure is left unhandled on purpose: it ends the thread, whose wasm memory can no longer be trusted.
parentPort?.on("message", async ({ task, args }: { task: keyof Tasks; args: [string, string, string] }) => {
  parentPort?.postMessage(await (TASKS[task] as (...given: string[]) => Promise<unknown>)(...args));
});
