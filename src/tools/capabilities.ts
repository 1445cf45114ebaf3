/**
 * All that a tool can be given; it gets the ones that it lists in `uses`. Each is bound to the caller's policy, and none
 * can write a user's file, start a program, or lead to the hosts, the store or the config.
 */

import type { Hosts } from "../hosts/hosts.ts";
import type { SystemInfo } from "../hosts/shell.ts";
import type { IndexClient } from "../index/worker/client.ts";
import type { Scope } from "../index/worker/messages.ts";
import type { Catalog } from "../ops/catalog.ts";
import type { Process, ProcessView } from "../processes/process.ts";
import type { Memory } from "../store/shared-memory.ts";
import type { Store } from "../store/store.ts";
import { CodeIndex } from "../workspace/code/code-index.ts";
import type { PlanDraft } from "../workspace/draft.ts";
import { Draft } from "../workspace/draft.ts";
import { EarlierFiles } from "../workspace/history/earlier-files.ts";
import type { PastChange } from "../workspace/history/past-changes.ts";
import { PastChanges } from "../workspace/history/past-changes.ts";
import type { UndoPlan } from "../workspace/history/undo-plan.ts";
import { planUndo } from "../workspace/history/undo-plan.ts";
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
  history: Pick<PastChanges, "find" | "get" | "pathFor">;
  undoPlan(change: PastChange, force: boolean): Promise<UndoPlan>;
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
  index: IndexClient;
  catalog: Catalog;
  maxCallMs: number;
}

/** A wait on a process ends after this share of a call's time, so that the call can still answer. */
const WAITING_SHARE = 0.93;

const MAKERS: { [Name in Capability]: (workspace: Workspace, backends: Backends) => Capabilities[Name] } = {
  workspace: (workspace) => workspace,
  settings: ({ settings }) => settings,
  draft: (workspace) => new Draft(workspace),
  codeIndex: (workspace, { index }) => new CodeIndex(workspace, index),
  annotations: (workspace, { index }) => new CodeIndex(workspace, index),
  history: (workspace, { store }) => new PastChanges(workspace, store.changes),
  undoPlan:
    (workspace, { store, hosts }) =>
    (change, force) =>
      planUndo(workspace, hosts.fresh, new PastChanges(workspace, store.changes), change, force),
  earlierFiles:
    (workspace, { store, hosts }) =>
    (scope) =>
      new EarlierFiles(workspace, store, hosts.local, scope),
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
