/** The shell functions that `ShellFiles` calls, and the pieces of its scripts. A `name` is quoted. */

import type { NewFile } from "../host.ts";
import { writeAttributesScript } from "./metadata.ts";
import { MAX_LINK_HOPS } from "./remote-files.ts";

/**
 * `at` enters a folder, and fails if a link leads there. What follows then acts on that very folder, whatever is swapped
 * meanwhile. `numbers` prints a `NUMBERS` row for each name; no name holds a slash. `real` resolves links, as far as a path exists.
 * A bulk change runs some of these for each file, so they start as few programs as they can.
 */
export const PRELUDE = `LC_ALL=C; export LC_ALL; unset CDPATH; mask=$(umask)
at() {
  cd -P "$1" 2>/dev/null || { if [ -d "$1" ]; then echo ": Permission denied"; else echo ": No such file"; fi; return 1; }
  [ "$PWD" = "$1" ] || { echo ": Redirected"; return 1; }
}
there() { [ -e "$1" ] || [ -h "$1" ]; }
free() { if there "$1"; then echo ": File exists"; false; fi; }
plain() { [ -f "$1" ] && [ ! -h "$1" ]; }
if stat -c %d / >/dev/null 2>&1; then format='-c'; row='%f %s %u %g %Y %X %Z %d %i %h %b %n/'
else format='-f'; row='%Xp %z %u %g %m %a %c %d %i %l %b %N/'; fi
numbers() { stat $format "$row" "$@"; }
about() { there "$1" || { echo ": No such file"; return 1; }; if [ -w "$1" ]; then printf w; else printf r; fi; numbers "$1"; }
real() {
  p=$1; rest=; hops=0
  until cd -P "$p" 2>/dev/null; do
    if [ -h "$p" ]; then
      [ $((hops += 1)) -le ${MAX_LINK_HOPS} ] || { echo ": Too many levels"; return 1; }
      to=$(readlink "$p" && echo x) || return 1; to=\${to%?x}
      case $to in /*) p=$to ;; *) p=\${p%/*}/$to ;; esac
    else rest=/\${p##*/}$rest; p=\${p%/*}; p=\${p:-/}; fi
  done
  printf %s "$PWD$rest"
}`;

/** A mode in hex, ten numbers, and a path that starts with a dot. */
export const NUMBERS = /([\da-f]+) ((?:-?\d+ ){10})\.\/(.*?)\/\n/gs;

export const octal = (mode: number): string => mode.toString(8).padStart(5, "0");

/** Prints bytes with the shell's own `printf`, so that they are on no command line. */
export function printing(bytes: Buffer): string {
  const format = bytes
    .toString("latin1")
    .replace(/[^\n -$&(-,.-[\]-~]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`);
  return `printf '${format}'`;
}

export function touching(name: string, modified: number | undefined): string {
  if (modified === undefined) return ":";
  const [, day, seconds] = /^(.{16}):(..)/.exec(new Date(modified).toISOString()) ?? [];
  return `TZ=UTC0 touch -t ${day?.replace(/\D/g, "")}.${seconds} ${name}`;
}

/** Holes are made afterwards. Attributes need a mode that allows writing them. */
export function finishing(name: string, { xattrs, sparse, mode = 0o600, modified }: NewFile): string {
  if (!xattrs && !sparse) return ":";
  const holes = sparse ? `{ fallocate -d ${name} && ${touching(name, modified)}; } 2>/dev/null; ` : "";
  const extended = xattrs ? `${writeAttributesScript(name, xattrs)}; ` : "";
  return `[ ! -h ${name} ] && { chmod u+w ${name}; ${holes}${extended}chmod ${mode & 0o200 ? "u+w" : "u-w"} ${name}; :; }`;
}

/** Prints `unowned` if the file cannot get its owner. It then gets no setuid either. */
export function owning(name: string, { uid, gid, mode }: NewFile): string {
  const chmod = (mask: number): string => (mode === undefined ? ":" : `chmod ${octal(mode & mask)} ${name}`);
  return uid === undefined
    ? chmod(0o7777)
    : `if chown ${uid}:${gid} ${name}; then ${chmod(0o7777)}; else echo unowned; ${chmod(0o1777)}; fi`;
}

/** Where `sync` takes no name, it syncs everything. */
export const syncing = (name: string): string => `{ sync ${name} || :; }`;
