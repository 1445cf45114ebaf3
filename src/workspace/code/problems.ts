/** A language server's errors in files, and which of them are new. */

import type { Diagnostic } from "vscode-languageserver-types";
import { clipped, MASK } from "../../base/format.ts";
import { groupBy } from "../../base/group-by.ts";
import { isWithin } from "../../base/paths.ts";
import { inParallel } from "../../base/task-context.ts";
import { stemOf } from "../../index/graph/affected.ts";
import type { Document } from "../../lsp/document.ts";
import { ServerRefusal } from "../../lsp/server-process.ts";
import { wordOffsets } from "../../text/words.ts";
import type { Turn } from "./server-access.ts";
import { filesWith } from "./server-access.ts";
import type { Problem } from "./sites.ts";

interface Found extends Problem {
  code: string;
  lineText: string;
}

export interface Checked {
  problems: Problem[];
  /** The files that there was no time for, or that the server could not check. */
  unchecked: string[];
}

export interface Check {
  paths: readonly string[];
  withWarnings?: boolean;
  /** What is not checked by then counts as unchecked. */
  signal: AbortSignal;
  /** Imported from outside the project, perhaps with no ending. */
  outside?: readonly string[];
  /** In place of the disk's texts. */
  texts?: ReadonlyMap<string, string>;
  /** With it, only errors that were not there before count. */
  before?: Earlier;
}

export interface Earlier {
  /** Of the files that were different. One that was not there is empty. */
  texts: ReadonlyMap<string, string>;
  /** Where a file was. */
  pathOf?(path: string): string;
  /** Files that are no longer on the disk, where some servers would have to find them. */
  gone?: readonly string[];
  /** Makes a message or line the same before and after, if a rename is all that differs. */
  translate?(text: string): string;
}

const [ERROR, WARNING] = [1, 2];
const CHECKS_AT_ONCE = 2;
const MESSAGE_LENGTH = 300;
/** A shorter string is no secret. */
const SECRET_LENGTH = 6;
const MAX_SEARCHES = 50;

/** A type can carry a file's content into a message about another. So the server does not see what the caller may not. */
async function standIns({ session, workspace, reads }: Turn, outside: readonly string[]): Promise<Map<string, string>> {
  const { spec, files } = session;
  const paths = (await files.hiddenFrom(workspace.guard)).filter(
    (path) =>
      reads(path) || (spec.endings && /\.json$/.test(path) && !spec.manifests?.test(workspace.paths.basename(path))),
  );
  for (const path of outside.flatMap((stem) =>
    (spec.endings ?? []).map((ending) => workspace.paths.normalize(stem + ending)),
  ))
    if (
      workspace.guard.refusal(await files.real(path), "read") &&
      (await files.view.statOf({ path: await files.real(path) }))?.kind === "file"
    )
      paths.push(path);
  return new Map(paths.map((path) => [path, spec.standIn?.(path) ?? ""]));
}

/** A project's config can bring in any file, so a string is shown only if a readable file has it too. */
async function withoutForeignStrings(turn: Turn, found: readonly Found[]): Promise<Problem[]> {
  const { literals } = turn.session.spec;
  const isReadable = new Map<string, boolean>();
  for (const { path, message } of literals ? found : [])
    for (const [, text = ""] of message.matchAll(literals as RegExp)) {
      if (text.length < SECRET_LENGTH || isReadable.has(text)) continue;
      const start = text.replace(/(\.\.\.|…)$/, "");
      const named = turn.workspace.paths.resolve(turn.project.path, text);
      const isModule =
        text.includes("/") &&
        isWithin(named, turn.project.path, turn.workspace.paths) &&
        [...turn.session.files.tree.paths].some((each) => turn.session.files.tree.absolute(each).startsWith(named));
      const isOwn = isModule || (await turn.session.document(path))?.text.includes(start);
      isReadable.set(
        text,
        isOwn || (isReadable.size < MAX_SEARCHES && (await filesWith(turn, start)).readable.length > 0),
      );
    }
  const masked = (all: string, text: string): string =>
    isReadable.get(text) === false ? all.replace(text, MASK) : all;
  return found.map(({ path, line, endLine, message, isWarning }) => ({
    path,
    line,
    endLine,
    isWarning,
    message: clipped(literals ? message.replace(literals, masked) : message, MESSAGE_LENGTH),
  }));
}

