/** What both patch formats are read into. */

export interface HunkLine {
  /** `?` is a line with no mark: context that lost its space, or an addition that lost its plus. */
  mark: " " | "-" | "+" | "?";
  text: string;
}

export interface Hunk {
  lines: HunkLine[];
  /** The 0-based line at which the header says that it starts. Only ever a hint. */
  line?: number;
  /** Lines to find first, in order. */
  anchors: string[];
  /** Whether an anchor that is not found is an error. */
  needsAnchors?: boolean;
  atEnd?: boolean;
  /** Set if the hunk says whether the file will end in a newline. */
  finalNewline?: boolean;
}

export interface FilePatch {
  action: "add" | "delete" | "update";
  /** Missing where the patch names no file. */
  path?: string;
  /** The second name of an update, and what the patch says that it is. */
  other?: { path: string; relation: "rename" | "copy" | "unstated" };
  hunks: Hunk[];
  /** Git's mode for the resulting file. */
  mode?: number;
}

export function toHunkLine(line: string): HunkLine {
  const mark = line[0];
  return mark === " " || mark === "-" || mark === "+" ? { mark, text: line.slice(1) } : { mark: "?", text: line };
}

/** Blank lines after a hunk only separate it from what follows. Hunks left with nothing are dropped. */
export function tidied(patch: FilePatch): FilePatch {
  for (const { lines } of patch.hunks) while (lines.at(-1)?.mark === "?" && lines.at(-1)?.text === "") lines.pop();
  return { ...patch, hunks: patch.hunks.filter(({ lines }) => lines.length > 0) };
}

export function addedText({ hunks }: FilePatch): string {
  const text = hunks
    .flatMap(({ lines }) => lines.filter(({ mark }) => mark !== "-").map((line) => `${line.text}\n`))
    .join("");
  return hunks.at(-1)?.finalNewline === false ? text.slice(0, -1) : text;
}

export function isContext(line: HunkLine | undefined): boolean {
  return line?.mark === " " || line?.mark === "?";
}

export function oldTexts(lines: readonly HunkLine[]): string[] {
  return lines.filter(({ mark }) => mark !== "+").map(({ text }) => text);
}
