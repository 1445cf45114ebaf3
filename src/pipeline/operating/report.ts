/** Words what happened on each host. */
import type * as z from "zod";
import { abridged } from "../../base/format.ts";
import type { operatingOutput } from "../../tools/tool.ts";
import type { Done } from "./performing.ts";
import type { OrderedStep } from "./steps.ts";

type Report = z.output<typeof operatingOutput>;

export function stepsText(steps: readonly OrderedStep[], done: readonly Done[]): string {
  if (steps.length === 1) return done[0]?.text ?? "";
  const names = steps.map(({ operation }) => operation.name);
  const rest = names.slice(done.length);
  const parts = done.map(({ text }, at) => `[${names[at]}]\n${text}`);
  return [...parts, ...(rest.length > 0 ? [`not run: ${abridged(rest, 20)}`] : [])].join("\n");
}

/** Hosts with equal outcomes share one entry. */
export function grouped(outcomes: readonly [host: string, done: Done | undefined][]): Report {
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
