/** The LLM jobs of all of a user's processes, with their token use and log. It does a broker's work, with no daemon. */
import type { InsightKind } from "./notes.ts";

export interface SummaryRequest {
  /** Relative to the project's folder. */
  path: string;
  kind: InsightKind;
  hash: string;
  priority: number;
  /** When it may start. For one that has failed, when it gets another chance. */
  due: number;
}

export interface Job extends SummaryRequest {
  /** Stands for a folder, the rules that it is seen under, and an endpoint. */
  project: string;
  folder: string;
  state: "waiting" | "running" | "failed";
  attempts: number;
  problem: string | null;
}

export interface LeasedJob extends Job {
  lease: number;
}

export interface Pause {
  until: number;
  failures: number;
  problem: string;
}

export interface Usage {
  day: string;
  folder: string;
  requests: number;
  input: number;
  output: number;
}

export interface LogLine {
  id: number;
  at: number;
  level: "info" | "warning";
  message: string;
}

export type Counts = Record<Job["state"], number>;

export interface QueueReport {
  jobs: Job[];
  counts: Counts;
  pauses: Pause[];
  /** Of the last 30 days. */
  usage: Usage[];
  log: LogLine[];
}

export interface QueueStore {
  /** Makes the most urgent `room` requests the project's jobs. One that stays keeps its attempts. Returns how many are left over. */
  plan(project: string, folder: string, requests: readonly SummaryRequest[], room: number): Promise<number>;
  /** Leases the most urgent job of these projects, unless `most` are under way in all processes together. */
  take(projects: readonly string[], most: number, leaseMs: number): Promise<LeasedJob | undefined>;
  /** With no `next`, the job is done. */
  release(job: LeasedJob, next?: Pick<Job, "state" | "attempts" | "due" | "problem">): Promise<void>;
  mostUrgentProject(): Promise<string | undefined>;
  /** Lets failed jobs, and endpoints that have failed, be tried again at once. */
  retry(): Promise<void>;
  counts(project?: string): Promise<Counts>;
  /** Those under way, then those that have had trouble, then the most urgent. */
  first(limit: number, project?: string): Promise<Job[]>;
  pauseOf(endpoint: string): Promise<Pause | undefined>;
  /** With no pause, it works again. */
  setPause(endpoint: string, pause?: Pause): Promise<void>;
  spend(folder: string, input: number, output: number): Promise<void>;
  /** Days are UTC's. */
  spentToday(): Promise<number>;
  log(level: LogLine["level"], message: string): Promise<void>;
  /** Undefined if the queue has never been used. */
  report(limit: number): Promise<QueueReport | undefined>;
}
