/** Decides where each hunk goes: by content, inside its heading. Line numbers only choose between equal places. */
import { ToolError } from "../../base/errors.ts";
import { clipped } from "../../base/format.ts";
import { ambiguous, noMatch } from "../edits/no-match.ts";
import { indentOf } from "../lines.ts";
import { Headings, isDeclaration, type Scope } from "./headings.ts";
import type { Candidate, Locator, Positions, Starts } from "./locate.ts";
import { type Hunk, type HunkLine, isContext, oldTexts } from "./patch.ts";

export interface Placement {
  lines: readonly HunkLine[];
  start: number;
  positions: Positions;
}

/** Explaining a miss costs a search for each of the hunk's lines. */
const MAX_EXPLAINED_LINES = 300;

function startsIn(scopes: readonly Scope[], length: number): Starts {
  const last = scopes.reduce((most, { end, isBlock }) => Math.max(most, isBlock ? end : Infinity), 0);
  return scopes[0] ? [scopes[0].line - length, last] : [0, Infinity];
}

export class Placer {
  readonly forgiven = new Set<string>();
  readonly #locator: Locator;
  readonly #headings: Headings;
  readonly #hunks: readonly Hunk[];
  /** Where the previous hunk ended, and how far it was from where it said. */
  #from = 0;
  #drift = 0;
  #latestStarts?: number[];

  constructor(locator: Locator, hunks: readonly Hunk[]) {
    this.#locator = locator;
    this.#headings = new Headings(locator);
    this.#hunks = hunks;
  }

