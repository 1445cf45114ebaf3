/** One call's questions to the index. Every path in an answer passes the caller's guard through `shown`. */

import { attempt, ToolError } from "../../base/errors.ts";
import { clipped, counted } from "../../base/format.ts";
import { LIMITS } from "../../base/limits.ts";
import { isWithin } from "../../base/paths.ts";
import { readAll } from "../../hosts/read-helpers.ts";
import type { MentionQuery, Mentions } from "../../index/queries/mentions.ts";
import type { Queries } from "../../index/queries/queries.ts";
import type { AnswerTo, ArgumentsOf, IndexClient } from "../../index/worker/client.ts";
import type { IndexState, NoteChange, Scope } from "../../index/worker/messages.ts";
import type { Note } from "../../store/notes.ts";
import { decodeFile } from "../../text/encoding/codec.ts";
import { splitLines } from "../../text/lines.ts";
import { wordOffsets } from "../../text/words.ts";
import type { Existing } from "../place.ts";
import type { Workspace } from "../workspace.ts";
import { type Detail, indexNotes } from "./index-notes.ts";
import { sitesText } from "./sites.ts";

const SOURCE_LENGTH = 100;

export class CodeIndex {
  readonly #workspace: Workspace;
  readonly #index: IndexClient;
  readonly #deadline: number;
  readonly #states = new Map<string, IndexState>();
  /** By the path that was asked about, the folder whose index answered. */
  readonly #tops = new Map<string, string>();
  readonly #lines = new Map<string, Promise<string[] | ToolError>>();
  readonly #failures: string[] = [];
  #mirrored?: Scope;

  constructor(workspace: Workspace, index: IndexClient, waitMs: number = LIMITS.indexWaitMs) {
    this.#workspace = workspace;
    this.#index = index;
    this.#deadline = performance.now() + waitMs;
  }