async function foundIn(
  turn: Turn,
  paths: readonly string[],
  { withWarnings, signal }: Check,
): Promise<Map<string, Found[]>> {
  const { session, workspace, project } = turn;
  const found = new Map<string, Found[]>();
  const worded = (document: Document, { range, message, code, severity }: Diagnostic): Found => ({
    path: document.path,
    line: document.lineOf(range.start),
    endLine: document.lineOf(range.end),
    lineText: document.lineText(range.start),
    code: String(code),
    message: (typeof message === "string" ? message : message.value)
      .replaceAll(project.path + workspace.paths.sep, "")
      .replace(/\s*\n\s*/g, " "),
    isWarning: severity === WARNING || undefined,
  });
  await inParallel(paths, CHECKS_AT_ONCE, async (path) => {
    await workspace.task.pause(() => `checked ${found.size} of ${paths.length} files`);
    const document = signal.aborted ? undefined : await session.open(path);
    try {
      const all = document && (await session.diagnostics(document, signal));
      const counted = all?.filter(({ severity = ERROR }) => severity <= (withWarnings ? WARNING : ERROR));
      if (document && counted)
        found.set(
          path,
          counted.map((each) => worded(document, each)).sort((a, b) => a.line - b.line),
        );
    } catch (error) {
      if (!(error instanceof ServerRefusal) && error !== signal.reason) throw error;
    }
  });
  return found;
}

/** An error stays the same when its line moves, when its wording changes, or when its line is edited. */
function newAmong(
  now: readonly Found[],
  earlier: readonly Found[],
  texts: [string, string],
  translate: (text: string) => string,
): Found[] {
  const [oldText = "", newText = ""] = texts.map(translate);
  const keys = [
    ({ code, message, lineText }: Found) => translate(`${code} ${message}\n${lineText}`),
    ({ code, lineText }: Found) => translate(`${code}\n${lineText}`),
    ({ code, message, lineText }: Found, other: string) =>
      other.includes(translate(lineText)) ? undefined : translate(`${code} ${message}`),
  ];
  let [fresh, left] = [now, earlier];
  for (const keyOf of keys) {
    const unmatched = groupBy(left, (each) => keyOf(each, newText));
    fresh = fresh.filter((each) => keyOf(each, oldText) === undefined || !unmatched.get(keyOf(each, oldText))?.pop());
    left = [...unmatched.values()].flat();
  }
  return [...fresh];
}

/** Whether an error is about importing one of these files, which the server has not seen as they are. */
function namesModuleAmong(paths: readonly string[]): (error: Found) => boolean {
  const stems = [...new Set(paths.map((path) => stemOf(path.replaceAll("\\", "/"))))];
  return ({ message }) =>
    /import|module|include|not found/i.test(message) && stems.some((stem) => wordOffsets(message, stem).length > 0);
}

export async function checkFiles(turn: Turn, check: Check): Promise<Checked> {
  const { session, workspace } = turn;
  const { before, texts = [] } = check;
  const paths = [...new Set(check.paths)].filter((path) => !workspace.guard.refusal(path, "read"));
  const hidden = await standIns(turn, check.outside ?? []);
  await session.overlay(new Map([...texts, ...hidden]));
  const now = await foundIn(turn, paths, check);
  const isHidden = namesModuleAmong([...hidden.keys()]);
  for (const [path, found] of now)
    now.set(
      path,
      found.filter((each) => !isHidden(each)),
    );
  const flawed = [...now].filter(([, found]) => found.length > 0);
  if (before && flawed.length > 0) {
    const { pathOf = (path: string) => path, translate = (text: string) => text, gone = [] } = before;
    const newTexts = await Promise.all(flawed.map(async ([path]) => (await session.document(path))?.text ?? ""));
    await session.overlay(new Map([...[...before.texts].filter(([path]) => turn.reads(path)), ...hidden]));
    const old = await foundIn(
      turn,
      flawed.map(([path]) => pathOf(path)),
      check,
    );
    const isArtefact = namesModuleAmong(gone);
    for (const [at, [path, found]] of flawed.entries()) {
      const earlier = old.get(pathOf(path))?.filter((each) => !isArtefact(each));
      const oldText = (await session.document(pathOf(path)))?.text ?? "";
      if (earlier) now.set(path, newAmong(found, earlier, [oldText, newTexts[at] as string], translate));
      else now.delete(path);
    }
  }
  const problems = await withoutForeignStrings(
    turn,
    paths.flatMap((path) => now.get(path) ?? []),
  );
  return { problems, unchecked: paths.filter((path) => !now.has(path)) };
}
