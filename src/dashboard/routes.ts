/** What the page can ask for. Paths of files are relative to their project. */

import * as z from "zod";
import type { Queries } from "../index/queries/queries.ts";
import type { AnswerTo, ArgumentsOf } from "../index/worker/client.ts";
import { undo } from "../tools/history/undo.ts";
import { CodeIndex } from "../workspace/code/code-index.ts";
import { review, subject, takeBack } from "./review.ts";
import type { Sources } from "./sources.ts";
import { changeNumbered, timeline, timelineQuery } from "./timeline.ts";

export interface Route<Input extends z.ZodType = z.ZodType, Output = unknown> {
  input: Input;
  run(input: z.output<Input>, sources: Sources): Promise<Output>;
}

/** While an index is being built, the page shows what there is. */
const WAIT_MS = 1000;
const MAX_ROWS = 200;
const MAX_MATCHES = 12;
const MAX_JOBS = 50;

const project = z.string();
const undoing = { force: z.boolean().optional(), ticket: z.string().optional() };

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

const symbolSearch = { maxRows: MAX_ROWS, timeMs: 3000 };

export const ROUTES = {
  /** Asked for every second. */
  status: route({}, async (_, { store, indexed, authors, answers }) => ({
    indexed: indexed(),
    authors: await authors.all(),
    lastChange: (await store.changes.find({}))[0]?.id,
    approvals: (await store.confirmations.waiting()).map(({ ticket, principal, text }) => ({
      ticket,
      principal,
      text,
    })),
    answered: await answers.all(),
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
    const question = {
      ...symbolSearch,
      name: `${query}*`,
      ignoreCase: true,
      show: "definitions",
      maxRows: MAX_MATCHES,
    } as const;
    return {
      symbols: /^[^\s*]{2,}$/.test(query) ? (await ask(sources, place, "findSymbol", question)).data.rows : [],
      files: (await ask(sources, place, "overview", { query, maxRows: MAX_MATCHES })).data.rows,
    };
  }),

  timeline: route(timelineQuery.shape, timeline),
  review: route({ ...subject.shape, from: z.int().min(0) }, review),
  takeBack: route({ ...subject.shape, ...undoing, path: z.string().optional() }, takeBack),
  undo: route({ change: z.int(), ...undoing }, async ({ change, force, ticket }, sources) =>
    sources.undo({
      tool: undo,
      args: { change, force },
      roots: (await changeNumbered(sources, change)).roots,
      answer: ticket === undefined ? undefined : { ticket, says: "yes" },
    }),
  ),

  answer: route({ ticket: z.string(), isApproved: z.boolean() }, ({ ticket, isApproved }, { answers }) =>
    answers.give(ticket, isApproved),
  ),
  retry: route({}, (_, sources) => sources.store.queue.retry()),
};

export type Routes = typeof ROUTES;
