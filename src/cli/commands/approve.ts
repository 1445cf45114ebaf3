import { ConfigError } from "../../config/config-file.ts";
import { terminalSafe } from "../../policy/path-syntax.ts";
import { assemble, terminalCaller } from "../assemble.ts";
import type { Started } from "../start-up.ts";
import { askYesNo, hasTerminal, print } from "../terminal.ts";

/** Shows the calls that wait for a yes, and asks. */
export async function approve(started: Started): Promise<number> {
  // A pipe could be an agent answering for itself.
  if (!hasTerminal()) throw new ConfigError("approve needs a terminal, so that a person answers.");
  const { pipeline, options } = await assemble(started);
  try {
    const { confirmations } = options.store;
    const waiting = await confirmations.waiting();
    if (waiting.length === 0)
      print(`No call is waiting in ${started.config.store ? options.store.location : started.config.stateDir}.`);
    for (const { ticket, text, principal } of waiting) {
      const yes = await askYesNo(
        principal === terminalCaller().principal ? text : `For ${terminalSafe(principal)}, ${text}`,
      );
      if (yes === undefined) return 1;
      if (!(await confirmations.answer(ticket, yes ? "approved" : "declined")))
        print("That call has expired or been made again. Run haft approve once more.\n");
      else print(yes ? "Approved. Tell the agent to repeat the call; it goes through once.\n" : "Declined.\n");
    }
    return 0;
  } finally {
    await pipeline.close();
  }
}
