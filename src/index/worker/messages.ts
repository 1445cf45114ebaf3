import type { LlmOptions } from "../../llm/endpoint.ts";
import type { GuardOptions } from "../../policy/guard.ts";
import type { PermitData } from "../../policy/permit.ts";
import type { Note } from "../../store/notes.ts";
import type { LeftOut } from "../../walk/file-tree.ts";
import type { Queries } from "../queries/queries.ts";

export interface IndexOptions {
  stateDir: string;
  /** PostgreSQL's URL. */
  store?: string;
  /** Whether a root keeps its index and annotations in its own `.haft/`. */
  inProject: boolean;
  rules: Omit<GuardOptions, "paths">;
  /** Set where summaries are to be written. */
  llm?: LlmOptions;
  /** Set for a look at another process's project, which leaves that one's record as it is. */
  isVisiting?: boolean;
}

export interface Scope {
  /** The root or granted folder that holds `path`. */
  root: string;
  isGranted?: boolean;
  path: string;
  isFolder: boolean;
  /** Set if the access rules hide some of the root. The caller then gets an index that has never seen that. */
  permit?: PermitData;
  /** For a root on an SSH host: the folder here that holds what the caller may read of it. */
  mirror?: string;
}

export interface QueryOptions {
  scope: Scope;
  /** How long the index may take to be built. */
  waitMs: number;
  /** Whether a path in a skipped folder is worth an index of its own. */
  entersSkipped: boolean;
  /** Set where no caller stands behind the question, and access rules may hide some of the root from all of them. */
  isUnclaimed?: boolean;
}

export interface SummaryState {
  /** Of the files that are worth a summary, and of those that have a current one. */
  files: number;
  current: number;
  /** Jobs. */
  left: number;
  failed: number;
  /** What went wrong last, or why nothing goes on. */
  problem?: string;
  isPaused: boolean;
}

export interface IndexState {
  folder: string;
  files: number;
  waiting: number;
  /** By this process, since it opened the index. */
  parsed: number;
  isWatched: boolean;
  unresolved: number;
  leftOut: LeftOut[];
  /** Source files that were skipped, or read only in part. */
  problems: { path: string; problem: string; isSkipped: boolean }[];
  warnings: string[];
  summaries?: SummaryState;
}

export interface Answered<Data> {
  data: Data;
  state: IndexState;
}

export type NoteChange = Pick<Note, "summary" | "isExcluded"> & { importance?: number | "auto"; hash?: string };

export interface IndexRequest extends QueryOptions {
  query: keyof Queries;
  args: unknown;
}

export interface Progress {
  done: number;
  total: number;
}
