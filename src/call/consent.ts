/**
 * The user's say in one call. A yes is bound to the caller, the arguments and the exact plan, expires,
 * and counts once. It comes with the call if the client can ask, and through `haft approve` if not.
 */

import { attempt, ToolError } from "../base/errors.ts";
import { hashOf } from "../base/hash.ts";
import type { Verdict } from "../effects/handler.ts";
import type { Grant } from "../policy/guard.ts";
import { printable, terminalSafe } from "../policy/path-syntax.ts";
import { commandWithoutSecrets } from "../policy/secrets.ts";
import type { ConfirmationStore, StoredConfirmation } from "../store/confirmations.ts";
import type { Effect } from "../tools/effect.ts";
import type { Arguments } from "../tools/parse-arguments.ts";
import type { Answer } from "../tools/tool.ts";
import type { Call, PendingQuestion, UserAnswer } from "./call.ts";

type Subject = { grants: Grant[] } | { plan: string };

/** Kept with a question in the client, where a no ends the call unplanned: the audit log must still say what was refused. */
type Concerns = Partial<Record<"paths" | "commands", string[]>>;

const APPROVE = "the user runs `haft approve` in a terminal, then you repeat this call";

function declined(): ToolError {
  return new ToolError("DECLINED", "The user said no. Nothing was done.", "Do not retry unless they ask.");
}

function invalidAnswer(): ToolError {
  return new ToolError(
    "CONFIRMATION_REQUIRED",
    "That confirmation is used up, expired or for another call.",
    "Call again to ask anew.",
  );
}

export class Consent {
  /** Opened by `haft approve`, for this call alone. */
  readonly grants: Grant[] = [];
  readonly #call: Call;
  readonly #args: Arguments;
  readonly #store: ConfirmationStore;
  #confirmed?: string;
  #unspent: string[] = [];
  #lookedForApprovals = false;

  constructor(call: Call, args: Arguments, store: ConfirmationStore) {
    this.#call = call;
    this.#args = args;
    this.#store = store;
  }

