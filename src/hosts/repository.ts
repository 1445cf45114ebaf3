/** Reads a repository's history. Its settings may be a stranger's, so none of the programs that they can name is run. */
import type { PlatformPath } from "node:path";
import { ToolError } from "../base/errors.ts";
import { clipped } from "../base/format.ts";
import { isWithin } from "../base/paths.ts";
import type { GitBlob, Repository } from "./host.ts";

const SAFE_SETTINGS: [string, string][] = [
  ["core.fsmonitor", "false"],
  ["protocol.allow", "never"],
  ["log.showSignature", "false"],
];

type Run = (args: string[], input?: string) => Promise<Buffer>;

/** A folder as its own machine spells it, and the means to run git there. */
export interface GitPlace {
  folder: string;
  paths: PlatformPath;
  runner(variables: Record<string, string>): Run;
  text(path: string): Promise<string>;
  exists(path: string): Promise<boolean>;
}

export function gitFailure(complaint: string): ToolError {
  const cause = complaint.split("\n")[0]?.replace(/^fatal: /, "") || "no answer";
  return new ToolError("UNAVAILABLE", `git failed: ${clipped(cause, 120)}.`, 'Pass a time, such as "2h".');
}

function variablesFor(settings: readonly [string, string][]): Record<string, string> {
  return Object.fromEntries([
    ...settings.flatMap(([key, value], at) => [
      [`GIT_CONFIG_KEY_${at}`, key],
      [`GIT_CONFIG_VALUE_${at}`, value],
    ]),
    ["GIT_CONFIG_COUNT", String(settings.length)],
    ...["GIT_NO_LAZY_FETCH", "GIT_LITERAL_PATHSPECS"].map((name) => [name, "1"]),
    ["GIT_OPTIONAL_LOCKS", "0"],
    ["LC_ALL", "C"],
  ]);
}

/** A `.git` file can point to any repository on the machine, so the two must be seen to belong together. */
async function isOwn(run: Run, { folder, paths, text }: GitPlace): Promise<boolean> {
  const found = await run(["rev-parse", "--show-toplevel", "--git-dir", "--git-common-dir"]);
  const [top = "", own = "", common = ""] = String(found)
    .split("\n")
    .map((path) => paths.resolve(folder, path));
  const above = /^(.*?)[\\/]\.git([\\/]modules[\\/].+)?$/.exec(common)?.[1];
  if (!isWithin(folder, top, paths)) return false;
  // A repository that is no folder's `.git` was made with --separate-git-dir.
  if (own === common) return above === undefined || isWithin(top, above || paths.sep, paths);
  const backlink = await text(paths.join(own, "gitdir")).catch(() => "");
  return paths.resolve(own, "../..") === common && paths.resolve(own, backlink.trim(), "..") === top;
}

const fields = (output: Buffer): string[] => String(output).split("\0").filter(Boolean);

/** `git cat-file --batch` gives each as a line that ends in its size, the bytes, and a newline. */
function splitBlobs(output: Buffer, count: number): (Buffer | undefined)[] {
  let at = 0;
  return Array.from({ length: count }, () => {
    const start = output.indexOf("\n", at) + 1;
    const size = Number(/ blob (\d+)\n$/.exec(output.toString("latin1", at, start))?.[1] ?? -1);
    at = start + size + 1;
    return size < 0 ? undefined : output.subarray(start, start + size);
  });
}

export async function openRepository(place: GitPlace, signal: AbortSignal): Promise<Repository> {
  const { folder, paths } = place;
  const plain = place.runner(variablesFor(SAFE_SETTINGS));
  if (!(await isOwn(plain, place)))
    throw new ToolError("UNAVAILABLE", "Its .git points to another folder's repository.", 'Pass a time, such as "2h".');
  const filters = fields(await plain(["config", "-z", "--list", "--name-only"])).filter((key) =>
    key.startsWith("filter."),
  );
  const run = place.runner(variablesFor([...SAFE_SETTINGS, ...filters.map((key): [string, string] => [key, ""])]));
  const commitOf = async (...args: string[]): Promise<string | undefined> =>
    String(
      await run(args)
        .catch(() => signal.throwIfAborted())
        .then((output) => output ?? ""),
    ).trim() || undefined;
  return {
    commitNamed: (name) => commitOf("rev-parse", "--verify", "--quiet", "--end-of-options", `${name}^{commit}`),
    emptyTree: async () => String(await run(["hash-object", "-t", "tree", "--stdin"], "")).trim(),
    commitAt: (time) =>
      commitOf("rev-list", "-1", "--first-parent", `--before=${new Date(time).toISOString()}`, "HEAD"),

    async filesOf(commit) {
      const rows = fields(await run(["ls-tree", "-rlz", commit])).map((row) =>
        /^100\d+ blob (\w+) +(\d+)\t(.*)$/s.exec(row),
      );
      return new Map(
        rows.flatMap((row): [string, GitBlob][] =>
          row ? [[row[3] as string, { id: row[1] as string, size: Number(row[2]) }]] : [],
        ),
      );
    },

    async differingFrom(commit) {
      const [tracked, untracked] = await Promise.all([
        // Counting lines makes git compare the content of a file that has only been touched.
        run([
          "diff-index",
          "--numstat",
          "-z",
          "--no-renames",
          "--no-ext-diff",
          "--no-textconv",
          "--ignore-submodules=all",
          "--relative",
          commit,
        ]),
        run(["ls-files", "-oz", "--exclude-standard"]),
      ]);
      return [...new Set([...fields(tracked).map((row) => row.replace(/^\S+\t\S+\t/, "")), ...fields(untracked)])];
    },

    async submodulesAt(commit) {
      const gitlinks = (output: Buffer): [path: string, id: string][] =>
        [...String(output).matchAll(/(?:^|\0)160000 (?:commit )?(\w+)(?: \d)?\t([^\0]*)/g)].map(
          ([, id = "", path = ""]) => [path, id],
        );
      const now: [string, string][] = [];
      for (const link of gitlinks(await run(["ls-files", "-sz"])))
        if (await place.exists(paths.join(folder, link[0], ".git"))) now.push(link);
      const then = new Map(now.length > 0 ? gitlinks(await run(["ls-tree", "-rz", commit])) : []);
      return new Map(now.map(([path]) => [path, then.get(path)]));
    },

    read: async (blobs) =>
      splitBlobs(await run(["cat-file", "--batch"], blobs.map(({ id }) => `${id}\n`).join("")), blobs.length),
  };
}
