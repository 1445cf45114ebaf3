/** Fits a result into the budget, and words its `more:` line. Tools page their own rows; this catches the rest. */
import { ToolError } from "../base/errors.ts";
import { hashOf } from "../base/hash.ts";
import type { Permit } from "../policy/permit.ts";
import { estimateTokens, fitTokens } from "../text/tokens.ts";
import type { Arguments } from "../tools/parse-arguments.ts";
import type { Reply } from "../tools/tool.ts";
import type { Caller } from "./caller.ts";
import type { Held, Result } from "./reply.ts";

/** Room for notes and the cursor. */
const TRAILER_TOKENS = 150;
/** Arguments that would take more of a page than this are held here instead of being repeated. */
const ARGUMENTS_SHARE = 0.25;
const TOLERANCE = 1.05;

export interface HeldCursor {
  id: string;
  offset: number;
}

/** No tool's own cursor starts with a slash. */
export function heldCursor(raw: unknown): HeldCursor | undefined {
  const cursor = (raw as Arguments | undefined)?.cursor;
  const [, id, offset = "0"] = (typeof cursor === "string" && /^\/(\w+)(?::(\d+))?$/.exec(cursor)) || [];
  return id === undefined ? undefined : { id, offset: Number(offset) };
}

export function expired(): ToolError {
  return new ToolError(
    "STALE",
    "This cursor has expired.",
    "Make the first call again; for a change, look at undo with list: true.",
  );
}

/** Worked out once for all the pages of a result. */
const wholes = new WeakMap<Result, { text: string; digest?: string }>();

function wholeOf(result: Result): { text: string; digest?: string } {
  const whole = wholes.get(result) ?? { text: [result.text, ...result.notes].join("\n") };
  wholes.set(result, whole);
  return whole;
}

export function wholeText(result: Result): string {
  return wholeOf(result).text;
}

export function digestOf(result: Result): string {
  const whole = wholeOf(result);
  whole.digest ??= hashOf(whole.text).slice(0, 10);
  return whole.digest;
}

export class Fitter {
  readonly #maxTokens: number;
  readonly #caller: Caller;
  readonly #origin: Pick<Held, "tool" | "permit">;

  constructor(maxTokens: number, { caller, tool, permit }: { caller: Caller; tool: string; permit?: Permit }) {
    this.#maxTokens = maxTokens;
    this.#caller = caller;
    this.#origin = { tool, permit: permit?.key };
  }

  /** What a tool's rows may cost, given that a `more:` line may have to repeat these arguments. */
  rowTokens(args: Arguments): number {
    return this.#maxTokens - TRAILER_TOKENS - fitTokens(JSON.stringify(args), this.#maxTokens * ARGUMENTS_SHARE).tokens;
  }

  error(error: ToolError): Reply {
    const { length } = fitTokens(error.message, this.#maxTokens);
    return {
      text: length < error.message.length ? `${error.message.slice(0, length)}…` : error.message,
      isError: true,
    };
  }

  /** The page of `result` that starts at character `offset`. */
  page(result: Result, args: Arguments, offset = 0): Reply {
    const whole = wholeText(result);
    const rest = whole.slice(offset);
    const room = this.rowTokens(args);
    const fitsEasily = rest.length < this.#maxTokens / 4;
    if (fitsEasily || fitTokens(rest, (room + TRAILER_TOKENS) * TOLERANCE).length === rest.length) {
      const more = result.more && this.#affordable(result.more);
      const structured =
        offset === 0 ? { ...result.data, notes: result.notes.length > 0 ? result.notes : undefined } : { text: rest };
      return withMore({ text: rest, media: offset === 0 ? result.media : undefined, structured }, more);
    }
    const { length } = fitTokens(rest, room);
    const lineEnd = rest.lastIndexOf("\n", length);
    const text = lineEnd > 0 ? rest.slice(0, lineEnd) : `${rest.slice(0, length)}\nThis line is cut here.`;
    const id = digestOf(result);
    this.#caller.held?.set(id, { ...this.#origin, args, result }, whole.length);
    const repeated = result.repeatable && !this.#isBulky(args) ? args : {};
    const more = { ...repeated, cursor: `/${id}:${offset + (lineEnd > 0 ? lineEnd + 1 : length)}` };
    return withMore({ text, media: offset === 0 ? result.media : undefined, structured: { text } }, more);
  }

  /** Returns the arguments that stand for `held`. */
  hold(id: string, held: Omit<Held, "tool">): Arguments {
    this.#caller.held?.set(id, { ...held, ...this.#origin }, JSON.stringify(held.args).length);
    return { cursor: `/${id}` };
  }

  #isBulky(args: Arguments): boolean {
    const { held, isShared } = this.#caller;
    return held !== undefined && !isShared && estimateTokens(JSON.stringify(args)) > this.#maxTokens * ARGUMENTS_SHARE;
  }

  #affordable(args: Arguments): Arguments {
    return this.#isBulky(args) ? this.hold(hashOf(JSON.stringify(args)).slice(0, 10), { args }) : args;
  }
}

export function withMore(reply: Reply, more: Arguments | undefined): Reply {
  return more
    ? { ...reply, text: `${reply.text}\nmore: ${JSON.stringify(more)}`, structured: { ...reply.structured, more } }
    : reply;
}