  async receive({ ticket, says }: UserAnswer): Promise<void> {
    const asked = (await this.#stored()).find((question) => question.ticket === ticket && question.state === "asked");
    if (!asked || !(await this.#store.take(ticket))) throw invalidAnswer();
    const { caller, trail } = this.#call;
    if (says === "yes") return caller.grant(this.#accept(asked));
    const { paths = [], commands = [] } = JSON.parse(asked.subject) as Concerns;
    for (const path of paths) trail.paths.add(path);
    for (const command of commands) trail.commands.add(command);
    if (says === "no") throw declined();
    await this.#store.add({ ...asked, state: "waiting" });
    throw new ToolError(
      "DECLINED",
      "The user or their client said no. Nothing was done.",
      `Do not retry unless they ask. If they were never asked, ${APPROVE}.`,
    );
  }

  /** Runs `action`. If that has been kept from folders which the user could open, asks for them. */
  async withAccess(
    mayAsk: boolean,
    action: (onWanted: (wanted: readonly Grant[]) => void) => Promise<Answer<object> | PendingQuestion>,
  ): Promise<Answer<object> | PendingQuestion> {
    let wanted: readonly Grant[] = [];
    let outcome = await attempt(() => action((list) => (wanted = list)));
    if (mayAsk && wanted.length > 0) {
      const asked = await this.#askForAccess(wanted).catch((error: unknown) => {
        // Without a working store nobody can be asked, and the refusal simply stands.
        if (!(error instanceof ToolError) || /DECLINED|CONFIRM/.test(error.code)) throw error;
      });
      if (asked === "approved") return this.withAccess(mayAsk, action);
      if (asked && this.#call.canAsk) return asked;
      const way = `For access outside the roots, ${APPROVE}.`;
      if (asked && outcome instanceof ToolError)
        outcome = new ToolError(outcome.code, outcome.problem, `${outcome.next} ${way}`);
      else if (asked && "data" in outcome) return { ...outcome, notes: [...(outcome.notes ?? []), way] };
    }
    if (outcome instanceof ToolError) throw outcome;
    if ("data" in outcome) await this.#spend();
    return outcome;
  }

  async #askForAccess(wanted: readonly Grant[]): Promise<PendingQuestion | "approved"> {
    if (await this.#foundApprovals()) return "approved";
    const { caller, client, tool, canAsk } = this.#call;
    const lines = wanted.map(
      ({ folder, access }) => `${access === "read" ? "read" : "read and change"} files in ${printable(folder)}`,
    );
    const end = caller.id === caller.principal ? "Haft ends" : "this connection ends";
    const span = canAsk ? `until ${end}` : `for one ${tool.name} call`;
    return this.#ask({ grants: [...wanted] }, `${client} wants to go outside its roots, ${span}:\n${lines.join("\n")}`);
  }

  /** Returns a question; or nothing, if the effect needs no yes or has one. Then its approvals are spent. */
  async forEffect(
    { kind }: Effect,
    verdict: Verdict,
    describe: () => Promise<string>,
  ): Promise<PendingQuestion | undefined> {
    const isAtStake = verdict.mustAsk || (verdict.subject !== undefined && this.#confirmed !== undefined);
    if (isAtStake) await this.#foundApprovals();
    const digest = isAtStake ? hashOf(JSON.stringify(verdict.subject)) : undefined;
    if (!digest || digest === this.#confirmed) return this.#spend().then(() => undefined);
    if (this.#confirmed) {
      await this.#spend();
      throw new ToolError(
        "STALE",
        "The files changed after the user confirmed, so nothing was done.",
        "Look at them, then call again to ask anew.",
      );
    }
    const question = await this.#ask({ plan: digest }, terminalSafe(await describe()));
    if (this.#call.canAsk) return question;
    const risks = verdict.risks?.filter(({ mild }) => !mild) ?? [];
    const alternative =
      risks.length > 0 && risks.every((risk) => risk.alternative)
        ? `Either ${risks[0]?.alternative}, or `
        : "To go ahead, ";
    throw new ToolError(
      "CONFIRMATION_REQUIRED",
      `${risks[0]?.reason ?? `The user confirms every such ${kind === "process" ? "command" : "change"}.`} Nothing was done.`,
      `${alternative}${APPROVE}.`,
    );
  }

  /** The plan must be made anew for no fault of the files, so the user is asked again instead of being told `STALE`. */
  allowCopyInstead(): void {
    this.#confirmed = undefined;
  }

  /** Uses up the approvals that this call has leant on. Of two equal calls at once, only one gets through. */
  async #spend(): Promise<void> {
    for (const ticket of this.#unspent.splice(0)) if (!(await this.#store.take(ticket))) throw invalidAnswer();
  }

  /** A digest of the tool and its arguments. */
  get callDigest(): string {
    const sorted = (_: string, value: unknown): unknown =>
      value && typeof value === "object" && !Array.isArray(value)
        ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
        : value;
    return hashOf(JSON.stringify([this.#call.tool.name, this.#args], sorted));
  }

  #stored(): Promise<StoredConfirmation[]> {
    return this.#store.about(this.#call.caller.id, this.callDigest);
  }

  /** Returns the folders that it opens. */
  #accept({ subject }: StoredConfirmation): Grant[] {
    const parsed = JSON.parse(subject) as Subject;
    if ("grants" in parsed) return parsed.grants;
    this.#confirmed = parsed.plan;
    return [];
  }

  async #foundApprovals(): Promise<boolean> {
    if (this.#lookedForApprovals) return false;
    this.#lookedForApprovals = true;
    const answered = (await this.#stored()).filter(({ state }) => state === "approved" || state === "declined");
    this.#unspent = answered.map(({ ticket }) => ticket);
    if (answered.some(({ state }) => state === "declined")) {
      await this.#spend();
      throw declined();
    }
    for (const question of answered) this.grants.push(...this.#accept(question));
    return answered.length > 0;
  }

  async #ask(subject: Subject, text: string): Promise<PendingQuestion> {
    const { caller, canAsk, trail } = this.#call;
    const concerns: Concerns = canAsk
      ? { paths: [...trail.paths], commands: [...trail.commands].map(commandWithoutSecrets) }
      : {};
    const stored = {
      principal: caller.principal,
      caller: caller.id,
      call: this.callDigest,
      subject: JSON.stringify({ ...subject, ...concerns }),
      text,
    };
    // An agent that repeats its call must not spoil the answer that the user is about to give.
    const same = canAsk
      ? undefined
      : (await this.#stored()).find(({ state, subject }) => state === "waiting" && subject === stored.subject);
    return {
      question: text,
      ticket: same?.ticket ?? (await this.#store.add({ ...stored, state: canAsk ? "asked" : "waiting" })),
    };
  }
}
