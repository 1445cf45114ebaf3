import { BoundedCache } from "../base/bounded-cache.ts";
import { ToolError } from "../base/errors.ts";
import { revisionOf } from "../base/hash.ts";
import { hashIn, type Step } from "../base/plan.ts";
import type { Memory } from "../store/shared-memory.ts";
import type { LineRange } from "../text/lines.ts";

const REMEMBERED_FILES = 50_000;
/** Kept among the paths, so that replicas which share those share it too. */
const CLOCK = "";

/** What a result showed of a file. */
export interface ShownPart {
  lines?: readonly LineRange[];
  /** Where `lines` may reach the end of the file. */
  lineCount?: number;
  /** It gave the line numbers of the whole file, but not its text. */
  isOutline?: boolean;
}

export const WHOLE_FILE: ShownPart = { lines: [{ startLine: 1, endLine: 1 }], lineCount: 1 };

/** What a change rests on: the numbers of these lines, or all of the content. */
export type Precondition = readonly LineRange[] | "content";

interface SeenRevision {
  hash: string;
  /** When it replaced an earlier sighting, on the caller's own clock. */
  since: number;
  /** Set if another program has changed the file since an earlier look, until all of it has been shown again. */
  shownSince?: { lines: LineRange[]; isOutlined?: boolean };
}

function merged(ranges: readonly LineRange[]): LineRange[] {
  const result: LineRange[] = [];
  for (const { startLine, endLine } of ranges.toSorted((a, b) => a.startLine - b.startLine)) {
    const last = result.at(-1);
    if (last && startLine <= last.endLine + 1) last.endLine = Math.max(last.endLine, endLine);
    else result.push({ startLine, endLine });
  }
  return result;
}

/** An insertion, whose `endLine` is below its `startLine`, is covered by either neighbour. */
function covers(shown: readonly LineRange[], { startLine, endLine }: LineRange): boolean {
  return shown.some((range) => range.startLine <= startLine && endLine <= range.endLine);
}

function supports({ shownSince }: SeenRevision, precondition: Precondition): boolean {
  if (!shownSince || precondition === "content") return !shownSince;
  return shownSince.isOutlined === true || precondition.every((range) => covers(shownSince.lines, range));
}

/** The content of each file as one caller last saw it. */
export class SeenRevisions {
  readonly #seen: Omit<Memory<SeenRevision>, "entries">;

  constructor(memory: Omit<Memory<SeenRevision>, "entries"> = new BoundedCache(REMEMBERED_FILES)) {
    this.#seen = memory;
  }

  knows(path: string): boolean {
    return this.#seen.get(path) !== undefined;
  }

  saw(path: string, hash: string, { lines = [], lineCount, isOutline }: ShownPart): void {
    const known = this.#seen.get(path);
    if (!known) return void this.#seen.set(path, { hash, since: 0 });
    const isSame = known.hash === hash;
    const earlier = isSame ? known.shownSince : { lines: [] };
    if (!earlier) return;
    const shown = merged([...earlier.lines, ...lines]);
    const isWhole = lineCount === 0 || (lineCount !== undefined && covers(shown, { startLine: 1, endLine: lineCount }));
    const shownSince = isWhole ? undefined : { lines: shown, isOutlined: isOutline || earlier.isOutlined };
    this.#seen.set(path, { hash, since: isSame ? known.since : this.#tick(), shownSince });
  }

  /** Editing a file does not show the caller what someone else did to it meanwhile, so that stays unseen. */
  changed(steps: readonly Step[]): void {
    for (const { path, source, before, after } of steps) {
      const known = this.#seen.get(source ?? path);
      const hash = source === undefined ? hashIn(after) : known?.hash;
      if (source !== undefined) this.#seen.delete(source);
      if (hash === undefined) this.#seen.delete(path);
      else if (!known || !before || known.hash === hashIn(before)) {
        // Its own change has moved the lines that it was shown.
        const shownSince = (before || source) && known?.shownSince ? { ...known.shownSince, lines: [] } : undefined;
        this.#seen.set(path, { hash, since: this.#tick(), shownSince });
      }
    }
  }

  /** What a call that arrives now may rely on. */
  atArrival(): RevisionCheck {
    const arrival = Math.max(this.#clock, Date.now() - 1);
    const planned = new Map<string, string | undefined>();
    return (path, hash, precondition) => {
      const known = this.#seen.get(path);
      if (!planned.has(path)) planned.set(path, hash);
      return (
        planned.get(path) === hash &&
        (!known || (known.hash === hash && known.since <= arrival && supports(known, precondition)))
      );
    };
  }

  get #clock(): number {
    return this.#seen.get(CLOCK)?.since ?? 0;
  }

  /** It also follows the time, so that it goes on from no less if it has been forgotten. */
  #tick(): number {
    const since = Math.max(this.#clock + 1, Date.now());
    this.#seen.set(CLOCK, { hash: "", since });
    return since;
  }
}

/** Whether a file is as the caller knew it when the call arrived, and as the call first found it. */
export type RevisionCheck = (path: string, hash: string | undefined, precondition: Precondition) => boolean;

export function checkRevision(shown: string, hash: string | undefined, given: string): void {
  const digits = /^(?:rev\s*)?([\da-f]{8,64})$/i.exec(given.trim())?.[1]?.toLowerCase();
  if (!digits)
    throw new ToolError("INVALID_INPUT", "revision must be 8 or more hex digits.", "Copy the rev that read printed.");
  if (hash?.startsWith(digits)) return;
  const now = hash ? `is now rev ${revisionOf(hash)}` : "is gone";
  throw new ToolError("STALE", `${shown} ${now}, not ${revisionOf(digits)}.`, "Read it again, then retry.");
}
