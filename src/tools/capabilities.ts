import { ToolError } from "../base/errors.ts";
import type { SymbolPage, SymbolQuery } from "../index/queries/symbol-search.ts";
import type { Move } from "../languages/shared/mover.ts";
import type { LanguageServers } from "../lsp/language-servers.ts";
import type { Diagnosis } from "../workspace/code/diagnostics.ts";
import type { RenameRequest, Renaming, TextChange } from "../workspace/code/rename.ts";
import type { CodeServices } from "../workspace/code/server-access.ts";
import type { Existing } from "../workspace/place.ts";
/**
 * All that a tool can be given; it gets the ones that it lists in `uses`. Each is bound to the caller's policy, and none
 * can write a user's file, start a program, or lead to the hosts, the store or the config.
 */

import type { Hosts } from "../hosts/hosts.ts";
import type { SystemInfo } from "../hosts/shell.ts";
import type { IndexClient } from "../index/worker/client.ts";
import type { Scope } from "../index/worker/messages.ts";
import type { Catalog } from "../ops/catalog.ts";
import type { AllowedPath } from "../policy/guard.ts";
import type { Process, ProcessView } from "../processes/process.ts";
import type { CommandRecorder } from "../snapshots/command-recorder.ts";
import type { Snapshots } from "../snapshots/snapshots.ts";
import type { Memory } from "../store/shared-memory.ts";
import type { Store } from "../store/store.ts";
import { CodeIndex } from "../workspace/code/code-index.ts";
import type { PlanDraft } from "../workspace/draft.ts";
import { Draft } from "../workspace/draft.ts";
import { Checkpoints } from "../workspace/history/checkpoints.ts";
import { EarlierFiles } from "../workspace/history/earlier-files.ts";
import type { PastChange } from "../workspace/history/past-changes.ts";
import { PastChanges } from "../workspace/history/past-changes.ts";
import type { PeriodSources } from "../workspace/history/period.ts";
import { Period } from "../workspace/history/period.ts";
import { Since } from "../workspace/history/since.ts";
import type { Task, TaskRange } from "../workspace/history/task.ts";
import type { UndoPlan } from "../workspace/history/undo-plan.ts";
import { planUndoOfChange } from "../workspace/history/undo-plan.ts";
import type { Settings, Workspace, WorkspaceReader } from "../workspace/workspace.ts";

type NoteWriting = "annotate" | "resummarize";
export type CodeIndexReader = Omit<CodeIndex, NoteWriting>;

export interface Capabilities {
  workspace: WorkspaceReader;
  settings: Settings;
  /** An empty plan to add steps to. */
  draft: PlanDraft;
  codeIndex: CodeIndexReader;
  annotations: Pick<CodeIndex, NoteWriting>;
  /** A page of the index's answer, made exact by a language server if one can. */
  exactRows(scope: Scope, page: SymbolPage, show: SymbolQuery["show"]): Promise<SymbolPage & { note?: string }>;
  planRename(request: RenameRequest): Promise<Renaming>;
  /** The edits that keep imports working when these paths move. */
  planImports(moves: readonly Move[]): Promise<{ changes: TextChange[]; notes: string[] }>;
  /** With no place, of what the caller has changed. */
  diagnose(place: Existing | undefined, withWarnings?: boolean): Promise<Diagnosis>;
  history: Pick<PastChanges, "find" | "get" | "pathFor">;
  undoPlan(change: PastChange, force: boolean): Promise<UndoPlan & { notes: string[] }>;
  /** Undefined if `since` names no checkpoint, change or start; `checkpoints.unknown` is the error for that. */
  period(since: string, path?: AllowedPath): Promise<Since | undefined>;
  task(range: TaskRange): Promise<Task>;
  checkpoints: Pick<Checkpoints, "list" | "take" | "unknown">;
  earlierFiles(scope: Scope): EarlierFiles;
  processes: {
    /** False where the caller cannot come back for one. */
    canCallAgain: boolean;
    /** How long this call may still wait for one. */
    waitMs(): number;
    all(): [id: string, process: ProcessView][];
    get(id: string): ProcessView;
    keep(process: ProcessView): string;
  };
  /** With no alias, of this machine. */
  systemInfo(alias?: string): Promise<SystemInfo>;
  auditCommand(command: string): void;
  scratch: Memory<string>;
  operations: Catalog;
}

export type Capability = keyof Capabilities;

