import { execFile } from "node:child_process";
import fs from "node:fs";
import paths from "node:path";
import { systemCode } from "../../base/errors.ts";
import { LIMITS, MIB } from "../../base/limits.ts";
import type { Repository } from "../host.ts";
import { type GitPlace, gitFailure, openRepository } from "../repository.ts";

const MAX_OUTPUT = 256 * MIB;

export function localRepository(folder: string, signal: AbortSignal): Promise<Repository> {
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("GIT_")));
  // Windows looks for a program in the working folder first.
  const options = {
    cwd: paths.dirname(process.execPath),
    signal,
    encoding: "buffer",
    maxBuffer: MAX_OUTPUT,
    timeout: LIMITS.indexWaitMs,
  } as const;
  const runner: GitPlace["runner"] = (variables) => (args, input) =>
    new Promise((resolve, reject) => {
      const child = execFile(
        "git",
        ["-C", folder, ...args],
        { ...options, env: { ...inherited, ...variables } },
        (error, output, complaint) => {
          if (!error) return resolve(output);
          reject(
            signal.aborted
              ? signal.reason
              : gitFailure(systemCode(error) === "ENOENT" ? "it is not installed" : String(complaint)),
          );
        },
      );
      child.stdin?.on("error", () => {}).end(input);
    });
  const text = (path: string): Promise<string> => fs.promises.readFile(path, "utf8");
  return openRepository({ folder, paths, runner, text, exists: async (path) => fs.existsSync(path) }, signal);
}
