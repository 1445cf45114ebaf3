/** All of a project's files that a language server may read, and what becomes of them. The caller's policy applies later. */

import { attempt, ToolError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { TaskContext } from "../base/task-context.ts";
import { withCellsShown } from "../documents/notebooks.ts";
import type { LocalHost } from "../hosts/host.ts";
import { readAll, stampOf } from "../hosts/read-helpers.ts";
import { codeLanguageOf } from "../languages/languages.ts";
import { Guard, Rules } from "../policy/guard.ts";
import { TextFile } from "../text/encoding/text-file.ts";
import { FileTree } from "../walk/file-tree.ts";
import type { LocalView } from "../walk/view.ts";
import { View } from "../walk/view.ts";

/** The protocol's numbers. */
export const FILE_EVENT = { created: 1, changed: 2, deleted: 3 } as const;
export type FileEvents = Map<string, (typeof FILE_EVENT)[keyof typeof FILE_EVENT]>;

const PACKAGES = /^(node_modules|site-packages)$/;
const NEVER_SOURCE = /^(\.(git|hg|cache|next|nuxt|turbo|tox|nox|\w+_cache|haft)|__pycache__)$/;
const READ_BY_SERVERS = /\.(jsonc?|toml|cfg|mod|work|clangd)$|^compile_flags\.txt$/;

export class ProjectFiles {
  readonly tree: FileTree;
  readonly view: LocalView;
  /** Each gets the events, by absolute path, until its owner takes them. */
  readonly readers = new Set<FileEvents>();
  packageFolders: string[] = [];
  /** Differs once packages have been installed or removed. */
  packagesStamp = "";
  #links: string[] = [];
  readonly #stamps = new Map<string, string | undefined>();
  #hidden?: { key: string; paths: string[] };
  #queue: Promise<unknown> = Promise.resolve();

  constructor(host: LocalHost, rules: Rules, top: string) {
    const guard = new Guard(new Rules({ ...rules.options, deny: [], allowSensitive: true }), [top]);
    this.view = new View({ host, guard, task: new TaskContext() }, top);
    this.tree = new FileTree(this.view, top, () => {}, {
      walk: { includeHidden: true, includeIgnored: true },
      skips: (name) => PACKAGES.test(name) || NEVER_SOURCE.test(name),
    });
  }

  refresh(): Promise<void> {
    const refreshed = this.#queue.then(() => this.#refresh());
    this.#queue = refreshed.catch(() => this.tree.touch());
    return refreshed;
  }

  /** As an edit would see it. Undefined if it is not there, is no text, or is too large. */
  async text(path: string): Promise<string | undefined> {
    const file = await attempt(async () => {
      const bytes = await this.view.open({ path }, (opened) => readAll(opened, 5 * LIMITS.parseBytes));
      return bytes && TextFile.open(bytes);
    });
    return file instanceof ToolError ? undefined : file && withCellsShown(path, file.content.text);
  }

  /** The path with its links resolved, if they can be. */
  async real(path: string): Promise<string> {
    const real = this.#stamps.has(path) ? path : await attempt(() => this.view.host.realPath(path));
    return real instanceof ToolError ? path : real;
  }

  /** The files that this guard refuses, and the links to such files. */
  async hiddenFrom(guard: Guard): Promise<string[]> {
    const key = JSON.stringify([this.tree.version, guard.permit?.key, guard.roots]);
    if (this.#hidden?.key !== key)
      this.#hidden = { key, paths: [...this.#stamps.keys()].filter((path) => guard.refusal(path, "read")) };
    const linked: string[] = [];
    for (const path of this.#links) if (guard.refusal(await this.real(path), "read")) linked.push(path);
    return [...this.#hidden.paths, ...linked];
  }

  async #refresh(): Promise<void> {
    const { tree, view } = this;
    const isRead = (path: string): boolean => {
      const name = view.paths.basename(path);
      return codeLanguageOf(name) !== undefined || READ_BY_SERVERS.test(name);
    };
    const suspects = await tree.refreshExactly();
    for (const relative of [...(suspects ?? [])].filter(isRead)) {
      const path = tree.absolute(relative);
      const stat = tree.paths.has(relative) ? await view.statOf({ path }) : undefined;
      const [wasThere, stamp] = [this.#stamps.has(path), stat && stampOf(stat)];
      if (stat ? stamp !== undefined && stamp === this.#stamps.get(path) : !wasThere) continue;
      if (stat) this.#stamps.set(path, stamp);
      else this.#stamps.delete(path);
      for (const events of this.readers) {
        const isNew = !wasThere || events.get(path) === FILE_EVENT.created;
        events.set(path, !stat ? FILE_EVENT.deleted : isNew ? FILE_EVENT.created : FILE_EVENT.changed);
      }
      await view.task.pause();
    }
    if (suspects) {
      const { leftOut } = tree;
      const leftFor = (wanted: string): string[] =>
        leftOut.flatMap(({ reason, examples }) => (reason === wanted ? examples : []));
      this.packageFolders = leftFor("excluded").filter((path) => PACKAGES.test(view.paths.basename(path)));
      this.#links = leftFor("link").filter(isRead);
    }
    const stats = await Promise.all(this.packageFolders.map((path) => view.statOf({ path })));
    this.packagesStamp = stats.map((stat) => stat?.modified).join();
  }
}
