/**
 * The user's say in one call. A yes is bound to the caller, the arguments and the exact plan, expires,
 * and counts once. It comes with the call if the client can ask, and through `haft approve` if not.
 */
import { ToolError } from "../base/errors.ts";
import { hashOf } from "../base/hash.ts";
import type { Plan } from "../base/plan.ts";
import type { LazyJournal } from "../journal/lazy-journal.ts";
import type { Grant } from "../policy/guard.ts";
import { printable } from "../policy/path-syntax.ts";
import { commandWithoutSecrets } from "../policy/secrets.ts";
import type { Questions, StoredQuestion } from "../store/questions.ts";
import type { Arguments } from "../tools/parse-arguments.ts";
import type { Trail } from "../workspace/workspace.ts";
import type { Caller } from "./caller.ts";
import type { Question } from "./reply.ts";

export interface UserAnswer {
  ticket: string;
  /** A headless client declines without asking anyone. */
  says: "yes" | "no" | "declined";
}

type Subject = { grants: Grant[] } | { plan: string };

/** Kept with a question in the client, where a no ends the call unplanned: the audit log must still say what was refused. */
type Concerns = Partial<Record<"paths" | "commands", string[]>>;

interface Asking {
  caller: Caller;
  client: string;
  tool: string;
  args: Arguments;
  canAsk: boolean;
  journal: LazyJournal;
  trail: Trail;
}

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

function digestOf({ steps, permanent, action, script }: Plan): string {
  return hashOf(
    JSON.stringify([
      permanent,
      action ?? script,
      steps.map(({ path, source, before, after }) => [path, source, before, after]),
    ]),
  );
}

export class Consent {
  /** Opened by `haft approve`, for this call alone. */
  readonly grants: Grant[] = [];
  readonly #asking: Asking;
  #confirmedPlan?: string;
  #unspent: string[] = [];
  #lookedForApprovals = false;

  constructor(asking: Asking) {
    this.#asking = asking;
  }

  get hasConfirmed(): boolean {
    return this.#confirmedPlan !== undefined;
  }

  async receive({ ticket, says }: UserAnswer): Promise<void> {
    const questions = await this.#toWrite();
    const asked = (await this.#stored()).find((question) => question.ticket === ticket && question.state === "asked");
    if (!asked || !questions.take(ticket)) throw invalidAnswer();
    const { caller, trail } = this.#asking;
    if (says === "yes") return this.#accept(asked, caller.grants);
    const { paths = [], commands = [] } = JSON.parse(asked.subject) as Concerns;
    for (const path of paths) trail.paths.add(path);
    for (const command of commands) trail.commands.add(command);
    if (says === "no") throw declined();
    questions.add({ ...asked, state: "waiting" });
    throw new ToolError(
      "DECLINED",
      "The user or their client said no. Nothing was done.",
      `Do not retry unless they ask. If they were never asked, ${APPROVE}.`,
    );
  }

  /** Returns a question; a note for the result; or nothing, if the access is approved and the call should run again. */
  async forAccess(wanted: readonly Grant[], refusal: ToolError | undefined): Promise<Question | string | undefined> {
    if (await this.#foundApprovals()) return undefined;
    const { caller, client, tool, canAsk } = this.#asking;
    const lines = wanted.map(
      ({ folder, access }) => `${access === "read" ? "read" : "read and change"} files in ${printable(folder)}`,
    );
    const end = caller.id === caller.principal ? "Haft ends" : "this connection ends";
    const span = canAsk ? `until ${end}` : `for one ${tool} call`;
    const question = await this.#ask(
      { grants: [...wanted] },
      `${client} wants to go outside its roots, ${span}:\n${lines.join("\n")}`,
    );
    if (canAsk) return question;
    const way = `For access outside the roots, ${APPROVE}.`;
    if (refusal) throw new ToolError(refusal.code, refusal.problem, `${refusal.next} ${way}`);
    return way;
  }

  /** Returns a question, or nothing if this very plan has been confirmed. */
  async forPlan(plan: Plan, describe: () => Promise<string>): Promise<Question | undefined> {
    await this.#foundApprovals();
    const digest = digestOf(plan);
    if (this.#confirmedPlan === digest) return undefined;
    if (this.hasConfirmed) {
      await this.spend();
      throw new ToolError(
        "STALE",
        "The files changed after the user confirmed, so nothing was done.",
        "Look at them, then call again to ask anew.",
      );
    }
    const question = await this.#ask({ plan: digest }, await describe());
    if (this.#asking.canAsk) return question;
    const risks = plan.risks.filter(({ mild }) => !mild);
    const alternative =
      risks.length > 0 && risks.every((risk) => risk.alternative)
        ? `Either ${risks[0]?.alternative}, or `
        : "To go ahead, ";
    throw new ToolError(
      "CONFIRMATION_REQUIRED",
      `${risks[0]?.reason ?? `The user confirms every such ${plan.action ? "command" : "change"}.`} Nothing was done.`,
      `${alternative}${APPROVE}.`,
    );
  }

  /** The plan must be made anew for no fault of the files, so the user is asked again instead of being told `STALE`. */
  allowAnotherWay(): void {
    this.#confirmedPlan = undefined;
  }

  /** Uses up the approvals that this call has leant on. Of two equal calls at once, only one gets through. */
  async spend(): Promise<void> {
    const tickets = this.#unspent.splice(0);
    if (tickets.length === 0) return;
    const questions = await this.#toWrite();
    if (!tickets.every((ticket) => questions.take(ticket))) throw invalidAnswer();
  }

  /** A digest of the tool and its arguments. */
  get call(): string {
    const sorted = (_: string, value: unknown): unknown =>
      value && typeof value === "object" && !Array.isArray(value)
        ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
        : value;
    return hashOf(JSON.stringify([this.#asking.tool, this.#asking.args], sorted));
  }

  async #toWrite(): Promise<Questions> {
    const { database, questions } = (await this.#asking.journal.open()).store;
    await database.whenFree();
    return questions;
  }

  async #stored(): Promise<StoredQuestion[]> {
    return (await this.#asking.journal.open()).store.questions.about(this.#asking.caller.id, this.call);
  }

  #accept({ subject }: StoredQuestion, grants: Grant[]): void {
    const parsed = JSON.parse(subject) as Subject;
    if ("grants" in parsed) grants.push(...parsed.grants);
    else this.#confirmedPlan = parsed.plan;
  }

  async #foundApprovals(): Promise<boolean> {
    if (this.#lookedForApprovals) return false;
    this.#lookedForApprovals = true;
    const answered = (await this.#stored()).filter(({ state }) => state === "approved" || state === "declined");
    this.#unspent = answered.map(({ ticket }) => ticket);
    if (answered.some(({ state }) => state === "declined")) {
      await this.spend();
      throw declined();
    }
    for (const question of answered) this.#accept(question, this.grants);
    return answered.length > 0;
  }

  async #ask(subject: Subject, text: string): Promise<Question> {
    const { caller, canAsk, trail } = this.#asking;
    const concerns: Concerns = canAsk
      ? { paths: [...trail.paths], commands: [...trail.commands].map(commandWithoutSecrets) }
      : {};
    const stored = {
      principal: caller.principal,
      caller: caller.id,
      call: this.call,
      subject: JSON.stringify({ ...subject, ...concerns }),
      text,
    };
    return {
      question: text,
      ticket: (await this.#toWrite()).add({ ...stored, state: canAsk ? "asked" : "waiting" }),
    };
  }
}
