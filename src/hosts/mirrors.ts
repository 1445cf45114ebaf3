/** Copies of hosts' projects on this machine, for the code index to read. They can be deleted at any time. */

import fs from "node:fs";
import { dirname, join } from "node:path";
import { attempt, isHostFailure, ToolError } from "../base/errors.ts";
import { formatSize } from "../base/format.ts";
import { hashOf, randomId } from "../base/hash.ts";
import { LIMITS } from "../base/limits.ts";
import { inParallel, type TaskContext } from "../base/task-context.ts";
import type { TreeFile } from "./host.ts";
import type { Hosts } from "./hosts.ts";
import { readFile, widthAt } from "./read-helpers.ts";

export interface MirrorRequest {
  top: string;
  /** Callers share a mirror only if they may read the same files. */
  key: string;
  /** The names of folders that never hold source. */
  skipped: readonly string[];
  /** The files that belong to the project, relative to `top`. */
  walk(): Promise<Set<string>>;
  /** Any other file is there only by its name and size. */
  isRead(file: TreeFile): boolean;
}

interface Mirror {
  /** Stands for all that decides which files belong. */
  layout?: string;
  belonging: ReadonlySet<string>;
  times: Map<string, number>;
  turn: Promise<unknown>;
}

const UNUSED_MS = 30 * 24 * 3600 * 1000;

/** A copy's time is the file's, and its fraction of a second tells which version it is. So every process can tell. */
function timeOf({ stat: { modified, changed, size, inode }, isSettled }: TreeFile): number {
  return (
    modified +
    (isSettled ? 1 + (Number.parseInt(hashOf(`${changed} ${size} ${inode}`).slice(0, 8), 16) % 99_800) / 100 : 0)
  );
}

export class Mirrors {
  readonly #hosts: Hosts;
  readonly #home: string;
  readonly #mirrors = new Map<string, Mirror>();
  /** The tops that have had one. */
  readonly tops = new Set<string>();

  constructor(hosts: Hosts, stateDir: string) {
    [this.#hosts, this.#home] = [hosts, join(stateDir, "index", "mirrors")];
  }

  /** Returns its folder, and the host's paths that have changed since this process last looked. */
  async update(request: MirrorRequest, task: TaskContext): Promise<{ folder: string; changed: string[] }> {
    const folder = join(this.#home, hashOf(`${request.top}\0${request.key}`).slice(0, 16));
    const mirror = this.#mirrors.get(folder) ?? { belonging: new Set(), times: new Map(), turn: Promise.resolve() };
    this.#mirrors.set(folder, mirror);
    const changed = mirror.turn.then(() => this.#update(mirror, folder, request, task));
    mirror.turn = changed.catch(() => {});
    return { changed: await changed, folder: fs.realpathSync.native(folder) };
  }

  async #update(
    mirror: Mirror,
    folder: string,
    { top, skipped, walk, isRead }: MirrorRequest,
    task: TaskContext,
  ): Promise<string[]> {
    const { paths, fresh } = this.#hosts;
    const all = await (await this.#hosts.remoteFiles(top)).filesBelow(top, skipped);
    const layout = hashOf(
      all
        .map((file) => `${file.path} ${file.path.endsWith(".gitignore") ? timeOf(file) : ""}`)
        .sort()
        .join("\0"),
    );
    if (layout !== mirror.layout) mirror.belonging = await walk();
    const files = all.filter(({ path }) => mirror.belonging.has(path) && !path.endsWith(".gitignore"));
    if (
      files.length > LIMITS.indexEntries ||
      files.reduce((sum, file) => sum + (isRead(file) ? file.stat.size : 0), 0) > LIMITS.mirrorBytes
    )
      throw new ToolError(
        "TOO_LARGE",
        `${top} has over ${LIMITS.indexEntries} files, or over ${formatSize(LIMITS.mirrorBytes)} of source.`,
        "Use outline or search_text.",
      );
    const times = new Map(files.map((file) => [file.path, timeOf(file)]));
    if (layout !== mirror.layout || !fs.existsSync(folder)) this.#tidy(folder, times);
    await inParallel(files, widthAt(top, paths), async (file) => {
      await task.pause(() => `fetching ${top}`);
      const [copy, time] = [join(folder, file.path), times.get(file.path) as number];
      if (file.isSettled && Math.abs((fs.statSync(copy, { throwIfNoEntry: false })?.mtimeMs ?? 0) - time) < 0.005)
        return;
      const bytes = isRead(file) ? await attempt(() => readFile(fresh, paths.join(top, file.path))) : undefined;
      if (isHostFailure(bytes)) throw bytes;
      if (bytes instanceof ToolError) return fs.rmSync(copy, { force: true });
      const temporary = join(folder, ".git", randomId());
      fs.writeFileSync(temporary, bytes ?? "");
      if (!bytes) fs.truncateSync(temporary, file.stat.size);
      fs.utimesSync(temporary, time / 1000, time / 1000);
      fs.mkdirSync(dirname(copy), { recursive: true });
      fs.renameSync(temporary, copy);
    });
    const known = mirror.times;
    const changed = [
      ...files
        .filter(({ path, isSettled }) => !isSettled || known.get(path) !== times.get(path))
        .map(({ path }) => path),
      ...[...known.keys()].filter((path) => !times.has(path)),
    ];
    Object.assign(mirror, { layout, times });
    this.tops.add(top);
    return changed.map((path) => paths.join(top, path));
  }

  /** Removes what has gone from the host, and the mirrors that nobody uses. */
  #tidy(folder: string, kept: ReadonlyMap<string, unknown>): void {
    const sweep = (below: string): boolean => {
      const isKept = fs.readdirSync(join(folder, below), { withFileTypes: true }).map((entry) => {
        const path = below + entry.name;
        if (path === ".git" || (entry.isDirectory() ? sweep(`${path}/`) : kept.has(path))) return true;
        fs.rmSync(join(folder, path), { recursive: true, force: true });
        return false;
      });
      return isKept.includes(true);
    };
    fs.mkdirSync(join(folder, ".git"), { recursive: true, mode: 0o700 });
    // In a work tree with no rules, the walker takes every file.
    fs.writeFileSync(join(folder, ".git", "HEAD"), "");
    fs.utimesSync(folder, new Date(), new Date());
    sweep("");
    for (const name of fs.readdirSync(this.#home))
      if (fs.statSync(join(this.#home, name)).mtimeMs < Date.now() - UNUSED_MS)
        fs.rmSync(join(this.#home, name), { recursive: true, force: true });
  }
}
