import * as z from "zod";
import { attempt, ToolError } from "../../base/errors.ts";
import { abridged, counted } from "../../base/format.ts";
import { groupBy } from "../../base/group-by.ts";
import type { ChangeRow, EarlierFile } from "../../index/queries/changes.ts";
import { lastName } from "../../languages/shared/facts.ts";
import type { EarlierFiles } from "../../workspace/history/earlier-files.ts";
import { flag, invalid, optionalText } from "../arguments.ts";
import type { CodeIndexReader } from "../capabilities.ts";
import { readingTool } from "../tool.ts";
import { summarySchema, summaryText } from "./overview.ts";

/** The gravest first. */
const KINDS = ["exports", "types", "deleted", "moved", "added", "body", "comments", "changed"] as const;
const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const SPAN = /^(\d+(?:\.\d+)?) ?(s|sec|second|m|min|minute|h|hr|hour|d|day|w|week)s?(?: ago)?$/i;
const NAMED = 8;
/** How many files, the gravest first, come with their summary and concepts. */
const DESCRIBED = 5;
const ASSESSING_MS = 15_000;

const names = z.array(z.string()).optional();
export const deltaSchema = z.object({
  kind: z.enum(KINDS),
  removed: names,
  changed: names,
  added: names,
  bodies: names,
});
export const impactSchema = z.object({
  risk: z.string(),
  summary: z.string(),
  breaking: z.array(z.string()),
  isStale: flag,
});
const rowSchema = deltaSchema.extend({
  path: z.string(),
  from: optionalText,
  importers: z.int(),
  affected: names,
  impact: impactSchema.optional(),
  about: summarySchema.extend({ concepts: names }).optional(),
});
type Row = z.output<typeof rowSchema>;

export function deltaText({
  kind,
  removed = [],
  changed = [],
  added = [],
  bodies = [],
}: z.output<typeof deltaSchema>): string {
  const marked = [
    ...removed.map((name) => `-${name}`),
    ...changed.map((name) => `~${name}`),
    ...added.map((name) => `+${name}`),
  ];
  const [surface, inner] = [marked, bodies].map((names) => abridged(names, NAMED, " ")) as [string, string];
  const hasBoth = surface && inner && (kind === "exports" || kind === "types");
  return hasBoth ? `${surface}; body of ${inner}` : surface || inner;
}

export function impactText({ risk, summary, breaking, isStale }: z.output<typeof impactSchema>): string {
  return `impact: ${isStale ? "(stale) " : ""}${risk} risk. ${summary}${breaking.length > 0 ? ` Breaks: ${breaking.join("; ")}` : ""}`;
}

function rowText(row: Row): string {
  const { kind, path, from, importers, affected, impact, about } = row;
  const symbols = deltaText(row);
  const isHarmless = affected?.length === 0 && importers > 0 && (kind === "exports" || kind === "types");
  return [
    `${kind} ${from ? `${from} -> ` : ""}${path}${symbols && `: ${symbols}`}${isHarmless ? `; affects none of ${counted(importers, "importer")}` : ""}`,
    affected?.length && ` affects ${abridged(affected, 3 * NAMED)}`,
    impact && ` ${impactText(impact)}`,
    about?.summary && ` summary: ${summaryText(about)}`,
    about?.concepts?.length && ` concepts: ${about.concepts.join(", ")}`,
  ]
    .filter(Boolean)
    .join("\n");
}

function timeOf(since: string): number | undefined {
  const [, amount, unit = ""] = SPAN.exec(since) ?? [];
  if (amount) return Math.max(Date.now() - Number(amount) * (UNIT_MS[unit.charAt(0).toLowerCase()] as number), 0);
  if (!/^\d{4}-\d\d-\d\d([T ]\d|$)/.test(since)) return undefined;
  const time = Date.parse(since);
  if (Number.isNaN(time)) throw invalid(`${since} is not a time.`, "Write it like 2026-01-31T09:00:00Z.");
  return time;
}

