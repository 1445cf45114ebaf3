/** The program and arguments that make a shell run a command. */

import fs from "node:fs";
import { ZSH_OPTIONS } from "../shell.ts";
import type { Program } from "./spawn.ts";
import type { usersShell } from "./users-shell.ts";

/** cmd.exe takes 8,191 characters. */
const CMD_LINE = 8000;

/** `script` is a free path, without an ending, for what Windows cannot pass on a command line. */
export function shellLine(
  { path, isCmd }: ReturnType<typeof usersShell>,
  command: string,
  script: string,
): Pick<Program, "argv" | "isVerbatim"> & { file?: string; env?: Record<string, string> } {
  if (process.platform !== "win32")
    return { argv: [path, ...(/zsh[\d.]*$/.test(path) ? ZSH_OPTIONS : []), "-c", "--", command] };
  if (!isCmd) {
    // Git Bash splits its command line by rules of its own, which lose backslashes and expand globs.
    fs.writeFileSync(`${script}.sh`, command);
    return { argv: [path, `${script}.sh`], file: `${script}.sh` };
  }
  const file = /\n/.test(command.trim()) || command.length > CMD_LINE ? `${script}.cmd` : undefined;
  // A batch file is read in whatever code page is set by then, so all that is not ASCII travels in variables.
  const texts: string[] = [];
  const ascii = (): string => command.replace(/\P{ASCII}+/gu, (text) => `%HAFT_TEXT_${texts.push(text)}%`);
  if (file) fs.writeFileSync(file, `@echo off\n${ascii()}\n`.replace(/\r?\n/g, "\r\n"));
  const env = Object.fromEntries(texts.map((text, at) => [`HAFT_TEXT_${at + 1}`, text]));
  // cmd.exe learns the code page when it starts, so a second one runs the command. Carets carry it through the first.
  const inner = `"${path}" /d /s /c "${file ? `"${file}"` : command.trim()}"`;
  const escaped = inner.slice(path.length + 2).replace(/[()%!^"<>&|]/g, "^$&");
  return { argv: [path, "/d", "/s", "/c", `"chcp 65001 >nul & "${path}"${escaped}"`], isVerbatim: true, file, env };
}
