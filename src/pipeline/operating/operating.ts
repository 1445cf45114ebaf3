/** An order's way: check every step on every host, ask once, then run. */
import { attempt, isHostFailure, ToolError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { inParallel } from "../../base/work.ts";
import type { ToolCall } from "../../ops/operation.ts";
import type { LocalPolicy } from "../../policy/command-rules.ts";
import type { ConfirmMode } from "../../policy/host-rules.ts";
import { invalid } from "../../tools/arguments.ts";
import type { OperatingTool, Order } from "../../tools/tool.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { inertText } from "../change-report.ts";
import type { Consent } from "../consent.ts";
import type { Question, Result } from "../reply.ts";
import { admit, judge, questionText, stepText } from "./judging.ts";
import { type Done, perform } from "./performing.ts";
import { nameOf, prepare, rulesOf, type Site } from "./preparing.ts";
import { grouped, reportText, stepsText } from "./report.ts";
import { type OrderedStep, stepsOf, targetsOf } from "./steps.ts";

/** What an order needs of the call that it is part of. */
export interface Operating {
  workspace: Workspace;
  /** Each sees the files anew. */
  freshWorkspace(forTransfer: boolean): Workspace;
  /** `isConfirmed` tells that the user has said yes, or wants no questions. */
  callFileTool(call: ToolCall, isConfirmed: boolean): Promise<Result>;
  consent: Consent;
  client: string;
  confirm: ConfirmMode;
  local: LocalPolicy;
}

/** Each step as the user sees it, or why the host cannot be reached. */
type Script = { lines: string[]; isExempt: boolean } | ToolError;

class Run {
  readonly #steps: readonly OrderedStep[];
  readonly #call: Operating;

  constructor(steps: readonly OrderedStep[], call: Operating) {
    this.#steps = steps;
    this.#call = call;
  }

  async plan(start: Site): Promise<Script> {
    const script = { lines: [] as string[], isExempt: true };
    const refusal = await attempt(async () => {
      admit(start, this.#steps, this.#call.local);
      let site = start;
      for (const step of this.#steps) {
        const prepared = await prepare(site, step);
        if (!(await judge(site, prepared, this.#call.local))) script.isExempt = false;
        script.lines.push(stepText(site, prepared));
        if (step.operation.role === "cd") site = { ...site, cwd: prepared.folder?.path };
      }
    });
    return refusal ?? script;
  }

  /**
   * Earlier steps may have moved files and links, so each is prepared and judged again when its turn comes. On a host
   * that asks, a change must still read as in `lines`.
   */
  async carryOut(start: Site, lines: readonly string[] | undefined, isConfirmed: boolean): Promise<Done | ToolError> {
    const { freshWorkspace, callFileTool, local } = this.#call;
    const done: Done[] = [];
    const isChange = this.#steps.some(({ operation }) => operation.risk);
    let site = start;
    for (const [at, step] of this.#steps.entries()) {
      if (isChange) site = { ...site, workspace: freshWorkspace(false), transferring: freshWorkspace(true) };
      site.workspace.work.report(`${nameOf(site)}: ${step.operation.name}`);
      const outcome = await attempt(async () => {
        const prepared = await prepare(site, step);
        if (isChange) await judge(site, prepared, local);
        if (lines && step.operation.risk && stepText(site, prepared) !== lines[at])
          throw new ToolError(
            "STALE",
            "A link on its path has changed since the steps were checked.",
            "Run the remaining steps in a new call.",
          );
        const result = await perform(site, prepared, (call) => callFileTool(call, isConfirmed));
        if (step.operation.role === "cd") site = { ...site, cwd: prepared.folder?.path };
        return result;
      });
      if (outcome instanceof ToolError && this.#steps.length === 1) return outcome;
      done.push(outcome instanceof ToolError ? { text: outcome.message, hasFailed: true } : outcome);
      if (done[at]?.hasFailed) break;
    }
    return { text: stepsText(this.#steps, done), hasFailed: done.at(-1)?.hasFailed };
  }
}

export async function operate(tool: OperatingTool, order: Order, call: Operating): Promise<Result | Question> {
  const { workspace, consent } = call;
  const { steps, cwd } = await stepsOf(order, workspace.settings.catalog);
  const change = steps.find(({ operation }) => operation.risk)?.operation;
  if (change && tool.effect === "reads")
    throw workspace.settings.readOnly
      ? new ToolError(
          "READ_ONLY",
          `Haft runs with --read-only, so ${change.name} is off.`,
          "Only the user can change that.",
        )
      : invalid(`${change.name} can change things. Nothing was run.`, "Use ops_change.");
  const transferring = call.freshWorkspace(true);
  const sites = targetsOf({ ...order, cwd }, workspace).map((alias): Site => ({ alias, cwd, workspace, transferring }));
  const downloads = steps.some(({ operation, args }) =>
    Object.values(operation.paths?.(args) ?? {}).some((use) => use?.local && use.access === "write"),
  );
  if (downloads && sites.length > 1)
    throw invalid("Each host's download would replace the one before.", "Make one call for each host.");
  const run = new Run(steps, call);
  const scripts = new Map<Site, Script>(sites.map((site) => [site, { lines: [], isExempt: false }]));
  const asks = (site: Site): boolean => (rulesOf(site)?.confirm ?? call.confirm) !== "never";
  let isConfirmed = false;

  if (change) {
    await inParallel(sites, LIMITS.hostsAtOnce, async (site) => void scripts.set(site, await run.plan(site)));
    const planned = new Map<Site, string>();
    for (const [site, script] of scripts) {
      if (!(script instanceof ToolError)) {
        planned.set(site, script.lines.join("\n"));
        isConfirmed ||= !script.isExempt && asks(site);
      } else if (sites.length === 1) throw script;
      else if (!isHostFailure(script)) throw (script as ToolError).within(nameOf(site));
    }
    if (isConfirmed) {
      const text = inertText(questionText(call.client, planned));
      const question = await consent.forPlan({ steps: [], risks: [], permanent: true, script: text }, async () => text);
      if (question) return question;
    }
    await consent.spend();
  }

  const outcomes = new Map<Site, Done | undefined>(sites.map((site) => [site, undefined]));
  let hasStopped = false;
  await inParallel(sites, change ? 1 : LIMITS.hostsAtOnce, async (site) => {
    if (hasStopped) return;
    const script = change ? (scripts.get(site) as Script) : await run.plan(site);
    const outcome =
      script instanceof ToolError
        ? script
        : await run.carryOut(site, asks(site) ? script.lines : undefined, isConfirmed || !asks(site));
    // A new error, so that no part of the pipeline takes it as a reason to try again.
    if (outcome instanceof ToolError && sites.length === 1)
      throw new ToolError(outcome.code, outcome.problem, outcome.next);
    const done = outcome instanceof ToolError ? { text: outcome.message, hasFailed: true } : outcome;
    outcomes.set(site, done);
    hasStopped = Boolean(change && done.hasFailed && !order.keepGoing);
  });
  const data = grouped([...outcomes].map(([site, done]) => [nameOf(site), done]));
  const notes = hasStopped && sites.length > 1 ? ["To go on, name only the hosts that are not done."] : [];
  const namesHosts =
    sites.length > 1 || order.hosts.some((given) => given.replace(/:$/, "") !== nameOf(sites[0] as Site));
  return { text: reportText(data, namesHosts), data, notes, repeatable: !change && !order.isExact };
}
