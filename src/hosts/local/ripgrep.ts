import { createRequire } from "node:module";
import { Readable } from "node:stream";
import { ToolError } from "../../base/errors.ts";
import { clipped } from "../../base/format.ts";
import { KIB } from "../../base/limits.ts";
import type { TaskContext } from "../../base/task-context.ts";
import type { Query } from "../../text/search-pattern.ts";
import type { Chunks, FoundMatch, OpenFile, Searcher, Tally } from "../host.ts";
import { Copies, type HeldFile } from "./copies.ts";
import type { LocalFile } from "./local-file.ts";
import { foundLines, foundMatches, type OpenEnd } from "./ripgrep-output.ts";

const WINDOWS = process.platform === "win32";
/** What a command line holds, with room for the pattern and the environment. */
const OPERAND_CHARACTERS = WINDOWS ? 16 * KIB : 200 * KIB;
const FIRST_EXTRA_DESCRIPTOR = 3;
const TALLY_FLAGS: Record<Tally, string[]> = {
  files: ["--count", "--max-count=1"],
  lines: ["--count"],
  matches: ["--count-matches"],
};

interface RunOptions {
  cwd?: string;
  descriptors?: number[];
  input?: Chunks;
  /** Given what ripgrep said of files that it could not read. Without it, that is an error. */
  onComplaints?: (text: string) => void;
}

/** Where `@vscode/ripgrep` keeps it. That package's own entry is an ES module, which the bundle avoids loading. */
function program(): string {
  try {
    const resolve = createRequire(require.resolve("@vscode/ripgrep")).resolve;
    return resolve(`@vscode/ripgrep-${process.platform}-${process.arch}/bin/rg${WINDOWS ? ".exe" : ""}`);
  } catch (error) {
    throw new ToolError(
      "UNAVAILABLE",
      "ripgrep is not installed for this platform.",
      "Reinstall Haft with its optional dependencies.",
      error,
    );
  }
}

function queryFlags({ regex, caseSensitive, wholeWord, multiline, namesCr }: Query): string[] {
  return [
    ...["--no-config", "--no-ignore", "--no-mmap", "--with-filename", `--regexp=${regex}`],
    caseSensitive ? "--case-sensitive" : "--ignore-case",
    ...(namesCr ? [] : ["--crlf"]),
    ...(wholeWord ? ["--word-regexp"] : []),
    ...(multiline ? ["--multiline"] : []),
  ];
}

function failure(complaints: string): ToolError {
  const reason = /^error: (.*)/m.exec(complaints)?.[1] ?? complaints.replace(/^rg: /, "").split("\n")[0] ?? "";
  return /regex|literal|pattern/.test(complaints)
    ? new ToolError(
        "INVALID_INPUT",
        `Bad regex: ${clipped(reason, 200)}.`,
        "Escape special characters, or drop isRegex.",
      )
    : new ToolError(
        "IO_ERROR",
        `The search failed: ${clipped(reason, 200) || "ripgrep was killed"}.`,
        "Retry on fewer files.",
      );
}

export function checkStatus(status: number | null, complaints: string, onComplaints: RunOptions["onComplaints"]): void {
  if (status === 2 && onComplaints && /^rg: \.[\\/]/.test(complaints)) onComplaints(complaints);
  else if (status !== 0 && status !== 1) throw failure(complaints);
}

/** ripgrep's output. It is stopped when the call is cancelled or the reader has had enough. */
async function* run(
  args: string[],
  { cwd, descriptors = [], input, onComplaints }: RunOptions,
  task: TaskContext,
): AsyncGenerator<Buffer> {
  const { spawn } = await import("node:child_process");
  const child = spawn(program(), args, {
    cwd,
    stdio: [input ? "pipe" : "ignore", "pipe", "pipe", ...descriptors],
    signal: task.signal,
    windowsHide: true,
  });
  let complaints = "";
  child.on("error", (error) => (complaints += error.message));
  child.stderr?.setEncoding("utf8").on("data", (text: string) => (complaints += text));
  const ended = new Promise<number | null>((resolve) => child.on("close", resolve));
  const feed = input && Readable.from(input, { highWaterMark: 1 });
  const fed = feed && new Promise((resolve) => feed.on("close", resolve));
  // A closed pipe only means that ripgrep has been stopped.
  if (child.stdin) feed?.on("error", (error) => child.stdout?.destroy(error)).pipe(child.stdin.on("error", () => {}));
  try {
    yield* child.stdout as AsyncIterable<Buffer>;
    const status = await ended;
    task.signal.throwIfAborted();
    checkStatus(status, complaints, onComplaints);
  } finally {
    child.kill();
    feed?.destroy();
    // The file must not be closed while a read of it is under way.
    await fed;
  }
}

async function* bytesFrom(file: OpenFile, from: number): AsyncGenerator<Buffer> {
  for (let offset = from; ; ) {
    const chunk = await file.read(offset, 64 * KIB);
    if (chunk.length === 0) return;
    offset += chunk.length;
    yield chunk;
  }
}

