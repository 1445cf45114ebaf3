/** How the tokens of one result are shared out. */
import { fitTokens } from "../text/tokens.ts";
import type { Arguments } from "../tools/parse-arguments.ts";

/** Room for notes and the cursor. */
export const TRAILER_TOKENS = 150;
/** Arguments that would take more of a page than this are held in memory instead of being repeated. */
export const ARGUMENTS_SHARE = 0.25;

/** What a tool's rows may cost, given that a `more:` line may have to repeat these arguments. */
export function rowTokens(maxTokens: number, args: Arguments): number {
  return maxTokens - TRAILER_TOKENS - fitTokens(JSON.stringify(args), maxTokens * ARGUMENTS_SHARE).tokens;
}
