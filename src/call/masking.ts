/** Masks secrets in results, errors and progress reports. */

import { attempt, ToolError } from "../base/errors.ts";
import { MASK } from "../base/format.ts";
import type { Masks } from "../policy/masks.ts";
import type { CallStep } from "./call.ts";

const NOTE = `${MASK} stands for a secret.`;

/** `isStructured` if clients get the data too, which may hold what the text leaves out. */
export function masking(masks: Masks, isStructured: boolean, next: CallStep): CallStep {
  return async (call) => {
    const { tool, onProgress } = call;
    const mask = (text: string): string => (tool.isOpenWorld ? masks.inOutput(text) : masks.inText(text));
    const outcome = await attempt(() =>
      next({ ...call, onProgress: onProgress && ((text) => onProgress(mask(text))) }),
    );
    if (outcome instanceof ToolError) {
      const [problem, advice] = [mask(outcome.problem), mask(outcome.next)];
      const isSame = problem === outcome.problem && advice === outcome.next;
      throw isSame ? outcome : new ToolError(outcome.code, problem, `${advice} ${NOTE}`, outcome.cause);
    }
    // A question goes to the user, who must see exactly what would be done.
    if (!("text" in outcome)) return outcome;
    const [text, notes] = [mask(outcome.text), outcome.notes.map(mask)];
    const isSame = text === outcome.text && notes.every((note, at) => note === outcome.notes[at]);
    if (isSame && !isStructured) return outcome;
    const data = JSON.parse(JSON.stringify(outcome.data), (_, value) =>
      typeof value === "string" ? mask(value) : value,
    );
    return { ...outcome, text, data, notes: outcome.repeatable && !isSame ? [...notes, NOTE] : notes };
  };
}
