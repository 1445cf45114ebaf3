/** Documents as text, and images as a model can take them. They are parsed in a process of their own, where a bad file costs only itself. */
import { join } from "node:path";
import { BoundedCache } from "../base/bounded-cache.ts";
import { ToolError } from "../base/errors.ts";
import { clipped } from "../base/format.ts";
import { hashOf } from "../base/hash.ts";
import { LIMITS, MIB } from "../base/limits.ts";
import type { TaskContext } from "../base/task-context.ts";

import type { Extracted, Refusal, Request } from "./messages.ts";

const MAX_OUTPUT_BYTES = 64 * MIB;
/** Paging through a document would otherwise parse it again for each page. */
const recent = new BoundedCache<Extracted>(8 * MIB);

/** Its ending, in upper case. */
export function documentKind(path: string): string | undefined {
  return /\.(pdf|doc[xm]|xls[xmb]?|ppt[xm]|od[tsp])$/i.exec(path)?.[1]?.toUpperCase();
}

export function parsePages(pages: string): Request["pages"] {
  return pages.split(",").map((part) => {
    const [, first, dash, last] = /^\s*(\d+)\s*(?:(-)\s*(\d*))?\s*$/.exec(part) ?? [];
    const range: [number, number] = [Number(first), dash ? Number(last || Number.MAX_SAFE_INTEGER) : Number(first)];
    if (range[0] >= 1 && range[1] >= range[0]) return range;
    throw new ToolError(
      "INVALID_INPUT",
      `pages "${clipped(pages, 40)}" is not understood.`,
      'Write it like "3" or "1-5,8".',
    );
  });
}

async function runReader(request: Request, bytes: Buffer, task: TaskContext): Promise<Extracted | Refusal> {
  const { execFile } = await import("node:child_process");
  // The build puts the reader beside every other file of the bundle.
  const script = join(__dirname, "document-reader.js");
  const options = {
    signal: task.signal,
    timeout: LIMITS.documentMs,
    killSignal: "SIGKILL",
    maxBuffer: MAX_OUTPUT_BYTES,
    windowsHide: true,
  } as const;
  return new Promise((resolve) => {
    const child = execFile(process.execPath, [script, JSON.stringify(request)], options, (error, output) => {
      try {
        resolve(JSON.parse(output) as Extracted | Refusal);
      } catch {
        const problem = output
          ? "holds too much text"
          : error?.killed
            ? "takes too long to read"
            : "has crashed the parser";
        resolve({ problem, next: "If it is huge, pass pages." });
      }
    });
    child.stdin?.on("error", () => {}).end(bytes);
  });
}

export async function readDocument(
  shown: string,
  bytes: Buffer,
  request: Request,
  task: TaskContext,
): Promise<Extracted> {
  const key = hashOf(bytes) + JSON.stringify(request);
  const extraction = recent.get(key) ?? (await runReader(request, bytes, task));
  task.signal.throwIfAborted();
  if ("problem" in extraction)
    throw new ToolError(
      extraction.isBadChoice ? "INVALID_INPUT" : "NOT_TEXT",
      `${shown} ${extraction.problem}.`,
      extraction.next,
    );
  if (!extraction.pictures?.length) recent.set(key, extraction, extraction.text.length);
  return extraction;
}
