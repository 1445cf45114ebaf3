/** What the server keeps in memory for a caller's later call, and the cursor that refers to it. */

import { BoundedCache } from "../base/bounded-cache.ts";
import { cursorFormat } from "../base/cursor.ts";
import { ToolError } from "../base/errors.ts";
import { MIB } from "../base/limits.ts";
import type { Arguments } from "../tools/parse-arguments.ts";
import type { Tool } from "../tools/tool.ts";
import type { Caller } from "../workspace/caller.ts";
import type { Call, Origin } from "./call.ts";

/** Its `id` starts with a slash, which no tool's own cursor does. */
const HELD_CURSOR = cursorFormat({ id: "text", offset: "number?" });
const HELD_CHARACTERS = 32 * MIB;

export function heldCursor(id: string, offset?: number): string {
  return HELD_CURSOR.format({ id: `/${id}`, offset });
}

export function heldCursorIn(args: unknown): { id: string; offset?: number } | undefined {
  const cursor = (args as Arguments | undefined)?.cursor;
  if (typeof cursor !== "string" || cursor[0] !== "/") return undefined;
  const { id, offset } = HELD_CURSOR.parse(cursor);
  return { id: id.slice(1), offset };
}

export function expired(): ToolError {
  const next = "Make the first call again; for a change, look at undo with list: true.";
  return new ToolError("STALE", "This cursor has expired.", next);
}

/** A value goes back only to its own caller, under the same access rules, and to no other tool. */
export class Held<Value> {
  readonly #byCaller = new WeakMap<Caller, BoundedCache<{ value: Value; tool: Tool; permit?: string }>>();

  get({ caller, permit, tool }: Origin & { tool?: Tool }, id: string): Value | undefined {
    const held = this.#byCaller.get(caller)?.get(id);
    return held?.permit === permit?.key && (!tool || tool === held?.tool) ? held?.value : undefined;
  }

  set({ caller, permit, tool }: Call, id: string, value: Value, characters: number): void {
    if (!this.#byCaller.has(caller)) this.#byCaller.set(caller, new BoundedCache(HELD_CHARACTERS));
    this.#byCaller.get(caller)?.set(id, { value, tool, permit: permit?.key }, characters);
  }
}
