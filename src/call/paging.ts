/** Cuts a result to the budget, and words its `more:` line. Tools page their own rows; this catches the rest. */

import { ToolError } from "../base/errors.ts";
import { hashOf } from "../base/hash.ts";
import { estimateTokens, fitTokens } from "../text/tokens.ts";
import type { Arguments } from "../tools/parse-arguments.ts";
import type { Reply } from "../tools/tool.ts";
import { isRepeatable } from "../tools/tool.ts";
import { ARGUMENTS_SHARE, resultTokensFor, rowTokens, TRAILER_TOKENS } from "./budget.ts";
import type { Call, CallStep, Origin, Result } from "./call.ts";
import { expired, Held, heldCursor, heldCursorIn } from "./held.ts";

const TOLERANCE = 1.05;

interface Whole {
  result: Result;
  /** With its notes. */
  text: string;
  /** Worked out once for all its pages. */
  id?: string;
}

function idOf(whole: Whole): string {
  whole.id ??= hashOf(whole.text).slice(0, 10);
  return whole.id;
}

function withMore({ caller }: Call, reply: Reply, given: Arguments | undefined): Reply {
  if (!given) return reply;
  const more = heldCursorIn(given) ? { ...given, cursor: given.cursor + caller.idSuffix } : given;
  return { ...reply, text: `${reply.text}\nmore: ${JSON.stringify(more)}`, structured: { ...reply.structured, more } };
}

export class Pager {
  readonly #chosenTokens?: number;
  readonly #results = new Held<Whole>();
  readonly #bulkyArguments = new Held<Arguments>();

  constructor(chosenTokens: number | undefined) {
    this.#chosenTokens = chosenTokens;
  }

  /** What is no result passes through. */
  wrap<Other extends object>(next: CallStep<Result | Other>): CallStep<Reply | Other> {
    return async (call) => {
      const { id = "", offset } = heldCursorIn(call.args) ?? {};
      const held = this.#results.get(call, id);
      if (held) return this.#page(call, held, offset);
      let args = this.#bulkyArguments.get(call, id) ?? call.args;
      if (offset) {
        // A page that is no longer held is made again, but only by a call that changes nothing.
        const { cursor: _, ...repeated } = args as Arguments;
        if (Object.keys(repeated).length === 0 || !isRepeatable(call.tool, repeated)) throw expired();
        args = repeated;
      }
      const result = await next({ ...call, args });
      if (!("text" in result)) return result;
      const whole = { result, text: [result.text, ...result.notes].join("\n") };
      if (offset && idOf(whole) !== id)
        throw new ToolError("STALE", "The result has changed since its previous page.", "Call again without cursor.");
      return this.#page(call, whole, offset);
    };
  }

  wholeText(origin: Origin, id: string): string | undefined {
    return this.#results.get(origin, id)?.text;
  }

  errorReply({ message }: ToolError, client: string): Reply {
    const { length } = fitTokens(message, resultTokensFor(client, this.#chosenTokens));
    return { text: length < message.length ? `${message.slice(0, length)}…` : message, isError: true };
  }

  /** The page that starts at character `offset`. */
  #page(call: Call, whole: Whole, offset = 0): Reply {
    const { args, data, notes, more, repeatable } = whole.result;
    const media = offset === 0 ? whole.result.media : undefined;
    const rest = whole.text.slice(offset);
    const maxTokens = resultTokensFor(call.client, this.#chosenTokens);
    const room = (): number => rowTokens(maxTokens, args);
    if (rest.length < maxTokens / 4 || fitTokens(rest, (room() + TRAILER_TOKENS) * TOLERANCE).length === rest.length) {
      const structured = offset === 0 ? { ...data, notes: notes.length > 0 ? notes : undefined } : { text: rest };
      return withMore(call, { text: rest, media, structured }, more && this.#affordable(call, more));
    }
    const { length } = fitTokens(rest, room());
    const lineEnd = rest.lastIndexOf("\n", length);
    const text = lineEnd > 0 ? rest.slice(0, lineEnd) : `${rest.slice(0, length)}\nThis line is cut here.`;
    this.#results.set(call, idOf(whole), whole, whole.text.length);
    const cursor = heldCursor(idOf(whole), offset + (lineEnd > 0 ? lineEnd + 1 : length));
    return withMore(
      call,
      { text, media, structured: { text } },
      { ...(repeatable && !this.#isBulky(call, args) && args), cursor },
    );
  }

  /** Only where the next call is sure to reach this process. */
  #isBulky({ caller, client }: Call, args: Arguments): boolean {
    const comesBack = caller.canCallAgain && caller.shared.length === 0;
    return (
      comesBack && estimateTokens(JSON.stringify(args)) > resultTokensFor(client, this.#chosenTokens) * ARGUMENTS_SHARE
    );
  }

  #affordable(call: Call, args: Arguments): Arguments {
    if (!this.#isBulky(call, args)) return args;
    const json = JSON.stringify(args);
    const id = hashOf(json).slice(0, 10);
    this.#bulkyArguments.set(call, id, args, json.length);
    return { cursor: heldCursor(id) };
  }
}
