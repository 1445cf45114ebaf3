/** `haft call`: one tool call from a terminal. */
import { text as readText } from "node:stream/consumers";
import { messageOf } from "../../base/errors.ts";
import type { UserAnswer } from "../../call/call.ts";
import { ConfigError } from "../../config/config-file.ts";
import type { Claims } from "../../policy/conditions.ts";
import { terminalSafe } from "../../policy/path-syntax.ts";
import { assemble, terminalCaller, withoutRequests } from "../assemble.ts";
import type { Started } from "../start-up.ts";
import { askYesNo, hasTerminal, print } from "../terminal.ts";

/** The client's name in the history. */
export const TERMINAL = "command line";

/** `-` reads the JSON from stdin. */
export async function parseJsonArgument(json: string): Promise<unknown> {
  try {
    return JSON.parse(json === "-" ? await readText(process.stdin) : json);
  } catch (error) {
    throw new ConfigError(
      `The arguments are not valid JSON (${messageOf(error).split("\n")[0]}). Write them like '{"path":"a.txt"}', or '{}' before a folder.`,
    );
  }
}

/** Returns the exit code. */
export async function callTool(started: Started, tool: string, args: unknown, claims?: Claims): Promise<number> {
  const { pipeline } = await assemble(withoutRequests(started));
  const controller = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => controller.abort());
  const request = {
    tool,
    args,
    caller: terminalCaller(),
    client: TERMINAL,
    permit: started.access?.permitFor(claims),
    canAsk: hasTerminal(),
    signal: controller.signal,
  };
  try {
    for (let answer: UserAnswer | undefined; ; ) {
      const outcome = await pipeline.call({ ...request, answer });
      if ("question" in outcome) {
        answer = { ticket: outcome.ticket, says: (await askYesNo(outcome.question)) ? "yes" : "no" };
        continue;
      }
      const text = started.config.structured && outcome.structured ? JSON.stringify(outcome.structured) : outcome.text;
      print(process.stdout.isTTY ? terminalSafe(text) : text);
      return outcome.isError ? 1 : 0;
    }
  } finally {
    await pipeline.close();
  }
}
