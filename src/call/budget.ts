/** How the tokens of one result are shared out. */
import { fitTokens } from "../text/tokens.ts";
import type { Arguments } from "../tools/parse-arguments.ts";

const USUAL_TOKENS = 8000;
/** These cut a longer result themselves: Codex at 12 KB with a model that it does not know, opencode at 2,000 lines. */
const TOKENS_BY_CLIENT = new Map([
  ["codex-mcp-client", 2100],
  ["opencode", 4000],
]);

/** `chosen` is the user's setting. */
export function resultTokensFor(client: string, chosen: number | undefined): number {
  return chosen ?? TOKENS_BY_CLIENT.get(client) ?? USUAL_TOKENS;
}

/** Room for notes and the cursor. */
export const TRAILER_TOKENS = 150;
/** Arguments that would take more of a page than this are held in memory instead of being repeated. */
export const ARGUMENTS_SHARE = 0.25;

/** What a tool's rows may cost, given that a `more:` line may have to repeat these arguments. */
export function rowTokens(maxTokens: number, args: Arguments): number {
  return maxTokens - TRAILER_TOKENS - fitTokens(JSON.stringify(args), maxTokens * ARGUMENTS_SHARE).tokens;
}
