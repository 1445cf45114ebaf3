/** Which shell runs commands on this machine. */

import fs from "node:fs";
import { basename, delimiter, isAbsolute, join } from "node:path";
import { POSIX_SHELLS } from "../shell.ts";
import { account } from "./account.ts";

/** Never the first `bash.exe` on the PATH, which may be that of WSL, with other files and programs. */
function gitBash(): string | undefined {
  const { PATH = "", ProgramFiles, LOCALAPPDATA } = process.env;
  const besideGit = PATH.split(delimiter)
    .filter((folder) => isAbsolute(folder) && fs.existsSync(join(folder, "git.exe")))
    .flatMap((folder) => [join(folder, ".."), join(folder, "../..")]);
  const usual = [ProgramFiles && join(ProgramFiles, "Git"), LOCALAPPDATA && join(LOCALAPPDATA, "Programs/Git")];
  return [...besideGit, ...usual].flatMap((top) => (top ? join(top, "bin/bash.exe") : [])).find(fs.existsSync);
}

function findShell(): string {
  if (process.platform === "win32")
    return gitBash() ?? join(process.env.SystemRoot ?? "C:/Windows", "System32/cmd.exe");
  const works = (path?: string | null): boolean =>
    !!path && POSIX_SHELLS.includes(basename(path).replace(/-[\d.]+$/, "")) && fs.existsSync(path);
  return [process.env.SHELL || account().shell, "/bin/bash", "/usr/bin/bash"].find(works) ?? "/bin/sh";
}

export function usersShell(): { path: string; name: string; isCmd: boolean } {
  const path = findShell();
  const name = basename(path) === "bash.exe" ? "Git Bash" : basename(path);
  return { path, name, isCmd: name === "cmd.exe" };
}
