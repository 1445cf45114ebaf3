import { counted } from "../../base/format.ts";
import { withoutSecrets } from "../../policy/secrets.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { PreparedStep } from "./prepared-step.ts";

/** The path that a part concerns, from the step's folder. */
const PATH_IN = {
  paths: (line: string) => /^(?:\d+\t)?([./].*)/.exec(line)?.[1],
  listing: (line: string) => /^\S+ +\d+ .*? (?:\d\d:\d\d|\w{3} +\d+ +\d{4}) (.*?)(?: -> .*)?$/.exec(line)?.[1],
  diff: (part: string) =>
    /^diff --(?:git (?:a\/(.*) b\/\1|"a\/(.*)" "b\/\2")|(?:cc|combined) "?(.*?)"?)\n/
      .exec(part)
      ?.slice(1)
      .find(Boolean),
};

export function filteredOutput(
  output: string,
  { operation, folder, places, keepsLine }: PreparedStep,
  workspace: Workspace,
): string {
  const { outputFilter } = operation;
  let [text, hidden] = [outputFilter === "secrets" ? withoutSecrets(output) : output, 0];
  if (outputFilter && outputFilter !== "secrets") {
    const base = (folder ?? places[0]?.place)?.path as string;
    const parts = text.split(outputFilter === "diff" ? /^(?=diff --)/m : "\n");
    const kept = parts.filter((part) => {
      const path = PATH_IN[outputFilter](part);
      return path === undefined || !workspace.guard.refusalByName(workspace.paths.resolve(base, path), "read");
    });
    [text, hidden] = [kept.join(outputFilter === "diff" ? "" : "\n"), parts.length - kept.length];
  }
  const lines = text.trimEnd().split("\n");
  // Without the count, nobody would notice that only a log's end was searched.
  const span = operation.input.shape.lines || operation.input.shape.startLine ? ` in these ${lines.length}` : "";
  if (keepsLine) text = lines.filter(keepsLine).join("\n") || `No line${span} matches grep.`;
  return [text.trimEnd(), hidden > 0 && `left out: ${counted(hidden, "denied path")}`].filter(Boolean).join("\n");
}
