/** What git knows of a work tree besides its `.gitignore` files: further ignore rules, and which files are tracked. */

import { sep } from "node:path";
import { firstIndex } from "../../base/binary-search.ts";
import { BoundedCache } from "../../base/bounded-cache.ts";
import { attempt, isHostFailure, ToolError } from "../../base/errors.ts";
import { aliasOf, onHost } from "../../base/host-paths.ts";
import { LIMITS } from "../../base/limits.ts";
import { composed } from "../../base/paths.ts";
import type { OpenFile } from "../../hosts/host.ts";
import { readAll, stampOf } from "../../hosts/read-helpers.ts";
import { decodeFile } from "../../text/encoding/codec.ts";
import type { View } from "../view.ts";
import { type GitFiles, settingsIn } from "./config.ts";
import { type IndexFile, parseIndex, SUBMODULE } from "./index-file.ts";

export type Tracking = "file" | "submodule" | "folder" | undefined;

const KEPT_NAMES = 1_000_000;
const indexes = new BoundedCache<{ stamp: string; index: IndexFile }>(KEPT_NAMES);

/** These files count wherever they are, and are never shown. */
async function withGitFile<T>(view: View, path: string, use: (file: OpenFile) => Promise<T>): Promise<T | undefined> {
  const outcome = await attempt(async () => view.open({ path: await view.host.realPath(path) }, use));
  if (isHostFailure(outcome)) throw outcome;
  return outcome instanceof ToolError ? undefined : outcome;
}

function indexAt(view: View, path: string, idBytes: number): Promise<IndexFile | undefined> {
  return withGitFile(view, path, async (file) => {
    // It ends in its own checksum, unless git was told to leave that as zeros.
    const checksum = (await file.read(Math.max(file.size - idBytes, 0), idBytes)).toString("hex");
    const stamp = /[^0]/.test(checksum) ? checksum : stampOf(file.stat);
    const known = indexes.get(path);
    if (known && known.stamp === stamp) return known.index;
    const bytes = (await readAll(file)) as Buffer;
    try {
      const index = parseIndex(bytes, idBytes);
      if (stamp) indexes.set(path, { stamp, index }, index.names.length);
      return index;
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      // Git itself would stop here. The walk goes on by the ignore rules alone.
      return undefined;
    }
  });
}

const lowerCased = new WeakMap<string[], string[]>();

async function trackedNames(view: View, gitDir: string, idBytes: number, ignoresCase: boolean): Promise<string[]> {
  const { join } = view.paths;
  const { names: own = [], shared } = (await indexAt(view, join(gitDir, "index"), idBytes)) ?? {};
  const base = shared && (await indexAt(view, join(gitDir, `sharedindex.${shared.id}`), idBytes));
  const names = base ? [...base.names.filter((_, at) => !shared.deleted.has(at)), ...own].sort() : own;
  if (!ignoresCase) return names;
  lowerCased.set(names, lowerCased.get(names) ?? names.map((name) => name.toLowerCase()).sort());
  return lowerCased.get(names) as string[];
}

function filesOf(view: View, top: string): GitFiles & { configFolder: string; onMachine(path: string): string } {
  const { paths, host, guard } = view;
  const alias = aliasOf(top, paths);
  const home = alias === undefined ? host.home : (guard.hostOf(top)?.home as string);
  return {
    paths,
    configFolder: paths.join(
      (alias === undefined && process.env.XDG_CONFIG_HOME) || paths.join(home, ".config"),
      "git",
    ),
    onMachine: (path) => (alias === undefined ? paths.resolve(path) : onHost(alias, path, paths)),
    resolve: (folder, path) => (path.startsWith("~/") ? paths.join(home, path.slice(2)) : paths.resolve(folder, path)),
    async text(path) {
      const bytes = await withGitFile(view, path, (file) => readAll(file, LIMITS.ignoreFileBytes));
      return bytes && decodeFile(bytes);
    },
  };
}

