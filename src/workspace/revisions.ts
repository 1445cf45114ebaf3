import { ToolError } from "../base/errors.ts";
import { revisionOf } from "../base/hash.ts";
import { hashIn, type Step } from "../base/plan.ts";
import { Recent } from "../base/recent.ts";
import type { Memory } from "../store/caller-store.ts";

const REMEMBERED_FILES = 50_000;
/** Kept among the paths, so that replicas which share those share it too. */
const CLOCK = "";

interface Sighting {
  hash: string;
  /** When it replaced an earlier sighting, on the caller's own clock. */
  since: number;
}

/** The content of each file as one caller last saw it. */
export class SeenRevisions {
  readonly #seen: Omit<Memory<Sighting>, "entries">;

  constructor(memory: Omit<Memory<Sighting>, "entries"> = new Recent(REMEMBERED_FILES)) {
    this.#seen = memory;
  }

  saw(path: string, hash: string): void {
    const known = this.#seen.get(path);
    if (known?.hash !== hash) this.#seen.set(path, { hash, since: known ? this.#tick() : 0 });
  }

  /** Editing a file does not show the caller what someone else did to it meanwhile, so that stays unseen. */
  changed(steps: readonly Step[]): void {
    for (const { path, source, before, after } of steps) {
      const known = this.#seen.get(source ?? path);
      const hash = source === undefined ? hashIn(after) : known?.hash;
      if (source !== undefined) this.#seen.delete(source);
      if (hash === undefined) this.#seen.delete(path);
      else if (!known || !before || known.hash === hashIn(before)) this.#seen.set(path, { hash, since: this.#tick() });
    }
  }

  /** What a call that arrives now may rely on. */
  atArrival(): RevisionCheck {
    const arrival = Math.max(this.#clock, Date.now() - 1);
    const planned = new Map<string, string | undefined>();
    return (path, hash) => {
      const known = this.#seen.get(path);
      if (!planned.has(path)) planned.set(path, hash);
      return planned.get(path) === hash && (!known || (known.hash === hash && known.since <= arrival));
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
export type RevisionCheck = (path: string, hash: string | undefined) => boolean;

export function checkRevision(shown: string, hash: string | undefined, given: string): void {
  const digits = /^(?:rev\s*)?([\da-f]{8,64})$/i.exec(given.trim())?.[1]?.toLowerCase();
  if (!digits)
    throw new ToolError("INVALID_INPUT", "revision must be 8 or more hex digits.", "Copy the rev that read printed.");
  if (hash?.startsWith(digits)) return;
  const now = hash ? `is now rev ${revisionOf(hash)}` : "is gone";
  throw new ToolError("STALE", `${shown} ${now}, not ${revisionOf(digits)}.`, "Read it again, then retry.");
}
