/** Searches with the host's ripgrep. Without one, its grep narrows the files, and copies of those are matched here. */
import fs from "node:fs";
import type { PlatformPath } from "node:path";
import { attempt, isHostFailure, ToolError } from "../../base/errors.ts";
import { formatSize } from "../../base/format.ts";
import { withoutAlias } from "../../base/host-paths.ts";
import { LIMITS } from "../../base/limits.ts";
import { inParallel, type TaskContext } from "../../base/task-context.ts";
import type { Query } from "../../text/search-pattern.ts";
import { quoted } from "../../text/shell-words.ts";
import type { FoundLine, OpenFile, ReadableFiles, Searcher, Tally } from "../host.ts";
import { Copies } from "../local/copies.ts";
import { checkStatus, commandLines, countsBy, indexByName, lineFlags, ripgrep } from "../local/ripgrep.ts";
import { foundLines } from "../local/ripgrep-output.ts";
import type { Link } from "./link.ts";
import { OPERAND_CHARACTERS, outputOf, streamed } from "./scripts.ts";

/** Files that can match without holding the literal's bytes: UTF-16, and letters that fold to k and s. */
const ALWAYS_NARROWED_TO = [String.raw`\377\376`, String.raw`\376\377`, String.raw`\342\204\252`, String.raw`\305\277`];
const COPIES_AT_ONCE = 64;

/** One serves one call. */
export class SshSearcher implements Searcher {
  readonly #link: Link;
  readonly #files: ReadableFiles;
  readonly #paths: PlatformPath;
  readonly #needsSudo: (path: string) => boolean;
  readonly #fetched = new Set<string>();
  #room: number = LIMITS.remoteSearchBytes;

  constructor(link: Link, files: ReadableFiles, needsSudo: (path: string) => boolean) {
    this.#link = link;
    this.#files = files;
    this.#paths = link.spelling.paths;
    this.#needsSudo = needsSudo;
  }

  async count(
    query: Query,
    tally: Tally,
    folder: string,
    relativePaths: readonly string[],
    task: TaskContext,
  ): ReturnType<Searcher["count"]> {
    const { hasRipgrep, hasShell } = (await this.#link.session()).facts;
    if (hasRipgrep && !relativePaths.some((name) => this.#needsSudo(this.#paths.join(folder, name))))
      return countsBy(query, tally, commandLines(relativePaths, OPERAND_CHARACTERS), (args, onComplaints) =>
        this.#ripgrep(`cd ${quoted(withoutAlias(folder, this.#paths))} && `, args, task, onComplaints),
      );
    const candidates =
      query.required && hasShell ? await this.#narrowed(query.required, folder, relativePaths, task) : relativePaths;
    const unreadable: string[] = [];
    const copies = new Copies();
    try {
      await inParallel([...candidates.entries()], COPIES_AT_ONCE, async ([number, name]) => {
        const file = await attempt(() => this.#files.open(this.#paths.join(folder, name)));
        if (isHostFailure(file)) throw file;
        if (file instanceof ToolError) return void unreadable.push(name);
        await this.#paidFor(file)
          .then(() => copies.add(number, file, task))
          .finally(() => file.close());
      });
      const { counts } = await ripgrep.count(query, tally, copies.folder, fs.readdirSync(copies.folder), task);
      return {
        counts: new Map([...counts].map(([number, count]) => [candidates[Number(number)] as string, count])),
        unreadable,
      };
    } finally {
      await copies.remove();
    }
  }

  async *lines(
    query: Query,
    files: readonly OpenFile[],
    options: { context: number; offset?: number },
    task: TaskContext,
  ): AsyncGenerator<FoundLine[]> {
    // Its output is read line by line, with a name in each.
    if (
      (await this.#link.session()).facts.hasRipgrep &&
      !files.some(({ path, decodedFrom }) => decodedFrom || path.includes("\n") || this.#needsSudo(path))
    ) {
      const operands = files.map(({ path }) => withoutAlias(path, this.#paths));
      const feed = options.offset
        ? `tail -c +${options.offset + 1} ${quoted(operands.splice(0, 1, "-")[0] as string)} | `
        : "";
      return yield* foundLines(
        this.#ripgrep(feed, [...lineFlags(query, options.context), ...operands], task),
        indexByName(operands),
      );
    }
    yield* ripgrep.lines(query, files, options, task);
  }

  /** Always here: an older ripgrep cannot expand a replacement into its JSON, and the files are needed anyway. */
  readonly matches = ripgrep.matches;

  async *#ripgrep(
    before: string,
    args: string[],
    task: TaskContext,
    onComplaints?: (text: string) => void,
  ): AsyncGenerator<Buffer> {
    const { status, complaints } = yield* streamed(
      this.#link.channels,
      `${before}rg ${args.map(quoted).join(" ")}`,
      task,
    );
    // Before version 14 it does not put its name in front.
    checkStatus(status, complaints.replace(/^(?=\.\/)/gm, "rg: "), onComplaints);
  }

  /** grep's list has no safe separator, and leaves out what it cannot read. Such files are passed on as they are. */
  async #narrowed(literal: string, folder: string, names: readonly string[], task: TaskContext): Promise<string[]> {
    const patterns = [quoted(literal), ...ALWAYS_NARROWED_TO.map((bytes) => `"$(printf '${bytes}')"`)].map(
      (each) => `-e ${each}`,
    );
    const scripts = [...commandLines(names, OPERAND_CHARACTERS)].map(
      (operands) => `set -- ${operands.map(quoted).join(" ")}
        grep -liF ${patterns.join(" ")} "$@" || [ $? -lt 126 ] || printf '%s\\n' "$@"
        for f do [ -r "$f" ] || printf '%s\\n' "$f"; done`,
    );
    const output = await outputOf(
      this.#link.channels,
      `cd ${quoted(withoutAlias(folder, this.#paths))}\n${scripts.join("\n")}`,
      task,
    );
    const listed = new Set(output.toString().split("\n"));
    return names.filter((name) => name.includes("\n") || listed.has(`./${name}`));
  }

  async #paidFor({ path, size }: OpenFile): Promise<void> {
    if (!this.#fetched.has(path)) this.#room -= size;
    this.#fetched.add(path);
    if (this.#room >= 0) return;
    const problem = `${this.#link.alias} has no ripgrep, and this search would fetch over ${formatSize(LIMITS.remoteSearchBytes)} from it.`;
    throw new ToolError("TOO_LARGE", problem, "Narrow path or pattern, or search for a longer literal.");
  }
}
