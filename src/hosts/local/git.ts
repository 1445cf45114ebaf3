/** Reads a repository's history. Its settings may be a stranger's, so none of the programs that they can name is run. */
import { execFile } from "node:child_process";
import fs from "node:fs";
import paths from "node:path";
import { systemCode, ToolError } from "../../base/errors.ts";
import { clipped } from "../../base/format.ts";
import { LIMITS, MIB } from "../../base/limits.ts";
import { isWithin } from "../../base/paths.ts";
import type { GitBlob, Repository } from "../host.ts";

const SAFE_SETTINGS: [string, string][] = [
  ["core.fsmonitor", "false"],
  ["protocol.allow", "never"],
  ["log.showSignature", "false"],
];
const MAX_OUTPUT = 256 * MIB;

type Run = (args: string[], input?: string) => Promise<Buffer>;

function runner(folder: string, settings: readonly [string, string][], signal: AbortSignal): Run {
  const env = Object.fromEntries([
    ...Object.entries(process.env).filter(([name]) => !name.startsWith("GIT_")),
    ...settings.flatMap(([key, value], at) => [
      [`GIT_CONFIG_KEY_${at}`, key],
      [`GIT_CONFIG_VALUE_${at}`, value],
    ]),
    ["GIT_CONFIG_COUNT", String(settings.length)],
    ...["GIT_NO_LAZY_FETCH", "GIT_LITERAL_PATHSPECS"].map((name) => [name, "1"]),
    ["GIT_OPTIONAL_LOCKS", "0"],
    ["LC_ALL", "C"],
  ]);
  // Windows looks for a program in the working folder first.
  const cwd = paths.dirname(process.execPath);
  const options = {
    cwd,
    env,
    signal,
    encoding: "buffer",
    maxBuffer: MAX_OUTPUT,
    timeout: LIMITS.indexWaitMs,
  } as const;
  return (args, input) =>
    new Promise((resolve, reject) => {
      const child = execFile("git", ["-C", folder, ...args], options, (error, output, complaint) => {
        if (!error) return resolve(output);
        const cause =
          systemCode(error) === "ENOENT" ? "it is not installed" : String(complaint).split("\n")[0] || "no answer";
        const problem = `git failed: ${clipped(cause.replace(/^fatal: /, ""), 120)}.`;
        reject(
          signal.aborted ? signal.reason : new ToolError("UNAVAILABLE", problem, 'Pass a time, such as "2h".', error),
        );
      });
      child.stdin?.on("error", () => {}).end(input);
    });
}

/** A `.git` file can point to any repository on the machine, so the two must be seen to belong together. */
async function isOwn(run: Run, folder: string): Promise<boolean> {
  const found = await run(["rev-parse", "--show-toplevel", "--git-dir", "--git-common-dir"]);
  const [top = "", own = "", common = ""] = String(found)
    .split("\n")
    .map((path) => paths.resolve(folder, path));
  const above = /^(.*?)[\\/]\.git([\\/]modules[\\/].+)?$/.exec(common)?.[1];
  if (!isWithin(folder, top, paths)) return false;
  // A repository that is no folder's `.git` was made with --separate-git-dir.
  if (own === common) return above === undefined || isWithin(top, above || paths.sep, paths);
  const backlink = await fs.promises.readFile(paths.join(own, "gitdir"), "utf8").catch(() => "");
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

export async function openRepository(folder: string, signal: AbortSignal): Promise<Repository> {
  const plain = runner(folder, SAFE_SETTINGS, signal);
  if (!(await isOwn(plain, folder)))
    throw new ToolError("UNAVAILABLE", "Its .git points to another folder's repository.", 'Pass a time, such as "2h".');
  const filters = fields(await plain(["config", "-z", "--list", "--name-only"])).filter((key) =>
    key.startsWith("filter."),
  );
  const run = runner(folder, [...SAFE_SETTINGS, ...filters.map((key): [string, string] => [key, ""])], signal);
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
      const now = gitlinks(await run(["ls-files", "-sz"])).filter(([path]) =>
        fs.existsSync(paths.join(folder, path, ".git")),
      );
      const then = new Map(now.length > 0 ? gitlinks(await run(["ls-tree", "-rz", commit])) : []);
      return new Map(now.map(([path]) => [path, then.get(path)]));
    },

    read: async (blobs) =>
      splitBlobs(await run(["cat-file", "--batch"], blobs.map(({ id }) => `${id}\n`).join("")), blobs.length),
  };
}