async function filesBefore(
  earlier: EarlierFiles,
  index: CodeIndexReader,
  since: string | undefined,
  notes: Set<string>,
): Promise<EarlierFile[]> {
  const time = since ? timeOf(since) : undefined;
  if (since) return time === undefined ? earlier.inCommit(since) : earlier.atTime(time, index);
  const uncommitted = await attempt(() => earlier.inCommit("HEAD"));
  if (!(uncommitted instanceof ToolError)) return uncommitted;
  notes.add("With no commit to compare to, this covers the last day.");
  return earlier.atTime(timeOf("1d") as number, index);
}

export const changes = readingTool({
  name: "changes",
  description:
    "Files changed since a git ref (default HEAD), checkpoint, ISO time or span like 2h: the kind of change, symbols (-removed ~changed +added) and the files affected.",
  uses: ["workspace", "codeIndex", "earlierFiles", "period"],
  input: z.strictObject({
    since: z
      .string()
      .trim()
      .max(200)
      .regex(/^[^\0]*$/)
      .optional(),
    path: optionalText,
    maxResults: z.int().min(1).optional(),
    cursor: optionalText,
  }),
  unlisted: ["maxResults"],
  output: z.object({ files: z.array(rowSchema) }),

  async run({ since, path, maxResults = Infinity }, { workspace, codeIndex: index, earlierFiles, period }) {
    const whole = since ? await (await period(since))?.whole() : undefined;
    const scopes = await index.scopes(path);
    const notes = new Set<string>();
    const rows: ChangeRow[] = [];
    let failures = 0;
    for (const scope of scopes) {
      const answer = await attempt(async () => {
        const files = await (whole
          ? earlierFiles(scope).before(whole)
          : filesBefore(earlierFiles(scope), index, since, notes));
        return index.ask(scope, "assess", { files, timeMs: ASSESSING_MS / scopes.length });
      });
      if (!(answer instanceof ToolError)) rows.push(...answer);
      else if (++failures === scopes.length) throw answer;
      else notes.add(`${workspace.show(scope.path)}: ${answer.problem}`);
    }
    const shown = (paths: string[]): string[] => paths.flatMap((each) => index.shown(each) ?? []);
    const files = index
      .visible(rows)
      .sort(
        (a, b) =>
          KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) || b.importance - a.importance || (a.path < b.path ? -1 : 1),
      )
      .map((row, at) =>
        rowSchema.parse({
          ...row,
          about: at < DESCRIBED && row.about?.source !== "doc" ? row.about : undefined,
          from: row.from && index.shown(row.from),
          importers: shown(row.importers).length,
          affected: row.affected && shown(row.affected),
        }),
      );
    if (index.visible(rows).some(({ isUnknown }) => isUnknown))
      notes.add('A source file that is just "changed" was written since then, but what it held before is not known.');
    if (files.length > maxResults) notes.add(counted(files.splice(maxResults).length, "more file"));
    const lost = {
      names: rows.flatMap(({ removed = [], changed = [] }) => [...removed, ...changed].map(lastName)),
      imported: rows.flatMap(({ kind, path: now, from }) => from ?? (kind === "deleted" ? now : [])),
    };
    const unparsed = lost.names.length + lost.imported.length > 0 ? await index.mentionNotes(scopes, lost) : [];
    return { data: { files }, notes: [...notes, ...unparsed, ...index.notes(files.length > 0 ? "gaps" : "all")] };
  },

  render({ files }) {
    const lines = [...groupBy(files, ({ kind }) => kind)].flatMap(([kind, rows]) => {
      const [bare, told] = [true, false].map((isBare) =>
        rows.filter((row) => (rowText(row) === `${kind} ${row.path}`) === isBare),
      ) as [Row[], Row[]];
      return [...told.map(rowText), ...(bare.length > 0 ? [`${kind} ${bare.map((row) => row.path).join(", ")}`] : [])];
    });
    return lines.join("\n") || "No changes.";
  },
});