  /** The path's; with none, those of all roots. */
  async scopes(path: string | undefined): Promise<Scope[]> {
    const { guard } = this.#workspace;
    const place = path || guard.roots.length === 0 ? await this.#workspace.existing(path || ".") : undefined;
    if (place && !guard.hostOf(place.path)) return [this.scopeOf(place)];
    if (place) {
      this.#mirrored = await (await import("./remote-scope.ts")).remoteScope(this.#workspace, this.#index, place);
      return [this.#mirrored];
    }
    return guard.roots
      .filter((root) => this.#outermost(root) === root)
      .map((root) => ({ root, path: root, isFolder: true, permit: this.#permitIn(root) }));
  }

  scopeOf({ path, stat }: { path: string; stat: Pick<Existing["stat"], "kind"> }): Scope {
    if (this.#workspace.guard.hostOf(path))
      throw new ToolError(
        "INVALID_INPUT",
        "That works only on this machine's files.",
        "On a host, use find_symbol, edit and exec.",
      );
    const root = this.#outermost(path);
    const granted = this.#workspace.guard.rootOf(path, "read") as string;
    const permit = this.#permitIn(root ?? granted);
    return { root: root ?? granted, isGranted: root === undefined, path, isFolder: stat.kind === "folder", permit };
  }

  async ask<Query extends keyof Queries>(
    scope: Scope,
    question: Query,
    args: ArgumentsOf<Query>,
    { entersSkipped = true } = {},
  ): Promise<AnswerTo<Query>["data"]> {
    const { task } = this.#workspace;
    const waitMs = Math.max(this.#deadline - performance.now(), 0);
    const { data, state } = await this.#index.ask(
      question,
      args,
      { scope, waitMs, entersSkipped },
      { signal: task.signal, onProgress: ({ done, total }) => task.report(`indexed ${done} of ${total} files`) },
    );
    this.#states.set(state.folder, state);
    this.#tops.set(scope.path, state.folder);
    return data;
  }

  /** The whole of the project that a scope is in. */
  async projectOf(scope: Scope): Promise<Scope> {
    if (!this.#tops.has(scope.path)) await this.ask(scope, "nothing", undefined);
    return { ...scope, path: this.#tops.get(scope.path) as string, isFolder: true };
  }

  /** A line of a file that the caller may read, cut around `word`. */
  async sourceLine(path: string, line: number, word: string): Promise<string | undefined> {
    const read = async (): Promise<string[]> => {
      const { root = "", mirror } = this.#mirrored ?? {};
      const bytes = await this.#workspace.open({ path: mirror ? mirror + path.slice(root.length) : path }, (file) =>
        readAll(file, 5 * LIMITS.parseBytes),
      );
      return bytes ? splitLines(await decodeFile(bytes)) : [];
    };
    if (!this.#lines.has(path) && this.shown(path)) this.#lines.set(path, attempt(read));
    const lines = await this.#lines.get(path);
    const text = lines instanceof ToolError ? undefined : lines?.[line - 1]?.trim();
    if (!text) return undefined;
    const end = (wordOffsets(text, word)[0] ?? 0) + word.length;
    const start = end > SOURCE_LENGTH - 10 ? end - SOURCE_LENGTH / 2 : 0;
    return `${start > 0 ? "…" : ""}${clipped(text.slice(start), SOURCE_LENGTH)}`.toWellFormed();
  }

  /** Asks in one scope after another. A root that cannot answer does not keep the others from it. */
  async *askEach<Query extends keyof Queries>(
    scopes: readonly Scope[],
    question: Query,
    argumentsFor: (index: number) => ArgumentsOf<Query>,
  ): AsyncGenerator<[index: number, data: AnswerTo<Query>["data"]]> {
    for (const [index, scope] of scopes.entries()) {
      const answer = await attempt(() => this.ask(scope, question, argumentsFor(index)));
      if (!(answer instanceof ToolError)) yield [index, answer];
      else if (this.#failures.push(answer.sentences) === scopes.length) throw answer;
    }
  }

  /** A note on the files that the index cannot parse, if any has one of the names or imports. `known` are shown already. */
  async mentionNotes(
    scopes: readonly Scope[],
    question: MentionQuery,
    known: readonly string[] = [],
  ): Promise<string[]> {
    const answers: Mentions[] = [];
    for (const scope of scopes) {
      const imported = question.imported?.filter((path) => isWithin(path, scope.root, this.#workspace.paths));
      const answer = await attempt(() => this.ask(scope, "mentions", { ...question, imported }));
      if (answer instanceof ToolError) return [`Files that Haft cannot parse were not searched. ${answer.problem}`];
      answers.push(answer);
    }
    const sites = this.visible(answers.flatMap((answer) => answer.sites)).filter(({ path }) => !known.includes(path));
    const more = answers.reduce((sum, answer) => sum + answer.more, 0);
    await this.#workspace.showedSites(sites);
    const rest = more > 0 ? `, and ${counted(more, "more file")} (search_text)` : "";
    return sites.length > 0 ? [`By text, as Haft cannot parse all files: ${sitesText(sites)}${rest}`] : [];
  }

  annotate(place: Existing, change: NoteChange): Promise<Note> {
    return this.#index.annotate(this.scopeOf(place), change);
  }

  /** Returns how many files there now wait for the LLM. */
  resummarize(place: Existing, minImportance: number): Promise<number> {
    if (!this.#index.hasLlm)
      throw new ToolError("UNAVAILABLE", "No LLM writes summaries.", "The user can start Haft with --llm-url.");
    return this.ask(this.scopeOf(place), "outdate", { minImportance });
  }

  /** Undefined if the caller may not read it. */
  shown(path: string): string | undefined {
    return this.#workspace.guard.refusal(path, "read") ? undefined : this.#workspace.show(path);
  }

  /** The rows that the caller may read, with their paths as printed. */
  visible<Row extends { path: string }>(rows: readonly Row[]): Row[] {
    return rows.flatMap((row) => {
      const path = this.shown(row.path);
      return path === undefined ? [] : { ...row, path };
    });
  }

  get isBuilding(): boolean {
    return [...this.#states.values()].some(({ waiting }) => waiting > 0);
  }

  /** What the answers so far may lack. */
  notes(detail: Detail): string[] {
    return [...this.#failures, ...indexNotes([...this.#states.values()], detail, (path) => this.shown(path))];
  }

  /** Callers who may read all of a root share its index. */
  #permitIn(root: string): Scope["permit"] {
    const { permit } = this.#workspace.guard;
    return permit?.below(root, "read") === true ? undefined : permit?.data;
  }

  #outermost(path: string): string | undefined {
    const { guard, host } = this.#workspace;
    return guard.roots.filter((root) => isWithin(path, root, host.paths)).sort((a, b) => a.length - b.length)[0];
  }
}
