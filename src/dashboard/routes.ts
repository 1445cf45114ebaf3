/** What the page can ask for. Paths of files are relative to their project. */

import * as z from "zod";
import { attempt, ToolError } from "../base/errors.ts";
import { KIB } from "../base/limits.ts";
import type { Queries } from "../index/queries/queries.ts";
import type { AnswerTo, ArgumentsOf } from "../index/worker/client.ts";
import { terminalSafe } from "../policy/path-syntax.ts";
import type { Change, ChangeDetails } from "../store/changes.ts";
import { findChanges } from "../store/changes.ts";
import { CodeIndex } from "../workspace/code/code-index.ts";
import { changeNotes } from "../workspace/history/command-notes.ts";
import { PastChanges } from "../workspace/history/past-changes.ts";
import { recordedDiff } from "../workspace/history/step-diffs.ts";
import { type StepRow, stepRows } from "../workspace/history/step-summary.ts";
import type { Sources } from "./sources.ts";

export interface Route<Input extends z.ZodType = z.ZodType, Output = unknown> {
  input: Input;
  run(input: z.output<Input>, sources: Sources): Promise<Output>;
}

export interface TimelineEntry extends Omit<Change, "details">, Pick<ChangeDetails, "command"> {
  /** What the rows leave out. */
  notes: string[];
  rows: StepRow[];
  rowsLeftOut: number;
  /** Why its files are not shown. */
  problem?: string;
}

/** While an index is being built, the page shows what there is. */
const WAIT_MS = 1000;
const MAX_ROWS = 200;
const MAX_MATCHES = 12;
const MAX_JOBS = 50;
const MAX_DIFF_CHARACTERS = 200 * KIB;

const project = z.string();
const change = z.int();

function route<Shape extends z.ZodRawShape, Output>(
  shape: Shape,
  run: Route<z.ZodObject<Shape>, Output>["run"],
): Route<z.ZodObject<Shape>, Output> {
  return { input: z.object(shape), run };
}

/** A project's index has never seen what its rules deny, so only the spelling of paths is left to change. */
function ask<Query extends keyof Queries>(
  sources: Sources,
  place: { project: string; path?: string },
  question: Query,
  args: ArgumentsOf<Query>,
): Promise<{ data: AnswerTo<Query>["data"]; notes: string[] }> {
  return sources.inProject(place.project, async (workspace, client) => {
    const { join, sep } = workspace.paths;
    const index = new CodeIndex(workspace, client, WAIT_MS);
    const scope = index.scopeOf(await workspace.existing(join(place.project, place.path ?? "")));
    const data = await index.ask(scope, question, args, { entersSkipped: false });
    const top = join(place.project, sep);
    const relative = (_: string, value: unknown): unknown =>
      typeof value === "string" && value.startsWith(top) ? value.slice(top.length).replaceAll(sep, "/") : value;
    return { data: JSON.parse(JSON.stringify(data ?? null, relative)), notes: index.notes("progress") };
  });
}

async function changeNumbered(sources: Sources, id: number): Promise<Change> {
  const found = await sources.store.changes.get(id);
  if (found) return found;
  throw new ToolError("NOT_FOUND", `Change ${id} has been pruned.`, "Reload the page.");
}

async function entryOf(sources: Sources, { details, ...change }: Change): Promise<TimelineEntry> {
  const each = { ...change, command: details.command };
  const workspace = sources.workspaceFor(each);
  const past = await attempt(() => new PastChanges(workspace, sources.store.changes).get(each.id));
  if (past instanceof ToolError) return { ...each, rows: [], notes: [], rowsLeftOut: 0, problem: past.problem };
  const rows = stepRows(workspace, past.steps);
  const notes = changeNotes(workspace, past);
  return { ...each, notes, rows: rows.slice(0, MAX_ROWS), rowsLeftOut: Math.max(rows.length - MAX_ROWS, 0) };
}

const symbolSearch = { maxRows: MAX_ROWS, timeMs: 3000 };

export const ROUTES = {
  /** Asked for every second. */
  status: route({}, async (_, { store, projects }) => ({
    projects: projects(),
    lastChange: (await store.changes.find({}))[0]?.id,
    approvals: (await store.confirmations.waiting()).map(({ ticket, principal, text }) => ({
      ticket,
      principal,
      text,
    })),
    queue: await store.queue.report(MAX_JOBS),
  })),
  graphVersion: route({ project }, (place, sources) => ask(sources, place, "graphVersion", undefined)),
  dashboardGraph: route(
    { project },
    async (place, sources) => (await ask(sources, place, "dashboardGraph", undefined)).data,
  ),

  file: route({ project, path: z.string() }, async (place, sources) => ({
    context: (await ask(sources, place, "context", {})).data,
    symbols: (await ask(sources, place, "symbolsOf", undefined)).data,
  })),
  callers: route(
    { project, path: z.string(), name: z.string() },
    async ({ name, ...place }, sources) =>
      (await ask(sources, place, "findSymbol", { ...symbolSearch, name, show: "references" })).data,
  ),
  search: route({ project, query: z.string().max(500) }, async ({ query, ...place }, sources) => {
    const question = { ...symbolSearch, name: `${query}*`, show: "definitions", maxRows: MAX_MATCHES } as const;
    return {
      symbols: /^[^\s*]{2,}$/.test(query) ? (await ask(sources, place, "findSymbol", question)).data.rows : [],
      files: (await ask(sources, place, "overview", { query, maxRows: MAX_MATCHES })).data.rows,
    };
  }),

  timeline: route({ count: z.int().max(1000) }, async ({ count }, sources) => {
    const entries: TimelineEntry[] = [];
    for await (const each of findChanges(sources.store.changes, {})) {
      if (entries.length === count) break;
      entries.push(await entryOf(sources, each));
    }
    return entries;
  }),
  diff: route({ change }, async ({ change: id }, sources) => {
    const workspace = sources.workspaceFor(await changeNumbered(sources, id));
    const text = await recordedDiff(
      workspace,
      sources.store,
      (await new PastChanges(workspace, sources.store.changes).get(id)).steps,
      MAX_DIFF_CHARACTERS,
    );
    const rest = text.length > MAX_DIFF_CHARACTERS ? `\n… haft history --change ${id} shows the rest` : "";
    return terminalSafe(text.slice(0, MAX_DIFF_CHARACTERS).toWellFormed()) + rest;
  }),
  undo: route(
    { change, force: z.boolean().optional(), ticket: z.string().optional() },
    async ({ change: id, force, ticket }, sources) =>
      sources.undo(
        await changeNumbered(sources, id),
        force,
        ticket === undefined ? undefined : { ticket, says: "yes" },
      ),
  ),

  answer: route({ ticket: z.string(), isApproved: z.boolean() }, async ({ ticket, isApproved }, sources) => {
    if (!(await sources.store.confirmations.answer(ticket, isApproved ? "approved" : "declined")))
      throw new ToolError("STALE", "That call has expired or been made again.", "Look at the list once more.");
  }),
  retry: route({}, (_, sources) => sources.store.queue.retry()),
};

export type Routes = typeof ROUTES;