/** Undefined if the folder's `.git` is no repository. */
export async function gitFolderOf(
  view: View,
  top: string,
): Promise<{ files: ReturnType<typeof filesOf>; gitDir: string; commonDir: string; head: string } | undefined> {
  const files = filesOf(view, top);
  const { join } = view.paths;
  const pointer = /^gitdir: (.*)/.exec((await files.text(join(top, ".git"))) ?? "")?.[1];
  const gitDir = files.resolve(top, pointer?.trim() ?? ".git");
  const [head, common = "."] = await Promise.all(["HEAD", "commondir"].map((name) => files.text(join(gitDir, name))));
  return head === undefined ? undefined : { files, gitDir, commonDir: files.resolve(gitDir, common.trim()), head };
}

interface Facts {
  top: string;
  ignoresCase: boolean;
  /** `info/exclude` and the user's own ignore file, the stronger first. */
  excludes: { file: string; text: string }[];
  names: readonly string[];
}

export class WorkTree {
  readonly top: string;
  readonly ignoresCase: boolean;
  readonly excludes: Facts["excludes"];
  readonly #names: readonly string[];

  private constructor(facts: Facts) {
    ({ top: this.top, ignoresCase: this.ignoresCase, excludes: this.excludes, names: this.#names } = facts);
  }

  /** Undefined if the folder's `.git` is no repository. */
  static async at(view: View, top: string): Promise<WorkTree | undefined> {
    const found = await gitFolderOf(view, top);
    if (!found) return undefined;
    const { files, gitDir, commonDir } = found;
    const { join } = view.paths;
    const named = aliasOf(top, view.paths) === undefined ? process.env.GIT_CONFIG_GLOBAL : undefined;
    const configs = [
      files.onMachine("/etc/gitconfig"),
      ...(named ? [named] : [join(files.configFolder, "config"), files.resolve(top, "~/.gitconfig")]),
      join(commonDir, "config"),
      join(gitDir, "config.worktree"),
    ];
    const settings = new Map((await Promise.all(configs.map((file) => settingsIn(file, gitDir, files)))).flat());
    const ignoresCase = /^(true|yes|on|1)$/i.test(settings.get("core.ignorecase") ?? "");
    const setting = settings.get("core.excludesfile");
    const usersOwn = setting === undefined ? join(files.configFolder, "ignore") : files.resolve(top, setting);
    const [names, ...excludes] = await Promise.all([
      trackedNames(view, gitDir, settings.get("extensions.objectformat") === "sha256" ? 32 : 20, ignoresCase),
      ...[join(commonDir, "info", "exclude"), usersOwn].map(async (file) => ({
        file,
        text: (await files.text(file)) ?? "",
      })),
    ]);
    return new WorkTree({ top, ignoresCase, excludes, names });
  }

  /** Whether a walk would now see other files. A `git status` rewrites the index, but leaves its names as they were. */
  async isOutdated(view: View): Promise<boolean> {
    const now = await WorkTree.at(view, this.top);
    if (!now || JSON.stringify(now) !== JSON.stringify(this)) return true;
    const [old, names] = [this.#names, now.#names];
    return names !== old && (names.length !== old.length || names.some((name, at) => name !== old[at]));
  }

  /** A `folder` holds something that is tracked. */
  tracking(path: string): Tracking {
    const relative = path.slice(this.top.length).replaceAll(sep, "/").replace(/^\//, "");
    const following = (key: string): string => this.#names[firstIndex(this.#names, (name) => name >= key)] ?? "";
    // On macOS, git composes accents.
    for (const spelling of new Set([relative, composed(relative)])) {
      const bytes = Buffer.from(spelling).toString("latin1");
      const key = this.ignoresCase ? bytes.toLowerCase() : bytes;
      if (following(key) === key) return "file";
      if (following(key) === key + SUBMODULE) return "submodule";
      if (following(`${key}/`).startsWith(`${key}/`)) return "folder";
    }
    return undefined;
  }
}
