/** Words a batch: its steps for the user to confirm, and what happened on each host for the model. */

import type * as z from "zod";
import { abridged, clipped } from "../../base/format.ts";
import { groupBy } from "../../base/group-by.ts";
import { commandText } from "../../text/shell-words.ts";
import type { BatchStep } from "../../tools/effect.ts";
import type { batchOutput } from "../../tools/tool.ts";
import { withSudo } from "./authorization.ts";
import type { PreparedStep, Site } from "./prepared-step.ts";
import { ownPath } from "./prepared-step.ts";
import type { StepResult } from "./step-runner.ts";

type Report = z.output<typeof batchOutput>;

const SHOWN_TEXT = 4000;

export function stepText(site: Site, step: PreparedStep): string {
  const { operation, argv, folder, spelled } = step;
  const where = folder && ownPath(folder.path, site.workspace);
  if (operation.role === "cd") return commandText(["cd", where as string]);
  const command = argv ? commandText(withSudo(site, step, argv)) : ((spelled.command as string) ?? operation.name);
  const other = argv && operation.otherProgram && `as ${operation.otherProgram.join(" ")} if there is no ${argv[0]}`;
  const remarks = [where && `in ${where}`, other, operation.risk ? `${operation.risk} risk` : "only reads"];
  const preview = operation.preview?.(spelled);
  const shown = preview && `\n${clipped(preview, SHOWN_TEXT).replace(/\n$/, "").replace(/^/gm, "  | ")}`;
  const rest = preview && preview.length > SHOWN_TEXT ? ` (${preview.length} characters in all)` : "";
  return `${command}  [${remarks.filter(Boolean).join("; ")}]${shown ?? ""}${rest}`;
}

export function questionText(client: string, scripts: readonly [host: string, script: string][]): string {
  const alike = [...groupBy(scripts, ([, script]) => script)];
  return [
    `${client} wants to run:`,
    ...alike.map(([script, each]) => `On ${each.map(([host]) => host).join(", ")}:\n${script}`),
    "Writing, moving and deleting files can be undone, up to the journal's size. Other commands cannot.",
  ].join("\n");
}

export function stepsText(steps: readonly BatchStep[], done: readonly StepResult[]): string {
  if (steps.length === 1) return done[0]?.text ?? "";
  const names = steps.map(({ operation }) => operation.name);
  const rest = names.slice(done.length);
  const parts = done.map(({ text }, at) => `[${names[at]}]\n${text}`);
  return [...parts, ...(rest.length > 0 ? [`not run: ${abridged(rest, 20)}`] : [])].join("\n");
}

/** Hosts with equal outcomes share one entry. */
export function reportOf(outcomes: readonly [host: string, done: StepResult | undefined][]): Report {
  const groups = new Map<string, Report["results"][number]>();
  for (const [host, done] of outcomes) {
    const { text = "not run", hasFailed: failed } = done ?? {};
    const group = groups.get(text) ?? { hosts: [], text, failed: failed || undefined };
    groups.set(text, group);
    group.hosts.push(host);
  }
  return { results: [...groups.values()] };
}

export function reportText({ results }: Report, namesHosts: boolean): string {
  return results
    .map(({ hosts, text, failed }) =>
      namesHosts ? `== ${hosts.join(" ")}${failed ? " (failed)" : ""}\n${text}` : text,
    )
    .join("\n");
}
