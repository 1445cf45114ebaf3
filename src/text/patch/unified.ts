/** Reads unified diffs, as git prints them and as models write them: line counts are never trusted. */
import { ToolError } from "../../base/errors.ts";
import { type FilePatch, type Hunk, tidied, toHunkLine } from "./patch.ts";

const HUNK_HEADER = /^@@+\s*(?:-(\d+)(?:,(\d+))?\s+\+\d+(?:,(\d+))?)?(?:[^@]*@@+(?=\s*\S)|[-+.,\d\s]*@*)(.*?)@*\s*$/s;
const GIT_HEADER =
  /^(?:(new file|deleted file|new) mode (\d+)|(rename|copy) (from|to) (.*)|(GIT binary patch|Binary files .* differ))$/s;
const GIT_ESCAPES: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };
const NOTHING = "/dev/null";

function headerPath(field: string): string {
  const quoted = /^"((?:\\.|[^"\\])*)"/s.exec(field)?.[1];
  if (quoted === undefined) return (field.split("\t")[0] as string).trim();
  const bytes = Buffer.from(quoted)
    .toString("latin1")
    .replace(/\\([0-7]{3}|.)/gs, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (GIT_ESCAPES[code] ?? code),
    );
  return Buffer.from(bytes, "latin1").toString();
}

function named(oldField: string, newField: string): Pick<FilePatch, "action" | "path" | "other"> {
  const names = [headerPath(oldField), headerPath(newField)];
  const prefixed = names.every((name, side) => name === NOTHING || name.startsWith(side === 0 ? "a/" : "b/"));
  const [from = "", to = ""] = names.map((name) => (prefixed && name !== NOTHING ? name.slice(2) : name));
  if (from === NOTHING) return { action: "add", path: to };
  if (to === NOTHING) return { action: "delete", path: from };
  return { action: "update", path: from, other: from === to ? undefined : { path: to, relation: "unstated" } };
}

function unsupported(what: string): ToolError {
  return new ToolError("INVALID_INPUT", `The patch changes ${what}, which patch cannot do.`, "Leave that part out.");
}

class UnifiedParser {
  readonly patches: FilePatch[] = [];
  #hunk?: Hunk;
  /** What the open hunk's header promised, less what has come. Only settles what a line could not. */
  #left = { old: Number.NaN, added: Number.NaN };
  /** Whether the current file has had its `diff --git` line, and not yet its `---` and `+++`. */
  #inGitHeader = false;

  read(lines: readonly string[]): void {
    for (let index = 0; index < lines.length; index++) {
      const line = lines[index] as string;
      const patch = this.patches.at(-1);
      if (line.startsWith("diff --git ")) this.#startGitFile(line.slice("diff --git ".length));
      else if (this.#isFileHeader(line, lines[index + 1] ?? "", lines[index + 2] ?? ""))
        this.#nameFile(line, lines[++index] as string);
      else if (line.startsWith("@@")) this.#startHunk(line);
      else if (patch && this.#inGitHeader) this.#readGitHeader(patch, line);
      else if (this.#endsHunk(line)) this.#hunk = undefined;
      else if (this.#hunk) this.#addLine(this.#hunk, line);
      else if (patch?.hunks.length === 0 && /^[-+ ]/.test(line)) this.#addLine(this.#startHunk("@@"), line);
    }
  }

  /** A removed `-- x` before an added `++ y` looks just like a header. */
  #isFileHeader(line: string, second: string, third: string): boolean {
    if (!line.startsWith("--- ") || !second.startsWith("+++ ")) return false;
    if (!this.#hunk || (/^--- "?(a\/|\/dev\/null)/.test(line) && /^\+\+\+ "?(b\/|\/dev\/null)/.test(second)))
      return true;
    return third.startsWith("@@") && !(this.#left.old === 1 && this.#left.added === 1);
  }

  #endsHunk(line: string): boolean {
    const complete = this.#left.old === 0 && this.#left.added === 0;
    return (
      /^(```\w*\s*$|Index: |={67}$|diff -\w|\*\*\* End Patch)/.test(line) || (complete && /^(-- $|Only in )/.test(line))
    );
  }

  #startGitFile(names: string): void {
    const half = (names.length - 1) / 2;
    this.patches.push({ ...named(names.slice(0, half), names.slice(half + 1)), hunks: [] });
    this.#hunk = undefined;
    this.#inGitHeader = true;
  }

  #readGitHeader(patch: FilePatch, line: string): void {
    const [, modeKind, mode, relation, direction, name = "", binary] = GIT_HEADER.exec(line) ?? [];
    if (binary) throw unsupported("a binary file");
    if (mode && modeKind !== "deleted file" && !mode.startsWith("100")) throw unsupported("a link or submodule");
    if (mode) patch.mode = Number.parseInt(mode, 8) & 0o777;
    if (modeKind?.endsWith("file")) patch.action = modeKind === "new file" ? "add" : "delete";
    if (direction === "from") patch.path = headerPath(name);
    if (direction === "to") patch.other = { path: headerPath(name), relation: relation as "rename" | "copy" };
  }

  #nameFile(oldLine: string, newLine: string): void {
    const names = named(oldLine.slice(4), newLine.slice(4));
    const patch = this.#inGitHeader ? this.patches.at(-1) : undefined;
    if (!patch) this.patches.push({ ...names, hunks: [] });
    else if (!patch.other || patch.other.relation === "unstated") Object.assign(patch, { other: undefined }, names);
    this.#hunk = undefined;
    this.#inGitHeader = false;
  }

  #startHunk(header: string): Hunk {
    const [, start, oldCount = "1", newCount = "1", heading = ""] = HUNK_HEADER.exec(header) ?? [];
    // With no old lines, the number is that of the line before.
    const line = start === undefined ? undefined : Math.max(Number(start) - (oldCount === "0" ? 0 : 1), 0);
    const hunk: Hunk = { lines: [], line, anchors: heading.trim() ? [heading.trim()] : [] };
    if (this.patches.length === 0) this.patches.push({ action: "update", hunks: [] });
    this.patches.at(-1)?.hunks.push(hunk);
    this.#left =
      start === undefined ? { old: Number.NaN, added: Number.NaN } : { old: Number(oldCount), added: Number(newCount) };
    this.#hunk = hunk;
    this.#inGitHeader = false;
    return hunk;
  }

  #addLine(hunk: Hunk, line: string): void {
    if (line.startsWith("\\ ")) {
      hunk.finalNewline = hunk.lines.at(-1)?.mark === "-" && hunk.finalNewline !== false;
      hunk.atEnd = true;
      return;
    }
    const parsed = toHunkLine(line);
    hunk.lines.push(parsed);
    if (parsed.mark !== "+") this.#left.old--;
    if (parsed.mark !== "-") this.#left.added--;
  }
}

export function parseUnified(lines: readonly string[]): FilePatch[] {
  const parser = new UnifiedParser();
  parser.read(lines);
  return parser.patches.map(tidied);
}