/** What capabilities are made from. */
export interface Backends {
  hosts: Hosts;
  store: Store;
  snapshots: Snapshots;
  commands: CommandRecorder;
  index: IndexClient;
  servers: LanguageServers;
  catalog: Catalog;
  maxCallMs: number;
}

/** A wait on a process ends after this share of a call's time, so that the call can still answer. */
const WAITING_SHARE = 0.93;

function sourcesOf(workspace: Workspace, { store, hosts, snapshots, commands }: Backends): PeriodSources {
  const past = new PastChanges(workspace, store.changes, () => commands.catchUp());
  return { workspace, store, snapshots, past, freshHost: hosts.fresh, images: store.images };
}

function codeServices(workspace: Workspace, { index, servers }: Backends): CodeServices {
  return { workspace, servers, index: new CodeIndex(workspace, index) };
}

const MAKERS: { [Name in Capability]: (workspace: Workspace, backends: Backends) => Capabilities[Name] } = {
  workspace: (workspace) => workspace,
  settings: ({ settings }) => settings,
  draft: (workspace) => new Draft(workspace),
  codeIndex: (workspace, { index }) => new CodeIndex(workspace, index),
  annotations: (workspace, { index }) => new CodeIndex(workspace, index),
  exactRows:
    (workspace, backends) =>
    async (...args) =>
      (await import("../workspace/code/exact-rows.ts")).exactRows(codeServices(workspace, backends), ...args),
  planRename: (workspace, backends) => async (request) =>
    (await import("../workspace/code/rename.ts")).planRename(codeServices(workspace, backends), request),
  planImports: (workspace, backends) => async (moves) =>
    (await import("../workspace/code/moved-imports.ts")).planImports(codeServices(workspace, backends), moves),
  diagnose: (workspace, backends) => async (place, withWarnings) => {
    const { errorsSince, errorsUnder } = await import("../workspace/code/diagnostics.ts");
    const [services, sources] = [codeServices(workspace, backends), sourcesOf(workspace, backends)];
    if (place) return errorsUnder(services, place, withWarnings);
    const { start, canCallAgain } = workspace.caller;
    if (!canCallAgain) throw new ToolError("INVALID_INPUT", "A single call has no changes of its own.", "Pass path.");
    const period = start && (await Period.since(sources, start));
    const earlier = (scope: Scope): EarlierFiles => new EarlierFiles(workspace, backends.store, backends.hosts, scope);
    return errorsSince(services, period, earlier, withWarnings);
  },
  history: (workspace, backends) => sourcesOf(workspace, backends).past,
  undoPlan: (workspace, backends) => (change, force) => planUndoOfChange(sourcesOf(workspace, backends), change, force),
  period: (workspace, backends) => async (since, path) => {
    const sources = sourcesOf(workspace, backends);
    const moment = await new Checkpoints(workspace, backends.store, backends.snapshots).find(since, sources.past);
    return moment && new Since(sources, await Period.since(sources, moment, path));
  },
  task: (workspace, backends) => async (range) =>
    (await import("../workspace/history/task.ts")).Task.of(sourcesOf(workspace, backends), range),
  checkpoints: (workspace, { store, snapshots }) => new Checkpoints(workspace, store, snapshots),
  earlierFiles:
    (workspace, { store, hosts }) =>
    (scope) =>
      new EarlierFiles(workspace, store, hosts, scope),
  processes: ({ caller: { processes, canCallAgain }, task }, { maxCallMs }) => ({
    canCallAgain,
    waitMs: () =>
      canCallAgain ? Math.max(task.startedAt + maxCallMs * WAITING_SHARE - performance.now(), 0) : Infinity,
    all: () => [...processes.kept],
    get: (id) => processes.get(id),
    keep: (process) => processes.keep(process as Process),
  }),
  systemInfo:
    (_, { hosts }) =>
    async (alias) =>
      (await hosts.shell(alias)).describe(),
  auditCommand:
    ({ trail }) =>
    (command) =>
      void trail.commands.add(command),
  scratch: ({ caller }) => caller.scratch,
  operations: (_, { catalog }) => catalog,
};

export function capabilitiesOf(uses: readonly Capability[], workspace: Workspace, backends: Backends): Capabilities {
  return Object.fromEntries(uses.map((name) => [name, MAKERS[name](workspace, backends)])) as unknown as Capabilities;
}
