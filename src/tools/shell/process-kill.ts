import * as z from "zod";
import { clipped } from "../../base/format.ts";
import { LIMITS } from "../../base/limits.ts";
import { GRACE_MS, SIGNALS } from "../../hosts/shell.ts";
import { invalid, optionalText } from "../arguments.ts";
import { processTool } from "../tool.ts";
import { freshOutput, processSchema, processText, stateOf } from "./process-report.ts";

function signalNamed(typed: string): NodeJS.Signals {
  const wanted = typed.toUpperCase().replace(/^-?(SIG)?/, "");
  const found = Object.entries(SIGNALS).find(([name, number]) => name === `SIG${wanted}` || String(number) === wanted);
  if (!found) throw invalid(`There is no signal ${clipped(typed, 20)}.`, "Use a name such as INT, HUP or KILL.");
  return found[0] as NodeJS.Signals;
}

export const processKill = processTool({
  name: "process_kill",
  description: "End a process and all that it started (TERM, then KILL), or send them another signal.",
  uses: ["workspace"],
  input: z.strictObject({ id: z.string(), signal: optionalText }),
  output: processSchema,

  async run({ id, signal }) {
    const name = signal ? signalNamed(signal) : "SIGTERM";
    return { kind: "process", action: { kind: "signal", id, signal: name === "SIGTERM" ? undefined : name } };
  },

  async report({ id }, { workspace }, process) {
    await process.wait({ ms: GRACE_MS + LIMITS.snapshotWaitMs }, workspace.task);
    const output = freshOutput(process, workspace, (cursor) => `: process_status ${JSON.stringify({ id, cursor })}`);
    return { data: { output, ...stateOf(process, () => id) } };
  },

  render: processText,
});
