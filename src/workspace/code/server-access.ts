/** One call's use of the language servers. A server reads every file, so what comes back must pass the caller's guard. */

import { ToolError } from "../../base/errors.ts";
import { clipped } from "../../base/format.ts";
import { isWithin } from "../../base/paths.ts";
import type { TaskContext } from "../../base/task-context.ts";
import { inParallel } from "../../base/task-context.ts";
import type { Scope } from "../../index/worker/messages.ts";
import { keyOfLanguage, languageOf } from "../../languages/languages.ts";
import type { Document, Spot } from "../../lsp/document.ts";
import { spotKey } from "../../lsp/document.ts";
import type { LanguageServers } from "../../lsp/language-servers.ts";
import type { ProjectFiles } from "../../lsp/project-files.ts";
import { NoServer } from "../../lsp/server-choice.ts";
import { ServerRefusal } from "../../lsp/server-process.ts";
import type { Session } from "../../lsp/session.ts";
import { PACKAGE_FOLDERS } from "../../policy/built-in-lists.ts";
import type { Query } from "../../text/search-pattern.ts";
import { toQuery } from "../../text/search-pattern.ts";
import type { Workspace } from "../workspace.ts";
import type { CodeIndex } from "./code-index.ts";

export interface CodeServices {
  workspace: Workspace;
  index: CodeIndex;
  servers: LanguageServers;
}

/** A project, and a server's turn in it. */
export interface Turn extends CodeServices {
  project: Scope;
  session: Session;
  /** Whether this server reads a file. */
  reads(path: string): boolean;
}

/** Enough to keep a server busy. */
const REQUESTS_AT_ONCE = 16;

export function familyOf({ workspace, servers }: CodeServices, path: string): string | undefined {
  return workspace.guard.hostOf(path) ? undefined : servers.choiceFor(workspace.paths.basename(path))?.family;
}

/** Runs `action` with the server that reads `path`. */
export async function withServer<T>(
  services: CodeServices,
  project: Scope,
  path: string,
  action: (turn: Turn) => Promise<T>,
  signal = services.workspace.task.signal,
): Promise<T> {
  const { workspace, servers } = services;
  const name = workspace.paths.basename(path);
  const choice = servers.choiceFor(name);
  if (!choice) {
    const language = languageOf(name);
    const next = language
      ? `The user can install one and name its command in the setting languageServers.${keyOfLanguage(language)}.`
      : "Use search_text.";
    throw new NoServer(language?.name ?? workspace.show(path), next);
  }
  const reads = (other: string): boolean => familyOf(services, other) === choice.family;
  const pool = await servers.pool();
  return pool.use({ choice, top: project.path, guard: workspace.guard, signal }, async (session) => {
    const turn = { ...services, project, session, reads };
    try {
      return await action(turn);
    } catch (error) {
      if (!(error instanceof ServerRefusal)) throw error;
      const problem = `${session.spec.name} refuses: ${await refusalText(turn, error.message)}`;
      throw new ToolError(
        /conflict|already|shadow/i.test(error.message) ? "ALREADY_EXISTS" : "INVALID_INPUT",
        problem,
        "Choose another name or symbol, or use edit.",
      );
    }
  });
}

/** The server saw the real files, so its words are given only if the caller may read all of those. */
async function refusalText({ session, workspace, project, reads }: Turn, message: string): Promise<string> {
  if ((await session.files.hiddenFrom(workspace.guard)).some(reads))
    return "its reason may quote a file that you may not read.";
  return clipped(
    message
      .replaceAll(project.path + workspace.paths.sep, "")
      .replace(/\s+/g, " ")
      .replace(/\.?$/, "."),
    400,
  );
}

/** The project's files that match, of those that the caller may read. */
export async function readableMatching({ workspace, project }: Turn, query: Query): Promise<string[]> {
  const paths: string[] = [];
  const search = workspace.search(await workspace.folder(project.path), { includeHidden: true });
  // Only a file that is not UTF-8 needs the costlier check, and its names are ASCII.
  for await (const [hits = []] of search.hits([{ ...query, dependsOnEncoding: false }], "files"))
    for (const { path } of hits) paths.push(path);
  return paths;
}

/** The project's files that have a word: those that the caller may read, and apart from them the server's other files. */
export async function filesWith(turn: Turn, word: string): Promise<{ readable: string[]; hidden: string[] }> {
  const { workspace, session } = turn;
  const query = toQuery({ searchPattern: word, caseSensitive: true, wholeWord: /^\w+$/.test(word) });
  const readable = await readableMatching(turn, query);
  const others = (await session.files.hiddenFrom(workspace.guard)).filter(turn.reads);
  return { readable, hidden: await matching(session.files, others, query, workspace.task) };
}

export async function matching(
  files: ProjectFiles,
  paths: readonly string[],
  query: Query,
  task: TaskContext,
): Promise<string[]> {
  if (paths.length === 0) return [];
  const { tree, view } = files;
  const { counts } = await view.host.searcher.count(
    query,
    "files",
    tree.top,
    paths.map((path) => tree.relative(path)),
    task,
  );
  return [...counts.keys()].map((path) => tree.absolute(path));
}

export async function openAll({ session, workspace }: Turn, paths: Iterable<string>): Promise<Document[]> {
  const documents: Document[] = [];
  for (const path of new Set(paths)) {
    await workspace.task.pause();
    const document = await session.open(path);
    if (document) documents.push(document);
  }
  return documents;
}

/** Where each spot's name is defined. None where the server cannot tell, or where there is no name. */
export async function definitionsAt({ session }: Turn, spots: readonly Spot[]): Promise<Map<Spot, Spot[]>> {
  const found = new Map<Spot, Spot[]>();
  await inParallel(spots, REQUESTS_AT_ONCE, async (spot) => {
    const definitions = await session.locations("definition", spot).catch((error: unknown) => {
      if (error instanceof ServerRefusal) return [];
      throw error;
    });
    found.set(spot, definitions);
  });
  return found;
}

/** The spot on a line at which `word` is declared; failing that, one at which the server knows it. */
export async function spotOnLine(turn: Turn, path: string, line: number, word: string): Promise<Spot | undefined> {
  const document = await turn.session.open(path);
  const spots = document?.spotsOf(word).filter((spot) => document.lineOf(spot) === line) ?? [];
  if (spots.length < 2) return spots[0];
  const definitions = await definitionsAt(turn, spots);
  const isDeclared = (spot: Spot): boolean =>
    definitions.get(spot)?.some((each) => spotKey(each) === spotKey(spot)) === true;
  // In `a.size = function size(size)` it is the first, though the server may know only the others.
  const isAssigned = (spot: Spot): boolean =>
    /^\s*(=[^=>]|:[^:])/.test(document?.text.substr(document.offsetOf(spot) + word.length, 20) ?? "");
  return (
    spots.find((spot) => isDeclared(spot) || isAssigned(spot)) ??
    spots.find((spot) => definitions.get(spot)?.length) ??
    spots[0]
  );
}

export function isInLibrary({ project, workspace }: Turn, path: string): boolean {
  return !isWithin(path, project.path, workspace.paths) || PACKAGE_FOLDERS.test(path.slice(project.path.length));
}
