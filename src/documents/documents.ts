/** PDF, Word and Excel files as text. They are parsed in a process of their own, where a bad file costs only itself. */
import { join } from "node:path";
import { BoundedCache } from "../base/bounded-cache.ts";
import { ToolError } from "../base/errors.ts";
import { clipped } from "../base/format.ts";
import { hashOf } from "../base/hash.ts";
import { LIMITS, MIB } from "../base/limits.ts";
import type { TaskContext } from "../base/task-context.ts";

export type DocumentKind = "pdf" | "docx" | "xlsx";

export interface Request {
  kind: DocumentKind;
  pages?: [first: number, last: number][];
  sheet?: string;
}

interface Extracted {
  text: string;
  summary: string;
}

export type Extraction = Extracted | { badChoice: string } | { failure: string };

const MAX_OUTPUT_BYTES = 64 * MIB;
/** Paging through a document would otherwise parse it again for each page. */
const recent = new BoundedCache<Extracted>(8 * MIB);

export function documentKind(path: string): DocumentKind | undefined {
  const extension = /\.(pdf|docx|xlsx|xlsm)$/i.exec(path)?.[1]?.toLowerCase();
  return (extension === "xlsm" ? "xlsx" : extension) as DocumentKind | undefined;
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

async function runReader(request: Request, bytes: Buffer, task: TaskContext): Promise<Extraction> {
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
        resolve(JSON.parse(output) as Extraction);
      } catch {
        resolve({
          failure: output ? "it holds too much text" : error?.killed ? "it takes too long" : "the parser crashed",
        });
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
  if ("badChoice" in extraction)
    throw new ToolError("INVALID_INPUT", `${shown} ${extraction.badChoice}.`, "Choose one that it has.");
  if ("failure" in extraction) {
    const reason = clipped(extraction.failure.split(/\n| \? | If it is/)[0] as string, 150).replace(/\.$/, "");
    const next = `It may be damaged, locked by a password or of another format${request.kind === "pdf" ? "; if it is huge, pass pages" : ""}.`;
    throw new ToolError("NOT_TEXT", `${shown} cannot be read as ${request.kind.toUpperCase()}: ${reason}.`, next);
  }
  recent.set(key, extraction, extraction.text.length);
  return extraction;
}