/** Hands over the open files themselves, so that ripgrep reads exactly what the guard has judged. */
function inherit(files: readonly (LocalFile | HeldFile)[]): { operands: string[]; descriptors: number[] } {
  // macOS shares one offset among all who open a descriptor anew, so a second search would start at the end.
  if (process.platform !== "linux")
    return { operands: files.map((file) => ("heldAs" in file ? file.heldAs : file.path)), descriptors: [] };
  const descriptors: number[] = [];
  const operands = files.map((file) =>
    "heldAs" in file ? file.heldAs : `/dev/fd/${FIRST_EXTRA_DESCRIPTOR + descriptors.push(file.descriptor) - 1}`,
  );
  return { operands, descriptors };
}

export function indexByName(operands: readonly string[]): Map<string, number> {
  return new Map(operands.map((name, index) => [name === "-" ? "<stdin>" : name, index]));
}

/** Relative paths as operands, in groups that each fit a command line. */
export function* commandLines(paths: readonly string[], characters: number): Generator<string[]> {
  let [line, length] = [[] as string[], 0];
  for (const path of paths) {
    line.push(`./${path}`);
    length += path.length + 5;
    if (length < characters) continue;
    yield line;
    [line, length] = [[], 0];
  }
  if (line.length > 0) yield line;
}

export async function countsBy(
  query: Query,
  tally: Tally,
  operandGroups: Iterable<string[]>,
  runWith: (args: string[], onComplaints: (text: string) => void) => AsyncIterable<Buffer>,
): ReturnType<Searcher["count"]> {
  const counts = new Map<string, number>();
  const unreadable: string[] = [];
  const onComplaints = (text: string): void => {
    for (const [, name] of text.matchAll(/^rg: \.[\\/](.*): .*$/gm)) unreadable.push(name as string);
  };
  const flags = [...queryFlags(query), ...TALLY_FLAGS[tally], "--hidden", "--binary", "--max-depth=1", "--null", "--"];
  for (const operands of operandGroups) {
    const chunks: Buffer[] = [];
    for await (const chunk of runWith(flags.concat(operands), onComplaints)) chunks.push(chunk);
    const rows = Buffer.concat(chunks)
      .toString()
      .matchAll(/\.[\\/]([^\0]*)\0(\d+)\r?\n/g);
    for (const [, path, count] of rows) counts.set(path as string, Number(count));
  }
  return { counts, unreadable };
}

export function lineFlags(query: Query, context: number): string[] {
  const layout = ["--null", "--line-number", "--column", "--byte-offset", "--no-heading", "--no-context-separator"];
  return [...queryFlags(query), ...layout, "--text", "--threads=1", `--context=${context}`, "--"];
}

async function matchesIn(
  query: Query,
  files: readonly (LocalFile | HeldFile)[],
  template: string | undefined,
  task: TaskContext,
): Promise<FoundMatch[][]> {
  const { operands, descriptors } = inherit(files);
  const replace = template === undefined ? [] : [`--replace=${template}`];
  const flags = [...queryFlags(query), "--json", "--text", "--threads=1", ...replace, "--"];
  const openEnds: OpenEnd[] = [];
  const output = run([...flags, ...operands], { descriptors }, task);
  const found = await foundMatches(output, indexByName(operands), (end) => openEnds.push(end));
  // ripgrep leaves out an empty match, such as `$`, at the very end of a file with no final newline.
  for (const { matches, offset, lines } of openEnds) {
    const again = run([...flags, "-"], { input: [lines, Buffer.from("\n")] }, task);
    const [ended = []] = await foundMatches(again, indexByName(["-"]));
    const missed = ended.find(({ start, matched }) => start === lines.length && matched.length === 0);
    if (missed && matches.at(-1)?.start !== offset + missed.start)
      matches.push({ ...missed, start: offset + missed.start });
  }
  return found;
}

export const ripgrep: Searcher = {
  count: (query, tally, cwd, relativePaths, task) =>
    countsBy(query, tally, commandLines(relativePaths, OPERAND_CHARACTERS), (args, onComplaints) =>
      run(args, { cwd, onComplaints }, task),
    ),

  async *lines(query, files, { context, offset }, task) {
    const copies = new Copies();
    try {
      const { operands, descriptors } = inherit(await copies.localOf(files, task));
      const input = offset && files[0] ? bytesFrom(files[0], offset) : undefined;
      if (input) operands[0] = "-";
      const output = run([...lineFlags(query, context), ...operands], { descriptors, input }, task);
      yield* foundLines(output, indexByName(operands));
    } finally {
      await copies.remove();
    }
  },

  async matches(query, files, template, task) {
    const copies = new Copies();
    try {
      return await matchesIn(query, await copies.localOf(files, task), template, task);
    } finally {
      await copies.remove();
    }
  },
};
