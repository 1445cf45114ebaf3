import { abridged, clipped } from "../base/format.ts";

/** Why a walk or search left something out, and the argument that lets it in. */
const REASONS = {
  ignored: "includeIgnored",
  hidden: "includeHidden",
  denied: undefined,
  unreadable: undefined,
  binary: undefined,
  "binary with a match": undefined,
  link: "pass its path",
} as const;
export type SkipReason = keyof typeof REASONS;

const EXAMPLES = 3;

/** Keeps count of what was left out, so that no answer passes for complete when it is not. */
export class Skipped {
  readonly #counts = new Map<SkipReason, { count: number; examples: string[] }>();
  readonly #rules = new Map<string, number>();
  readonly #show: (path: string) => string;

  constructor(show: (path: string) => string) {
    this.#show = show;
  }

  add(reason: SkipReason, path: string, rule?: string): void {
    const entry = this.#counts.get(reason) ?? { count: 0, examples: [] };
    this.#counts.set(reason, entry);
    entry.count++;
    if (reason !== "denied" && entry.examples.length < EXAMPLES) entry.examples.push(clipped(this.#show(path), 60));
    if (rule) this.#rules.set(rule, (this.#rules.get(rule) ?? 0) + 1);
  }

  /** One line, or none. `detailed` adds names and the rule that skipped most, for when the answer may surprise. */
  notes(detailed: boolean): string[] {
    const parts = (Object.keys(REASONS) as SkipReason[]).flatMap((reason) => {
      const entry = this.#counts.get(reason);
      if (!entry) return [];
      const named =
        entry.examples.length > 0 && (detailed || reason === "unreadable" || reason === "binary with a match");
      const names = named ? `${abridged(entry.examples, EXAMPLES)}${entry.count > EXAMPLES ? ", …" : ""}` : undefined;
      const [rule] = detailed && reason === "ignored" ? ([...this.#rules].sort((a, b) => b[1] - a[1])[0] ?? []) : [];
      const remarks = [names, rule, REASONS[reason]].filter(Boolean).join("; ");
      return `${entry.count} ${reason}${remarks && ` (${remarks})`}`;
    });
    return parts.length > 0 ? [`skipped: ${parts.join(", ")}`] : [];
  }
}
