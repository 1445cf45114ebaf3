import { execFileSync } from "node:child_process";
import { expect } from "vitest";
import { temporaryFolder } from "./files.ts";
import { startShell } from "./processes.ts";

const GIT_USER = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((who) => [
    [`GIT_${who}_NAME`, "test"],
    [`GIT_${who}_EMAIL`, "test@example.com"],
  ]),
);

/** Runs a command as the person would, past Haft. */
export const sh = (cwd, command) =>
  execFileSync("sh", ["-c", command], { cwd, encoding: "utf8", env: { ...process.env, ...GIT_USER }, stdio: "pipe" });

export const COMMIT_ALL = "git init -qb main && git add -A && git commit -qm first";

export async function startWithCommands({ setUp, env, root = temporaryFolder(), files = {}, ...rest } = {}) {
  const haft = await startShell({ root, files, env: { ...GIT_USER, ...env }, ...rest });
  if (setUp) sh(root, setUp);
  return { ...haft, run: (command, more) => haft.ok("exec", { command, ...more }), sh: (command) => sh(root, command) };
}

export function copyOf(folder) {
  const copy = temporaryFolder();
  execFileSync("cp", ["-a", `${folder}/.`, copy]);
  return copy;
}

const LISTING =
  "find . -mindepth 1 -name .git -prune -o -printf '%p %y %m %l\\n' -type f -exec cksum {} + | LC_ALL=C sort";

/** Names, kinds, modes, link targets and contents, as `find` and `cksum` see them. */
export function expectSameTree(folder, copy, message) {
  expect(sh(folder, LISTING), message).toBe(sh(copy, LISTING));
}
