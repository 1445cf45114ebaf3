/** The scripts that start a command on a host, and that end its tree when Haft says so or is gone. */

import { quoted } from "../../text/shell-words.ts";
import type { Launch } from "../shell.ts";
import { POSIX_SHELLS, TERMINAL, unattended, ZSH_OPTIONS } from "../shell.ts";
import type { Marker } from "./scripts.ts";

export const HEARTBEAT_MS = 10_000;
/** With no heartbeat for this long, the network is taken as lost. Only bash can time a read. */
const SILENCE_SECONDS = 60;
/** To the watcher: the command is over, and nothing is to be killed. */
export const RELEASE = "release";
/** Those that are meant for the command, and that what surrounds it must outlive. */
const SIGNALS = "TERM INT HUP QUIT USR1 USR2";
const KILLED = "137";

/**
 * Reads signals' names from descriptor 3, and ends the tree when that closes. With /proc, the tree is the leader's
 * session and whatever has the mark; elsewhere it is the leader's group.
 */
export function watcherScript(leader: string, mark: string, hasBash: boolean): string {
  return `trap '' ${SIGNALS} PIPE; LC_ALL=C; export LC_ALL
send() {
  [ -r /proc/self/stat ] || { kill -s "$1" -- -${leader}; return; }
  read -r self rest </proc/self/stat; all=
  for f in $(grep -ls HAFT_RUN=${mark} /proc/[0-9]*/environ; grep -ls ") [^Z] [0-9]* [0-9]* ${leader} " /proc/[0-9]*/stat); do
    f=\${f%/*}; f=\${f##*/}
    case " $$ $self $all " in *" $f "*) ;; *) kill -0 $f && all="$all $f" ;; esac
  done
  [ -n "$all" ] && kill -s "$1" $all
}
while read -r ${hasBash ? `-t ${SILENCE_SECONDS} ` : ""}word <&3; do
  case $word in ${RELEASE}) exit ;; ?*) send $word ;; esac
done
send TERM && send CONT
for n in 1 2 3 4 5 6 7 8 9 10; do send 0 || exit; sleep 0.1 || { sleep 1; break; }; done
for n in 1 2 3 4 5; do send KILL || exit; done`;
}

/** Sets `haft_shell`. */
export const CHOOSE_SHELL = `case \${SHELL##*/} in ${POSIX_SHELLS.join("|")}) haft_shell=$SHELL ;; *) haft_shell=$(command -v bash || command -v sh) ;; esac`;

/** With SHLVL set, bash does not read the user's profile a second time. */
function commandLine({ command, argv, cwd, env, tty }: Launch, mark: string): string {
  const variables = Object.entries({ ...unattended(tty), SHLVL: "1", HAFT_RUN: mark, ...env });
  // Not on a command line, where other users of the host could read them.
  const exports = variables.map(([name, value]) => `export ${quoted(`${name}=${value}`)}`).join(" && ");
  const program = argv?.map(quoted).join(" ") ?? `"$haft_shell" "$@" -c ${quoted(` ${command}`)}`;
  const options = `case $haft_shell in *zsh) set -- ${ZSH_OPTIONS.join(" ")} ;; *) set -- ;; esac`;
  return `${CHOOSE_SHELL}; ${options}; cd ${quoted(cwd)} && ${exports} && exec ${program}`;
}

/**
 * For a shell's stdin. It is one block, so all of it is read before the watcher takes that over.
 * The first `end` has the exit code. The second comes once nothing holds the output any more, which a shared connection of
 * OpenSSH would not tell. A KILL takes what would print the first, so there is one to spare.
 */
export function pipedScript(launch: Launch, mark: string, hasBash: boolean, [start, end]: [Marker, Marker]): string {
  const format = launch.stdin?.replace(/[\\%]/g, "$&$&").replaceAll("\0", "\\000");
  const input = format ? `printf -- ${quoted(format)} | ` : "";
  return `{ exec 3<&0 </dev/null 2>/dev/null
(${watcherScript("$$", mark, hasBash)}) >/dev/null &
trap : ${SIGNALS}
${start.print()}; { trap : ${SIGNALS}; ${input}(exec 2>&1 3<&-; ${commandLine(launch, mark)})
${end.print("$?")}; } | (trap '' ${SIGNALS}; exec cat 3<&-)
${end.print(KILLED)}; ${end.print(KILLED)}; exec >/dev/null; wait; exit; }\n`;
}

/** For the login shell. A terminal's stdin is the user's, so the watcher needs a channel of its own. */
export function terminalCommand(launch: Launch, mark: string, start: Marker): string {
  // OpenSSH, with no terminal of its own, sends blank modes, and reports no status for a death by a signal.
  const modes = `stty sane 38400 cols ${TERMINAL.cols} rows ${TERMINAL.rows}`;
  // Shells agree on no way to quote a line break, a quote or a `!`, so those travel as octal escapes.
  const escaped = Buffer.from(
    `${modes}; trap : ${SIGNALS}; ${start.print("$$")}; exec 3>&2 2>/dev/null; (exec 2>&3 3>&-; ${commandLine(launch, mark)}); exit`,
  )
    .toString("latin1")
    .replace(/[^ "-&(-[\]-~]/g, (byte) => `\\0${byte.charCodeAt(0).toString(8).padStart(3, "0")}`);
  return `exec sh -c 'eval "$(printf %b "$1")"' sh '${escaped}'`;
}
