/** The open indexes, and the choice of one for a path. */

import { attempt, ToolError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { ancestors, isWithin } from "../../base/paths.ts";
import { TaskContext } from "../../base/task-context.ts";
import type { LocalHost } from "../../hosts/host.ts";
import { mirroredHost } from "../../hosts/mirrored-host.ts";
import { Guard, Rules } from "../../policy/guard.ts";
import { Permit } from "../../policy/permit.ts";
import { discardIndex, IndexStore } from "../../store/sqlite/index-store.ts";
import { rememberProject } from "../../store/sqlite/known-projects.ts";
import type { Store } from "../../store/store.ts";
import { Damaged } from "../../store/store.ts";
import { TooManyFiles } from "../../walk/file-tree.ts";
import { MANIFEST } from "../../walk/ignore-rules.ts";
import { View } from "../../walk/view.ts";
import { NoteCache } from "../summaries/note-cache.ts";
import type { IndexOptions, QueryOptions, Scope } from "../worker/messages.ts";
import { indexPath, notesPlace } from "./locations.ts";
import { Project } from "./project.ts";

export interface Opened {
  project: Project;
  /** Its file, or why it has none. */
  stored: string | ToolError;
  isRoot: boolean;
  key: string;
}

/** Of folders below a root, and of callers that see only a part of one. */
const MAX_NARROWED = 8;
const TOO_MANY_MEMORY_MS = 10 * 60_000;

export class Projects {
  readonly #host: LocalHost;
  readonly #store: Store;
  readonly #options: IndexOptions;
  readonly #rules: Rules;
  /** By folder and permit, the least recently used first. */
  readonly #open = new Map<string, Opened>();
  readonly #books = new Map<string, NoteCache>();
  readonly #tooLargeAt = new Map<string, number>();

  constructor(host: LocalHost, store: Store, options: IndexOptions) {
    this.#host = host;
    this.#store = store;
    this.#options = options;
    this.#rules = new Rules({ ...options.rules, paths: host.paths });
  }

  touch(paths: readonly string[] | undefined): void {
    for (const { project } of this.#open.values()) for (const path of paths ?? [undefined]) project.tree.touch(path);
  }

  /** An exclusion may have made a folder small enough. */
  forgetSizes(): void {
    this.#tooLargeAt.clear();
  }

  notes(scope: Scope): NoteCache {
    const place = notesPlace(this.#options, scope);
    const book = this.#books.get(place.folder) ?? new NoteCache(this.#store, place);
    this.#books.set(place.folder, book);
    return book;
  }

  /** The root's index; or, if the root is too large or skips the path, that of the project around the path. */
  async choose({ scope, entersSkipped }: QueryOptions): Promise<Opened> {
    const { paths } = this.#host;
    let refusal: ToolError | undefined;
    for await (const folder of this.#candidates(scope)) {
      const opened = await attempt(() => this.#looked(scope, folder));
      if (opened instanceof TooManyFiles) refusal = opened;
      else if (opened instanceof ToolError) throw opened;
      else {
        const { tree } = opened.project;
        if (tree.has(tree.relative(scope.path))) return opened;
        refusal = undefined;
        if (!entersSkipped || (!scope.isFolder && tree.has(tree.relative(paths.dirname(scope.path))))) break;
      }
    }
    throw (
      refusal ??
      new ToolError(
        "UNAVAILABLE",
        "It is not indexed, being ignored, hidden or excluded.",
        "Use outline or search_text.",
      )
    );
  }

  /** After a failure. A damaged file goes too, and the next question builds it again. */
  async drop(opened: Opened, error?: unknown): Promise<void> {
    const { project, stored, key } = opened;
    if (this.#open.get(key) !== opened) return;
    this.#open.delete(key);
    if (error instanceof Damaged && error.path === stored) discardIndex(stored);
    await project.close();
  }

  async close(): Promise<void> {
    await Promise.all([...this.#open.values()].map((opened) => this.drop(opened)));
  }

  async *#candidates({ root, path, isFolder, mirror }: Scope): AsyncGenerator<string> {
    const { paths } = this.#host;
    yield root;
    if (mirror) return;
    const above = [...ancestors(path, paths)].slice(isFolder ? 0 : 1).filter((each) => !isWithin(root, each, paths));
    const found = new Map<unknown, string>();
    for (const folder of above)
      for (const { name } of await this.#host.list(folder)) {
        const mark = name === ".git" ? name : MANIFEST.test(name) && MANIFEST;
        if (!found.has(mark)) found.set(mark, folder);
      }
    yield* new Set([found.get(".git"), found.get(MANIFEST), above[0]].filter((folder) => folder !== undefined));
  }

  async #looked(scope: Scope, folder: string): Promise<Opened> {
    const key = JSON.stringify([folder, scope.permit ?? scope.mirror]);
    if (Date.now() - (this.#tooLargeAt.get(key) ?? 0) < TOO_MANY_MEMORY_MS)
      throw new TooManyFiles(folder, LIMITS.indexEntries);
    const isNew = !this.#open.has(key);
    const opened = this.#open.get(key) ?? this.#opened(scope, folder, key);
    this.#open.delete(key);
    this.#open.set(key, opened);
    for (const old of [...this.#open.values()].filter(({ isRoot }) => !isRoot).slice(0, -MAX_NARROWED))
      await this.drop(old);
    try {
      await opened.project.look();
      if (isNew && opened.isRoot && !scope.isGranted) this.#remember(folder);
      return opened;
    } catch (error) {
      if (error instanceof TooManyFiles) this.#tooLargeAt.set(key, Date.now());
      await this.drop(opened, error);
      throw error;
    }
  }

  #remember(folder: string): void {
    const {
      stateDir,
      inProject,
      isVisiting,
      rules: { deny, allow, allowSensitive, privatePaths },
    } = this.#options;
    if (!isVisiting) rememberProject(stateDir, { folder, inProject, deny, allow, allowSensitive, privatePaths });
  }

  #opened(scope: Scope, folder: string, key: string): Opened {
    const host = scope.mirror ? mirroredHost(this.#host, scope.root, scope.mirror) : this.#host;
    const rules = scope.mirror
      ? new Rules({ ...this.#rules.options, paths: host.paths, deny: [], allowSensitive: true })
      : this.#rules;
    const guard = new Guard(rules, [scope.root], [], scope.permit && new Permit(scope.permit, host.paths));
    const view = new View({ host, guard, task: new TaskContext() }, folder);
    const notes = this.notes(scope);
    const path = indexPath(this.#options, scope, folder);
    const open = (stored: Opened["stored"]): Opened => ({
      project: new Project(view, folder, new IndexStore(stored === path ? path : undefined), notes),
      stored,
      isRoot: folder === scope.root && !scope.permit && !scope.mirror,
      key,
    });
    for (let isRetry = false; ; isRetry = true) {
      try {
        return open(path);
      } catch (error) {
        if (!(error instanceof ToolError)) throw error;
        if (isRetry) return open(error);
        // A format from nowhere is damage too: each version has a file of its own.
        if (error instanceof Damaged || error.code === "UNAVAILABLE") discardIndex(path);
      }
    }
  }
}
