import * as z from "zod";
import { ToolError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { inTime } from "../../base/task-context.ts";
import { notStarted } from "../../hosts/shell.ts";
import { flag, invalid, optionalText } from "../arguments.ts";
import { processTool } from "../tool.ts";
import { freshOutput, processSchema, processText, stateOf } from "./process-report.ts";
import { workingFolder } from "./working-directory.ts";

const noNul = z.string().regex(/^[^\0]*$/, "it cannot hold a NUL character");

export const exec = processTool({
  name: "exec",
  description:
    "Run a shell command. One that still runs after 40 s, or with background, goes on as a process. tty gives a terminal, for prompts and REPLs. Local file changes can be undone.",
  uses: ["workspace", "processes", "auditCommand"],
  input: z.strictObject({
    command: noNul.min(1).max(LIMITS.commandLength),
    cwd: optionalText,
    host: optionalText,
    timeoutMs: z
      .int()
      .min(0)
      .max(2 ** 31 - 1)
      .optional(),
    background: flag,
    env: z.record(z.string().regex(/^[^=\0]+$/), noNul).optional(),
    stdin: optionalText,
    tty: flag,
  }),
  output: processSchema,

  async run({ cwd, host, timeoutMs, ...rest }, { workspace, processes, auditCommand }) {
    auditCommand(rest.command);
    if (rest.background && !processes.canCallAgain)
      throw invalid("A background process would end with this one call.", "Leave background out.");
    const { path } = await inTime(workingFolder({ host, cwd }, workspace, "exec"), timeoutMs || undefined, () =>
      notStarted(timeoutMs, false),
    );
    const usual = rest.background || rest.tty ? undefined : workspace.guard.hostOf(path)?.rules.timeoutMs;
    return { kind: "process", action: { kind: "run", ...rest, cwd: path, timeoutMs: timeoutMs || usual } };
  },

  async report({ background, tty }, { workspace, processes }, process) {
    const { canCallAgain } = processes;
    const keep = (): string => processes.keep(process);
    if (background) return { data: { id: keep() } };
    await process.wait({ ms: processes.waitMs(), forPrompt: tty && canCallAgain }, workspace.task);
    const output = freshOutput(process, workspace, (cursor) =>
      canCallAgain ? `: process_status ${JSON.stringify({ id: keep(), cursor })}` : "",
    );
    const { failure } = process.ending ?? {};
    if (failure) throw new ToolError(failure.code, [failure.problem, output].filter(Boolean).join("\n"), failure.next);
    if (process.hasTimedOut && process.ending) {
      const problem = `The command timed out after ${process.launch.timeoutMs} ms, and all its processes were killed.`;
      throw new ToolError(
        "TIMEOUT",
        [problem, output, ...process.changeLines].filter(Boolean).join("\n"),
        "Raise timeoutMs, or use background.",
      );
    }
    return { data: { output, ...stateOf(process, keep) } };
  },

  render: processText,
});
