/** `haft index` and `haft graph`. */
import { setTimeout as delay } from "node:timers/promises";
import { ToolError } from "../../base/errors.ts";
import { counted } from "../../base/format.ts";
import type { WholeGraph } from "../../index/queries/dependencies.ts";
import type { AnswerTo } from "../../index/worker/client.ts";
import type { IndexState, Progress } from "../../index/worker/messages.ts";
import { showPath, terminalSafe } from "../../policy/path-syntax.ts";
import { indexNotes, summaryNotes } from "../../workspace/code/index-notes.ts";
import { assemble, withoutRequests } from "../assemble.ts";
import type { Started } from "../start-up.ts";
import { print } from "../terminal.ts";

const BAR_WIDTH = 30;
const POLL_MS = 300;
/** A pause that lasts longer is not waited out. */
const PATIENCE_MS = 10_000;

const GRAPH_FORMATS = {
  json: (graph: WholeGraph): string => JSON.stringify(graph),

  mermaid({ files, edges }: WholeGraph): string {
    const ids = new Map(files.map(({ path }, index) => [path, `n${index}`]));
    const label = (path: string): string => path.replace(/["#&<>`\p{Cc}]/gu, (mark) => `#${mark.charCodeAt(0)};`);
    return [
      "flowchart LR",
      ...files.map(({ path }) => `  ${ids.get(path)}["${label(path)}"]`),
      ...edges.map(({ from, to, kind }) => `  ${ids.get(from)} ${kind === "use" ? "-.->" : "-->"} ${ids.get(to)}`),
    ].join("\n");
  },

  dot({ files, edges }: WholeGraph): string {
    const id = (path: string): string => JSON.stringify(path);
    return [
      "digraph imports {",
      "  rankdir=LR; node [shape=box];",
      ...files.map(({ path }) => `  ${id(path)};`),
      ...edges.map(({ from, to, kind }) => `  ${id(from)} -> ${id(to)}${kind === "use" ? " [style=dashed]" : ""};`),
      "}",
    ].join("\n");
  },
};

function drawBar({ done, total }: Progress): void {
  const filled = Math.round((BAR_WIDTH * done) / Math.max(total, 1));
  process.stderr.write(`\r${"█".repeat(filled)}${"░".repeat(BAR_WIDTH - filled)} ${done}/${total} files\x1b[K`);
}

/** Builds the index of each root in full, and hands its answer to `use`. */
async function forEachRoot<Query extends "nothing" | "wholeGraph">(
  { config, ...started }: Started,
  question: Query,
  use: (answer: AnswerTo<Query>, notes: string[], askAgain: () => Promise<IndexState>) => unknown,
  most = Infinity,
): Promise<number> {
  const { pipeline, options } = await assemble({
    config: { ...config, roots: config.roots.length > 0 ? config.roots : [process.cwd()], allowMissingRoots: true },
    ...started,
  });
  const { paths, home } = options.hosts.fresh;
  // This index is built for no caller, so it holds what access rules may hide from an LLM.
  const isUnclaimed = started.access !== undefined;
  const onProgress = process.stderr.isTTY ? drawBar : undefined;
  try {
    for (const { path, unavailable } of (await options.roots.rootsFor()).slice(0, most)) {
      if (unavailable) throw new ToolError("NOT_FOUND", `${path} ${unavailable}.`, "Name a folder.");
      const asking = {
        scope: { root: path, path, isFolder: true },
        waitMs: Infinity,
        entersSkipped: false,
        isUnclaimed,
      };
      const answer = await options.index.ask(question, undefined, asking, { onProgress }).finally(() => {
        if (onProgress) process.stderr.write("\r\x1b[K");
      });
      const notes = indexNotes([answer.state], "all", (each) => showPath(each, { paths, home, base: path }));
      await use(answer, notes, async () => (await options.index.ask("nothing", undefined, asking)).state);
    }
    return 0;
  } finally {
    await pipeline.close();
  }
}

/** Returns whether every job got done. */
async function awaitSummaries(askAgain: () => Promise<IndexState>): Promise<boolean> {
  for (let progress = { left: Infinity, at: 0 }; ; await delay(POLL_MS)) {
    const state = await askAgain();
    const { left = 0, failed = 0, isPaused, current = 0, files = 0 } = state.summaries ?? {};
    if (left !== progress.left) progress = { left, at: performance.now() };
    if (process.stderr.isTTY) drawBar({ done: current, total: files });
    if (left > 0 && !(isPaused && performance.now() - progress.at > PATIENCE_MS)) continue;
    if (process.stderr.isTTY) process.stderr.write("\r\x1b[K");
    for (const note of summaryNotes([state])) print(terminalSafe(note));
    return left + failed === 0;
  }
}

export async function buildIndex(started: Started): Promise<number> {
  let [start, isComplete] = [performance.now(), true];
  await forEachRoot(
    started,
    "nothing",
    async ({ state: { folder, files, parsed, unresolved, summaries } }, notes, askAgain) => {
      const seconds = ((performance.now() - start) / 1000).toFixed(1);
      const task = `${parsed} parsed, ${counted(unresolved, "unresolved import")}`;
      print([`${folder}: ${counted(files, "file")} indexed in ${seconds} s (${task})`, ...notes].join("\n"));
      if (summaries && !(await awaitSummaries(askAgain))) isComplete = false;
      start = performance.now();
    },
  );
  return isComplete ? 0 : 1;
}

export function printGraph(started: Started, format: keyof typeof GRAPH_FORMATS): Promise<number> {
  return forEachRoot(withoutRequests(started), "wholeGraph", ({ data }) => print(GRAPH_FORMATS[format](data)), 1);
}