  place(hunk: Hunk, index: number): Placement {
    const scopes = this.#headings.scopesOf(hunk.anchors);
    const old = oldTexts(hunk.lines);
    // In a unified diff, what follows `@@` may be a remark, or out of date.
    const isBound =
      hunk.needsAnchors || (hunk.anchors.some(isDeclaration) && !this.#locator.exactlyAt(old, hunk.line ?? -1));
    if (isBound && hunk.anchors.length > 0 && scopes.length === 0)
      throw noMatch("its @@ line was", this.#locator.lines, hunk.anchors);
    if (old.length === 0) return this.#insert(hunk, scopes);
    const placement = this.#tryPlace(hunk, scopes, index) ?? this.#tryRepaired(hunk, scopes, index);
    if (placement) return placement;
    throw this.#miss(hunk, scopes);
  }

  #insert({ line, lines }: Hunk, scopes: readonly Scope[]): Placement {
    const count = this.#locator.lines.length;
    const ahead = scopes.filter((scope) => scope.line >= this.#from - 1);
    const meant = line === undefined && ahead.length > 0 ? ahead : scopes;
    if (line === undefined && meant.length > 1)
      throw this.#tie(
        "its @@ line",
        meant.map(({ line }) => line),
      );
    const at = meant[0] ? Math.max(meant[0].line + 1, line ?? 0) : (line ?? count);
    if (at > count)
      throw new ToolError("NO_MATCH", `it adds after line ${at}, but the file has ${count}.`, "Give it context lines.");
    this.#from = at;
    return { lines, start: at, positions: [] };
  }

  #tryPlace(hunk: Hunk, scopes: readonly Scope[], index: number): Placement | undefined {
    const old = oldTexts(hunk.lines);
    const hints = hunk.line === undefined ? [] : [hunk.line, hunk.line + this.#drift];
    const isInScope = ({ start, end }: Candidate): boolean =>
      scopes.length === 0 || scopes.some((scope) => end > scope.line && (start <= scope.end || !scope.isBlock));
    const exact = hints.flatMap((start) => this.#locator.exactlyAt(old, start) ?? []);
    const [first, second] = exact.filter(isInScope);
    let chosen = second && second.start !== first?.start ? undefined : first;
    for (const found of chosen ? [] : this.#locator.find(old, startsIn(scopes, old.length))) {
      const candidates = found.filter(isInScope);
      if (candidates.length === 0) continue;
      chosen = this.#choose(candidates, hunk, hints, scopes, index);
      break;
    }
    // Git's drivers for some languages name the declaration above a hunk, even where that one has ended.
    chosen ??= exact.find(({ start }) => scopes.some(({ line }) => line < start) && this.#isOnlyPlace(old));
    if (!chosen) return undefined;
    if (chosen.forgave) this.forgiven.add(chosen.forgave);
    this.#from = chosen.end;
    if (hunk.line !== undefined) this.#drift = chosen.start - hunk.line;
    return { lines: hunk.lines, start: chosen.start, positions: chosen.positions() };
  }

  #isOnlyPlace(old: readonly string[]): boolean {
    const [exact = []] = this.#locator.find(old);
    return exact.length === 1;
  }

  #choose(all: Candidate[], hunk: Hunk, hints: number[], scopes: readonly Scope[], index: number): Candidate {
    let candidates = all;
    const prefer = (isMeant: (candidate: Candidate) => boolean): void => {
      if (candidates.length > 1 && candidates.some(isMeant)) candidates = candidates.filter(isMeant);
    };
    prefer(({ start }) => hints.includes(start));
    prefer(({ start }) => start === hunk.line && candidates.length < all.length);
    if (hunk.atEnd) prefer(({ end }) => end === this.#locator.lines.length);
    prefer(({ start }) => scopes.some(({ end, line }) => line <= start && start <= end));
    prefer(({ start, end }) => start >= this.#from || (end > this.#from && hunk.line === undefined));
    prefer(({ start }) => start < this.#latestStart(index + 1));
    // In that format, a heading may also be just the line above the hunk.
    if (hunk.needsAnchors && scopes.length === 1) prefer(({ start }) => start - 1 === scopes[0]?.line);
    if (candidates.length === 1) return candidates[0] as Candidate;
    throw this.#tie(
      "it",
      candidates.map(({ start }) => start),
    );
  }

  #tie(subject: string, starts: number[]): ToolError {
    return ambiguous(
      subject,
      starts.map((start) => start + 1),
      "Add context lines, or give the right line number.",
    );
  }

  /** The last line at which hunk `index` could start with all later hunks still in order. */
  #latestStart(index: number): number {
    if (!this.#latestStarts) {
      this.#latestStarts = [];
      for (let at = this.#hunks.length - 1, limit = Infinity; at >= 0; at--) {
        const { lines, anchors } = this.#hunks[at] as Hunk;
        const found = this.#anywhere(lines, startsIn(this.#headings.scopesOf(anchors), lines.length));
        limit = found.findLast(({ start }) => start < limit)?.start ?? limit;
        this.#latestStarts[at] = limit;
      }
    }
    return this.#latestStarts[index] ?? Infinity;
  }

  #anywhere(lines: readonly HunkLine[], starts?: Starts): Candidate[] {
    for (const candidates of this.#locator.find(oldTexts(lines), starts)) if (candidates.length > 0) return candidates;
    return [];
  }

  /** A line between two added ones may have lost its plus. */
  #tryRepaired(hunk: Hunk, scopes: readonly Scope[], index: number): Placement | undefined {
    const lines = hunk.lines.map((line, at): HunkLine => {
      const neighbours = [hunk.lines[at - 1], hunk.lines[at + 1]];
      if (!isContext(line) || !neighbours.every((other) => other?.mark === "+")) return line;
      if (line.text === "") return { mark: "+", text: "" };
      const text = line.mark === " " ? ` ${line.text}` : line.text;
      // Wrong context is indented like its neighbours after its mark; a line that lost its plus, with it.
      const linesUp = neighbours.some((other) => indentOf(other?.text ?? "") === indentOf(text));
      return linesUp && this.#locator.placesOf(text).length === 0 ? { mark: "+", text } : line;
    });
    const repaired = lines.find((line, at) => line !== hunk.lines[at]);
    if (!repaired || oldTexts(lines).length === 0) return undefined;
    const placement = this.#tryPlace({ ...hunk, lines }, scopes, index);
    if (placement) this.forgiven.add(`a missing + before ${JSON.stringify(clipped(repaired.text.trim(), 40))}`);
    return placement;
  }

  #miss({ lines }: Hunk, scopes: readonly Scope[]): ToolError {
    const [outside] = scopes.length > 0 ? this.#anywhere(lines) : [];
    if (outside) {
      const problem = `below its @@ line, its old lines were not found; they are at line ${outside.start + 1}, outside that declaration.`;
      return new ToolError("NO_MATCH", problem, "See whether it is applied already, or correct the @@ line.");
    }
    for (let cut = lines.length > MAX_EXPLAINED_LINES ? 0 : lines.length - 1; cut > 0; cut--) {
      const [head, ...others] = this.#anywhere(lines.slice(0, cut));
      if (!head || others.length > 0) continue;
      const rest = this.#anywhere(lines.slice(cut)).find(({ start }) => start > head.end);
      if (!rest) break;
      const range = rest.start > head.end + 1 ? `lines ${head.end + 1}-${rest.start}` : `line ${rest.start}`;
      const problem = `it leaves out ${range}: ${clipped(this.#locator.trimmed.slice(head.end, rest.start).find(Boolean) ?? "blank", 80)}`;
      return new ToolError("NO_MATCH", `${problem}.`, "Add that as context, or start a new @@ after it.");
    }
    const top = scopes[0]?.line ?? 0;
    return noMatch(
      scopes.length > 0 ? "below its @@ line, its old lines were" : "its old lines were",
      this.#locator.lines.map((line, at) => (at < top ? "" : line)),
      oldTexts(lines),
    );
  }
}
