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

export const LOG_LINES = 500;
/** A job that nobody has planned anew for this long is of a project that has gone. */
export const FORGOTTEN_MS = 7 * 24 * 3_600_000;

export const today = (): string => new Date().toISOString().slice(0, 10);

/** What `plan` does to a project's jobs. One that is `added` replaces any for the same file and kind. */
export function planned(
  jobs: readonly Job[],
  requests: readonly SummaryRequest[],
  room: number,
): { added: SummaryRequest[]; raised: Job[]; dropped: Job[]; leftOver: number } {
  const keyOf = ({ path, kind }: SummaryRequest): string => `${kind} ${path}`;
  const old = new Map(jobs.map((job) => [keyOf(job), job]));
  const ranked = requests.map((request) => {
    const job = old.get(keyOf(request));
    const same = job?.hash === request.hash && !(job.state === "failed" && job.due < Date.now()) ? job : undefined;
    return { request, same, priority: Math.max(request.priority, same?.priority ?? 0) };
  });
  const [added, raised]: [SummaryRequest[], Job[]] = [[], []];
  let count = 0;
  for (const { request, same, priority } of ranked.sort((a, b) => b.priority - a.priority)) {
    if ((same?.state ?? "waiting") === "waiting" && count++ >= room) continue;
    old.delete(keyOf(request));
    if (!same) added.push({ ...request, priority, due: Math.max(request.due, Date.now()) });
    else if (priority > same.priority) raised.push({ ...same, priority });
  }
  return { added, raised, dropped: [...old.values()], leftOver: Math.max(count - room, 0) };
}

export function countsOf(rows: readonly { state: string; count: number }[]): Counts {
  return { waiting: 0, running: 0, failed: 0, ...Object.fromEntries(rows.map(({ state, count }) => [state, count])) };
}

export interface QueueStore {
  /** Makes the most urgent `room` requests the project's jobs. One that stays keeps its attempts. Returns how many are left over. */
  plan(project: string, folder: string, requests: readonly SummaryRequest[], room: number): Promise<number>;
  /** Leases the most urgent job of these projects, unless `most` are under way in all processes together. */
  take(projects: readonly string[], most: number, leaseMs: number): Promise<LeasedJob | undefined>;
  /** With no `next`, the job is done. */
  release(job: LeasedJob, next?: Pick<Job, "state" | "attempts" | "due" | "problem">): Promise<void>;
  mostUrgentProject(): Promise<string | undefined>;
  /** Lets jobs and endpoints that have failed be tried again at once. */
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
