/** One call's way: plan, authorize, confirm, lock, recheck, journal, apply, render. */

import { attempt, systemCode, ToolError } from "../base/errors.ts";
import { type Plan, pathsOf } from "../base/plan.ts";
import { OutOfDate } from "../journal/intent.ts";
import { type Journal, lockKeys } from "../journal/journal.ts";
import { type Project, projectOf } from "../journal/projects.ts";
import type { ToolCall } from "../ops/operation.ts";
import type { LocalPolicy } from "../policy/command-rules.ts";
import { type Grant, Guard, type Rules } from "../policy/guard.ts";
import type { ConfirmMode } from "../policy/host-rules.ts";
import { knownAliasIn } from "../policy/path-syntax.ts";
import type { Permit } from "../policy/permit.ts";
import type { Process } from "../processes/process.ts";
import { type Lock, lockCovers } from "../store/locks.ts";
import { type Arguments, parseArguments } from "../tools/parse-arguments.ts";
import type { ActingTool, Answer, ChangingTool, OperatingTool, ReadingTool, Tool } from "../tools/tool.ts";
import { usable } from "../workspace/roots.ts";
import { plannedDiff } from "../workspace/step-summary.ts";
import { Workspace, type WorkspaceContext } from "../workspace/workspace.ts";
import { actionQuestion, authorizeAction } from "./acting.ts";
import { authorize } from "./authorize.ts";
import type { Caller } from "./caller.ts";
import { changeResult, planQuestion } from "./change-report.ts";
import { startCodeCheck } from "./code-check.ts";
import { asksAlways, needsConfirmation } from "./confirming.ts";
import { Consent, type UserAnswer } from "./consent.ts";
import { refuseMaskedWrites } from "./masking.ts";
import { FILE_TOOLS, PART_TOKENS, refuseUnconfirmed } from "./operating/file-tools.ts";
import type { Question, Result } from "./reply.ts";

export interface CallContext extends Omit<WorkspaceContext, "guard" | "host"> {
  rules: Rules;
  local: LocalPolicy;
  transferRoots: readonly string[];
  confirm: ConfirmMode;
  caller: Caller;
  /** The client program's own name for itself. */
  client: string;
  permit?: Permit;
  canAsk: boolean;
  /** Set for a step of an operation, which has been judged, and confirmed or exempted, as a whole. */
  partOf?: { isConfirmed: boolean; grants: readonly Grant[] };
}

/** `grants` are opened besides the caller's own. */
export function workspaceOf(context: CallContext, grants: readonly Grant[] = []): Workspace {
  const { rules, roots, caller, hosts, permit } = context;
  const guard = new Guard(rules, usable(roots), [...caller.grants, ...grants], permit);
  return new Workspace({ ...context, host: hosts.forCall(), guard });
}

/** A change that touches only other machines belongs to the project from which it was made. */
async function projectFor(paths: readonly string[], { context: { guard, host } }: Workspace): Promise<Project> {
  const local = paths.find((path) => !guard.hostOf(path));
  const root = local ? guard.reachOf(local, "write") : guard.roots[0];
  if (root) return projectOf(host, local ? host.paths.dirname(local) : root, root);
  return { path: guard.reachOf(paths[0] ?? "", "write") ?? "" };
}

/** Under its lock a plan goes out of date only through other programs, so a few rounds are plenty. */
const MOST_ROUNDS = 6;

export class Call {
  readonly #tool: Tool;
  readonly #given: Arguments;
  readonly #args: Arguments;
  readonly #context: CallContext;
  readonly #consent: Consent;
  #held?: { journal: Journal; lock: Lock };

  constructor(tool: Tool, { given, args }: { given: Arguments; args: Arguments }, context: CallContext) {
    this.#tool = tool;
    this.#given = given;
    this.#args = args;
    this.#context = context;
    this.#consent = new Consent({ ...context, tool: tool.name, args });
  }

