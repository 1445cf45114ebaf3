/** `haft index` and `haft graph`. */
import { ToolError } from "../base/errors.ts";
import { counted } from "../base/format.ts";
import type { AnswerTo } from "../index/client.ts";
import type { WholeGraph } from "../index/dependencies.ts";
import type { Progress } from "../index/messages.ts";
import { showPath } from "../policy/path-syntax.ts";
import { indexNotes } from "../workspace/index-notes.ts";
import { assemble } from "./assemble.ts";
import type { Started } from "./start-up.ts";
import { print } from "./terminal.ts";

const BAR_WIDTH = 30;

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
async function forEachRoot<Question extends "nothing" | "wholeGraph">(
  { config, ...started }: Started,
  question: Question,
  use: (answer: AnswerTo<Question>, notes: string[]) => void,
  most = Infinity,
): Promise<number> {
  const { pipeline, options } = await assemble({
    config: { ...config, roots: config.roots.length > 0 ? config.roots : [process.cwd()], allowMissingRoots: true },
    ...started,
  });
  const { paths, home } = options.hosts.fresh;
  const onProgress = process.stderr.isTTY ? drawBar : undefined;
  try {
    for (const { path, unavailable } of (await options.reach.rootsFor()).slice(0, most)) {
      if (unavailable) throw new ToolError("NOT_FOUND", `${path} ${unavailable}.`, "Name a folder.");
      const asking = { scope: { root: path, path, isFolder: true }, waitMs: Infinity, entersSkipped: false };
      const answer = await options.index.ask(question, undefined, asking, { onProgress }).finally(() => {
        if (onProgress) process.stderr.write("\r\x1b[K");
      });
      use(
        answer,
        indexNotes([answer.state], "all", (each) => showPath(each, { paths, home, base: path })),
      );
    }
    return 0;
  } finally {
    await pipeline.close();
  }
}

export function buildIndex(started: Started): Promise<number> {
  let start = performance.now();
  return forEachRoot(started, "nothing", ({ state: { folder, files, parsed, unresolved } }, notes) => {
    const seconds = ((performance.now() - start) / 1000).toFixed(1);
    start = performance.now();
    const work = `${parsed} parsed, ${counted(unresolved, "unresolved import")}`;
    print([`${folder}: ${counted(files, "file")} indexed in ${seconds} s (${work})`, ...notes].join("\n"));
  });
}

export function printGraph(started: Started, format: keyof typeof GRAPH_FORMATS): Promise<number> {
  return forEachRoot(started, "wholeGraph", ({ data }) => print(GRAPH_FORMATS[format](data)), 1);
}
