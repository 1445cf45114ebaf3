/** Finds the paths that a move has left behind, in text that no import mender reads. All are relative to the project. */

import { posix } from "node:path";
import type { Move } from "../../languages/shared/mover.ts";
import { baseName, folderOf, isIn } from "../../languages/shared/resolver.ts";
import { escapedForRegex } from "../../text/words.ts";

const QUOTED = /(?<=["'`(])[^"'`()\s]+(?=["'`)])/g;
const ALIAS = /^(~?@|~|#|\$lib)\//;
const OWN_PLACE = /\b(__dirname|__file__|__dir__|import\.meta)\b/;

/** A regex for these paths, for what a build makes of them, and for Python's dotted form. */
function spellingsOf(paths: readonly string[]): string {
  const all = paths.flatMap((path) => {
    const inner = path.replace(/^(src|lib)\//, "").replace(/\.\w+$/, "");
    return [
      ...(/[./]/.test(path) ? [escapedForRegex(path)] : []),
      `(?:dist|build|out)/(?:[a-z]+/)?${escapedForRegex(inner)}`,
      ...(/^\w+(\/\w+)+$/.test(inner) && /^[^.]*(\.pyi?)?$/.test(path) ? [inner.replaceAll("/", "\\.")] : []),
    ];
  });
  // A name at the top is also a plain word, so it counts only in a path, at a string's end, in a script, or before a member.
  const bare = paths
    .map((path) => path.replace(/\.py$/, ""))
    .filter((name) => !/[./]/.test(name))
    .map(escapedForRegex)
    .map(
      (name) =>
        `(?:^|[^A-Za-z0-9_@-])${name}/|[/"' ]${name}["']|/${name}(?: |$)|": ".* ${name} |["']${name}\\.[A-Za-z_]`,
    );
  return [`(?:^|[^A-Za-z0-9_-])(?:${all.join("|")})(?:[^A-Za-z0-9_-]|$)`, ...bare].join("|");
}

/** Whether a string leads to the old place: from its file's folder, through an alias, or as a part that is joined on. */
function leadsTo({ source }: Move, text: string, line: string, file: string): boolean {
  const parts = text.split("/");
  const at = parts.indexOf(baseName(source));
  if (at < 0) return false;
  const path = parts.slice(0, at + 1).join("/");
  if (path.startsWith(".")) return posix.join(folderOf(file), path) === source;
  const tail = `/${path.replace(ALIAS, "")}`;
  const isAnchored = ALIAS.test(path) || (OWN_PLACE.test(line) && isIn(file, source.slice(0, -tail.length)));
  return isAnchored && `/${source}`.endsWith(tail);
}

export class OldPaths {
  /** Finds the files that may have one. */
  readonly regex: string;
  readonly #moves: readonly Move[];
  readonly #old: RegExp;
  readonly #new: RegExp;

  constructor(moves: readonly Move[]) {
    this.#moves = moves;
    const spelled = spellingsOf(moves.map(({ source }) => source));
    const names = moves.map(({ source }) => escapedForRegex(baseName(source)));
    this.regex = `${spelled}|["'\`(/](?:${names.join("|")})["'\`)/]`;
    this.#old = new RegExp(spelled);
    this.#new = new RegExp(spellingsOf(moves.map(({ destination }) => destination)), "g");
  }

  isOn(line: string, file: string): boolean {
    return (
      this.#old.test(line.replace(this.#new, " ")) ||
      (line.match(QUOTED) ?? []).some((text) => this.#moves.some((move) => leadsTo(move, text, line, file)))
    );
  }
}