  async run(answer?: UserAnswer): Promise<Result | Question> {
    if (answer) await this.#consent.receive(answer);
    try {
      for (let round = 1; ; round++) {
        const workspace = this.#workspace();
        const outcome = await attempt(() => this.#carryOut(this.#tool, workspace));
        const refusal = outcome instanceof ToolError ? outcome : undefined;
        if (refusal && round < MOST_ROUNDS && this.#isWorthPlanningAgain(refusal)) continue;
        if (workspace.wanted.length > 0 && !this.#context.partOf && this.#context.confirm !== "never") {
          // Without a working state folder nobody can be asked, and the refusal simply stands.
          const asked =
            (await attempt(() => this.#context.journal.open())) instanceof ToolError
              ? ""
              : await this.#consent.forAccess(workspace.wanted, refusal);
          if (asked === undefined) continue;
          if (typeof asked !== "string") return asked;
          if (asked && "notes" in outcome) return { ...outcome, notes: [...outcome.notes, asked] };
        }
        if (outcome instanceof ToolError) throw outcome;
        if (!("question" in outcome)) await this.#consent.spend();
        return outcome;
      }
    } finally {
      this.#unlock();
    }
  }

  #workspace(forTransfer = this.#isTransfer()): Workspace {
    const { caller, partOf, transferRoots } = this.#context;
    const renameFails = caller.failedRenames.size > 0 && caller.failedRenames.has(this.#consent.call);
    return workspaceOf({ ...this.#context, renameFails }, [
      ...this.#consent.grants,
      ...(partOf?.grants ?? []),
      ...(forTransfer ? transferRoots.map((folder): Grant => ({ folder, access: "write" })) : []),
    ]);
  }

  #isTransfer(): boolean {
    const { rules, transferRoots } = this.#context;
    const isRemote = (path: string): boolean => knownAliasIn(path, rules.hosts) !== undefined;
    return (
      transferRoots.length > 0 &&
      this.#tool.effect === "changes" &&
      this.#tool.transfers?.(this.#args, isRemote) === true
    );
  }

  async #carryOut(tool: Tool, workspace: Workspace): Promise<Result | Question> {
    if ("order" in tool) return this.#operate(tool, workspace);
    if (tool.effect === "changes") return this.#change(tool, workspace);
    if (tool.effect === "acts") return this.#act(tool, workspace);
    return this.#result(tool, await tool.run(this.#args, workspace));
  }

  #result(tool: ReadingTool | ActingTool, { data, notes = [], more, media }: Answer<Record<string, unknown>>): Result {
    const repeatable = tool.effect !== "acts";
    return { text: tool.render(data), data, notes, media, more: more && { ...this.#given, ...more }, repeatable };
  }

  async #operate(tool: OperatingTool, workspace: Workspace): Promise<Result | Question> {
    const { caller, confirm, local, settings } = this.#context;
    const callFileTool = ({ tool: name, args }: ToolCall, isConfirmed: boolean): Promise<Result> => {
      const partOf = { isConfirmed, grants: this.#consent.grants };
      // An earlier step may have changed what the caller had seen when the call came.
      const own = { partOf, settings: { ...settings, resultTokens: PART_TOKENS }, isAsSeen: caller.seen.atArrival() };
      const part = new Call(FILE_TOOLS[name], parseArguments(FILE_TOOLS[name], args), { ...this.#context, ...own });
      return part.run() as Promise<Result>;
    };
    const freshWorkspace = (forTransfer: boolean): Workspace => this.#workspace(forTransfer);
    const { operate } = await import("./operating/operating.ts");
    const call = {
      workspace,
      freshWorkspace,
      callFileTool,
      consent: this.#consent,
      client: this.#context.client,
      confirm,
      local,
    };
    return operate(tool, tool.order(this.#args), call);
  }

  async #act(tool: ActingTool, workspace: Workspace): Promise<Result | Question> {
    const { caller, local, hosts } = this.#context;
    const report = async (process?: Process): Promise<Result> =>
      this.#result(tool, await tool.report(this.#args, workspace, process));
    const action = await tool.plan(this.#args, workspace);
    if (!action) return report();
    const { guard } = workspace.context;
    const { cwd } = action.kind === "run" ? action : caller.processes.get(action.id).launch;
    const isExempt = await authorizeAction(action, cwd, local, workspace);
    if (!isExempt && asksAlways(cwd, { ...this.#context, guard })) {
      const plan = { steps: [], risks: [], permanent: true, action };
      const question = await this.#consent.forPlan(plan, async () =>
        actionQuestion(action, this.#context.client, workspace),
      );
      if (question) return question;
    }
    await this.#consent.spend();
    const shell = await hosts.shell(guard.hostOf(cwd)?.rules.alias);
    // A login can take long enough for the call to be cancelled.
    workspace.work.signal.throwIfAborted();
    return caller.processes.perform(action, shell, guard, report, workspace.work.startedAt);
  }

  async #change(tool: ChangingTool, workspace: Workspace): Promise<Result | Question> {
    const { caller, work } = this.#context;
    const proposal = await tool.plan(this.#args, workspace);
    const { dryRun, showDiff } = proposal;
    const plan = await authorize(proposal.plan, workspace);
    await refuseMaskedWrites(plan.steps, workspace);
    const diff = dryRun || showDiff ? await plannedDiff(workspace, plan.steps) : undefined;
    const check = await startCodeCheck(plan.steps, workspace);
    const result = async (change?: number): Promise<Result> =>
      changeResult(
        workspace,
        { ...proposal, notes: [...(await check.notes(change !== undefined)), ...(proposal.notes ?? [])] },
        { change, diff },
      );
    // An undo with nothing left to do is still recorded, so that repeated calls walk on.
    if (dryRun || (plan.steps.length === 0 && plan.undoes === undefined)) return result();

    if (this.#context.partOf) refuseUnconfirmed(plan, this.#context.partOf.isConfirmed);
    else if (this.#consent.hasConfirmed || this.#needsConfirmation(plan, workspace)) {
      const question = await this.#consent.forPlan(plan, () =>
        planQuestion(workspace, this.#context.client, tool.name, plan),
      );
      if (question) return question;
    }
    const { journal, lock } = await this.#lock(lockKeys(plan));
    await this.#consent.spend();
    const { guard } = workspace.context;
    const paths = plan.steps.flatMap(pathsOf);
    const roots = [...new Set(paths.map((path) => guard.reachOf(path, "write") as string))];
    const author = {
      principal: caller.principal,
      caller: caller.id,
      client: this.#context.client,
      tool: tool.name,
      roots,
      project: await projectFor(paths, workspace),
    };
    const change = await journal.commit(plan, author, lock, work);
    this.#context.trail.changes.push(change);
    caller.seen.changed(plan.steps);
    this.#context.index.touched(paths);
    return result(change);
  }

  #needsConfirmation(plan: Plan, { context: { guard } }: Workspace): boolean {
    const isTransferred = (path: string): boolean =>
      this.#context.transferRoots.includes(guard.reachOf(path, "write") ?? "");
    return needsConfirmation(plan, { ...this.#context, guard }, isTransferred);
  }

  #isWorthPlanningAgain(error: ToolError): boolean {
    // Two mounts of one disk look alike until a rename between them fails.
    const { failedRenames } = this.#context.caller;
    if (systemCode(error) === "EXDEV" && !failedRenames.has(this.#consent.call)) {
      failedRenames.add(this.#consent.call);
      this.#consent.allowAnotherWay();
      return true;
    }
    return error instanceof OutOfDate;
  }

  /** A lock from an earlier round is kept if it is enough: planning again under it is what lets rivals both succeed. */
  async #lock(keys: string[]): Promise<{ journal: Journal; lock: Lock }> {
    if (this.#held && lockCovers(this.#held.lock, keys)) return this.#held;
    this.#unlock();
    const journal = await this.#context.journal.open();
    this.#held = { journal, lock: await journal.lock(keys, this.#context.work) };
    return this.#held;
  }

  #unlock(): void {
    this.#held?.journal.unlock(this.#held.lock);
    this.#held = undefined;
  }
}
