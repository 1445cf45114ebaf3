/** Edits that replace `oldText`. Each applies to the text as the ones before it have left it. */

import { firstIndex } from "../../base/binary-search.ts";
import { ToolError, withSubject } from "../../base/errors.ts";
import { linesAt, splitLines } from "../lines.ts";
import { applySplices, type Editable, type Splice } from "./editable-text.ts";
import { unclearIndentation } from "./indentation.ts";
import { Matcher, type Matches } from "./match.ts";
import { ambiguous, noMatch } from "./no-match.ts";

/** Both texts have LF line ends. */
export interface TextEdit {
  oldText: string;
  newText: string;
  replaceAll?: boolean;
  /** How an error names it. */
  subject: string;
}

interface Planned extends Matches {
  splices: Splice[];
}

/** Fewer edits than this are as quick one by one. */
const MIN_TOGETHER = 8;

/** A function that makes the error in place of splices, since explaining a miss is costly and may not be needed. */
function plan(target: Editable, matcher: Matcher, edit: TextEdit, maxLength: number): Planned | (() => ToolError) {
  const { oldText, newText, replaceAll } = edit;
  const found = matcher.find(oldText, newText);
  if (found.matches.length === 0) return () => noMatch("oldText", splitLines(target.text), splitLines(oldText));
  const refusals = found.matches.map((match) => target.refusal(match));
  const matches = found.matches.filter((_, at) => !refusals[at]);
  const refusal = refusals.find((each) => each && (matches.length === 0 || target.refusesAll));
  if (refusal) return () => refusal;
  if (matches.length > 1 && !replaceAll) {
    const starts = matches.map(({ start }) => start);
    return () => ambiguous("oldText", linesAt(target.text, starts), "Include a neighbouring line, or set replaceAll.");
  }
  if (matches.length > 1 && matches.length * (newText.length - oldText.length) > maxLength) {
    const problem = `Replacing all ${matches.length} matches would make the file too large.`;
    return () => new ToolError("TOO_LARGE", problem, "Use a longer oldText.");
  }
  const splices: Splice[] = [];
  for (const { start, end, text } of matches) {
    if (start < (splices.at(-1)?.end ?? 0)) continue;
    if (text === undefined) return unclearIndentation;
    splices.push({ start, end, text });
  }
  return { ...found, splices };
}

/**
 * Applies all the edits in one pass, if none of them depends on another: each is found in the text as it is now, they
 * are apart, and none would find anything in what an earlier one writes.
 */
function tryTogether(target: Editable, edits: readonly TextEdit[], maxLength: number): Planned[] | undefined {
  const { text } = target;
  const matcher = new Matcher(text);
  const plans: Planned[] = [];
  for (const edit of edits) {
    const planned = plan(target, matcher, edit, maxLength);
    if (typeof planned === "function") return undefined;
    plans.push(planned);
  }
  const splices = plans
    .flatMap((planned, order) => planned.splices.map((splice) => ({ ...splice, order })))
    .sort((a, b) => a.start - b.start);
  const repeated = edits.flatMap(({ oldText, replaceAll }) => (replaceAll ? oldText : [])).join("\0");
  let growth = 0;
  const written: typeof splices = [];
  for (const [at, splice] of splices.entries()) {
    const before = splices[at - 1];
    const gap = before && before.order !== splice.order ? splice.start - before.end : Infinity;
    // A match across a short gap might exist only between two edits, and so be seen neither before nor after.
    if (gap <= 0 || (gap < repeated.length && repeated.includes(text.slice(splice.start - gap, splice.start))))
      return undefined;
    written.push({ ...splice, start: splice.start + growth, end: splice.start + growth + splice.text.length });
    growth += splice.text.length - (splice.end - splice.start);
  }
  if (growth > maxLength) return undefined;
  const after = new Matcher(applySplices(text, splices));
  const isFed = ({ oldText }: TextEdit, order: number): boolean =>
    after.find(oldText, "", plans[order]?.tier).matches.some(({ start, end }) => {
      for (let at = firstIndex(written, (each) => each.end >= start); (written[at]?.start ?? Infinity) <= end; at++)
        if ((written[at]?.order as number) < order) return true;
      return false;
    });
  if (edits.some(isFed)) return undefined;
  target.replace(splices);
  return plans;
}

/** Yields after each pass over the text, with the differences in white space that it had to forgive. */
export function* applyTextEdits(target: Editable, edits: readonly TextEdit[], maxLength: number): Generator<string[]> {
  if (edits.length >= MIN_TOGETHER) {
    const plans = tryTogether(target, edits, maxLength);
    yield plans?.flatMap(({ forgave }) => forgave ?? []) ?? [];
    const half = edits.length >> 1;
    if (!plans)
      for (const some of [edits.slice(0, half), edits.slice(half)]) yield* applyTextEdits(target, some, maxLength);
    return;
  }
  for (const edit of edits) {
    yield withSubject(edit.subject, () => {
      const planned = plan(target, new Matcher(target.text), edit, maxLength);
      if (typeof planned === "function") throw planned();
      target.replace(planned.splices);
      return planned.forgave ? [planned.forgave] : [];
    });
  }
}
