import { clipped, counted } from "../base/format.ts";
import type { View } from "./view.ts";

/** Why a walk or search left something out, and the argument that lets it in. */
const REASONS = {
  ignored: "includeIgnored",
  "in another repository": "includeIgnored",
  hidden: "includeHidden",
  denied: undefined,
  unreadable: undefined,
  document: "name one as path",
  binary: undefined,
  "binary with a match": undefined,
  "too large to decode": undefined,
  link: undefined,
} as const;
export type SkipReason = keyof typeof REASONS;

const EXAMPLES = 3;

/** Keeps count of what was left out, so that no answer passes for complete when it is not. */
export class Skipped {
  readonly #counts = new Map<SkipReason, { count: number; examples: string[] }>();
  readonly #rules = new Map<string, number>();
  readonly #view: View;

  constructor(view: View) {
    this.#view = view;
  }

  add(reason: SkipReason, path: string, rule?: string): void {
    const entry = this.#counts.get(reason) ?? { count: 0, examples: [] };
    this.#counts.set(reason, entry);
    entry.count++;
    if (reason !== "denied" && entry.examples.length < EXAMPLES) entry.examples.push(path);
    if (rule) this.#rules.set(rule, (this.#rules.get(rule) ?? 0) + 1);
  }

  get counts(): ReadonlyMap<SkipReason, { count: number; examples: readonly string[] }> {
    return this.#counts;
  }

  /** One line, or none. `detailed` adds names and the rule that skipped most, for when the answer may surprise. */
  async notes(detailed: boolean): Promise<string[]> {
    const parts: string[] = [];
    for (const reason of Object.keys(REASONS) as SkipReason[]) {
      const { count, examples } = this.#counts.get(reason) ?? {};
      if (!count || !examples) continue;
      const named = detailed || ["unreadable", "binary with a match", "too large to decode"].includes(reason);
      const [rule] = detailed && reason === "ignored" ? ([...this.#rules].sort((a, b) => b[1] - a[1])[0] ?? []) : [];
      const remarks = [named && (await this.#names(examples, count)), rule, REASONS[reason]].filter(Boolean).join("; ");
      parts.push(
        `${reason === "link" || reason === "document" ? counted(count, reason) : `${count} ${reason}`}${remarks && ` (${remarks})`}`,
      );
    }
    return parts.length > 0 ? [`skipped: ${parts.join(", ")}`] : [];
  }

  /** Each is looked at again, since it may come from an unchecked listing. */
  async #names(paths: readonly string[], count: number): Promise<string> {
    const names: string[] = [];
    for (const path of paths) if (await this.#view.statOf({ path })) names.push(clipped(this.#view.show(path), 60));
    return names.join(", ") + (names.length > 0 && count > names.length ? ", …" : "");
  }
}
