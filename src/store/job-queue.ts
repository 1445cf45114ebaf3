/** The LLM jobs of all of a user's processes, with their token use and log. It does a broker's work, with no daemon. */
import fs from "node:fs";
import { join } from "node:path";
import { type Connect, Database, prepareFile } from "./database.ts";
import type { Kind } from "./insight-store.ts";
import { Owners } from "./owners.ts";

/** Append only: a released entry never changes. */
const MIGRATIONS = [
  `CREATE TABLE jobs (
    project TEXT NOT NULL, path TEXT NOT NULL, kind TEXT NOT NULL, hash TEXT NOT NULL, folder TEXT NOT NULL,
    priority REAL NOT NULL, state TEXT NOT NULL DEFAULT 'waiting', attempts INTEGER NOT NULL DEFAULT 0,
    due REAL NOT NULL, owner TEXT, problem TEXT, PRIMARY KEY (project, path, kind)
  );
  CREATE INDEX jobs_in_order ON jobs (state, priority DESC);
  CREATE TABLE leases (id INTEGER PRIMARY KEY, owner TEXT NOT NULL, hash TEXT NOT NULL, kind TEXT NOT NULL, until REAL NOT NULL);
  CREATE TABLE pauses (endpoint TEXT PRIMARY KEY, until REAL NOT NULL, failures INTEGER NOT NULL, problem TEXT NOT NULL);
  CREATE TABLE usage (
    day TEXT NOT NULL, folder TEXT NOT NULL, requests INTEGER NOT NULL, input INTEGER NOT NULL, output INTEGER NOT NULL,
    PRIMARY KEY (day, folder)
  );
  CREATE TABLE log (id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL, level TEXT NOT NULL, message TEXT NOT NULL)`,
];
const FILE = "queue.db";
const LOG_LINES = 500;
const DAY_MS = 24 * 3_600_000;
const THE_JOB = "project = ? AND path = ? AND kind = ? AND hash = ?";

export interface Wish {
  /** Relative to the project's folder. */
  path: string;
  kind: Kind;
  hash: string;
  priority: number;
  /** When it may start. For one that has failed, when it gets another chance. */
  due: number;
}

export interface Job extends Wish {
  /** Stands for a folder, the rules that it is seen under, and an endpoint. */
  project: string;
  folder: string;
  state: "waiting" | "running" | "failed";
  attempts: number;
  problem: string | null;
}

export interface Taken extends Job {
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

const today = (): string => new Date().toISOString().slice(0, 10);
const keyOf = ({ path, kind }: Wish): string => `${kind} ${path}`;
const theJob = ({ project, path, kind, hash }: Job): string[] => [project, path, kind, hash];

export class JobQueue {
  readonly #database: Database;
  readonly #owners: Owners;

  constructor(connect: Connect, stateDir: string) {
    prepareFile(join(stateDir, FILE));
    this.#database = new Database(connect, join(stateDir, FILE), MIGRATIONS);
    this.#owners = new Owners(connect, join(stateDir, "owners"));
  }

  static existsIn(stateDir: string): boolean {
    return fs.existsSync(join(stateDir, FILE));
  }

  /** Makes the most urgent of `wishes` the project's jobs. One that stays keeps its attempts. Returns how many must wait for room. */
  plan(project: string, folder: string, wishes: readonly Wish[], room: number): number {
    const database = this.#database;
    return database.transaction(() => {
      database.run("DELETE FROM jobs WHERE due < ? AND state != 'running'", Date.now() - 7 * DAY_MS);
      const old = new Map(
        database.all<Job>("SELECT * FROM jobs WHERE project = ?", project).map((job) => [keyOf(job), job]),
      );
      const ranked = wishes.map((wish) => {
        const job = old.get(keyOf(wish));
        const same = job?.hash === wish.hash && !(job.state === "failed" && job.due < Date.now()) ? job : undefined;
        return { wish, same, priority: Math.max(wish.priority, same?.priority ?? 0) };
      });
      let count = 0;
      for (const { wish, same, priority } of ranked.sort((a, b) => b.priority - a.priority)) {
        if ((same?.state ?? "waiting") === "waiting" && count++ >= room) continue;
        old.delete(keyOf(wish));
        const { path, kind, hash, due } = wish;
        if (!same)
          database.run(
            "INSERT OR REPLACE INTO jobs (project, path, kind, hash, folder, priority, due) VALUES (?, ?, ?, ?, ?, ?, ?)",
            ...[project, path, kind, hash, folder, priority, Math.max(due, Date.now())],
          );
        else if (priority > same.priority)
          database.run(`UPDATE jobs SET priority = ? WHERE ${THE_JOB}`, priority, ...theJob(same));
      }
      for (const job of old.values()) database.run(`DELETE FROM jobs WHERE ${THE_JOB}`, ...theJob(job));
      return Math.max(count - room, 0);
    });
  }

  /** Leases the most urgent job of these projects, unless `most` requests are under way in all processes together. */
  take(projects: readonly string[], most: number, leaseMs: number): Taken | undefined {
    const database = this.#database;
    const owner = this.#owners.claim();
    return database.transaction(() => {
      this.#freeAbandoned();
      if (database.all("SELECT 1 FROM leases").length >= most) return undefined;
      const job = database.get<Job>(
        `SELECT * FROM jobs WHERE state = 'waiting' AND due <= ? AND project IN (SELECT value FROM json_each(?))
           AND NOT EXISTS (SELECT 1 FROM leases WHERE hash = jobs.hash AND kind = jobs.kind)
         ORDER BY priority DESC, rowid LIMIT 1`,
        Date.now(),
        JSON.stringify(projects),
      );
      if (!job) return undefined;
      database.run(`UPDATE jobs SET state = 'running', owner = ? WHERE ${THE_JOB}`, owner, ...theJob(job));
      const values = [owner, job.hash, job.kind, Date.now() + leaseMs];
      return { ...job, lease: database.run("INSERT INTO leases VALUES (NULL, ?, ?, ?, ?)", ...values).lastInsertRowid };
    });
  }

  /** With no `next`, the job is done. */
  release(job: Taken, next?: Pick<Job, "state" | "attempts" | "due" | "problem">): void {
    const database = this.#database;
    database.transaction(() => {
      database.run("DELETE FROM leases WHERE id = ? AND owner = ?", job.lease, this.#owners.self);
      if (!next) return void database.run(`DELETE FROM jobs WHERE ${THE_JOB}`, ...theJob(job));
      const sql = `UPDATE jobs SET state = ?, attempts = ?, due = ?, problem = ? WHERE ${THE_JOB}`;
      database.run(sql, next.state, next.attempts, next.due, next.problem, ...theJob(job));
    });
  }

  mostUrgentProject(): string | undefined {
    const sql = "SELECT project FROM jobs WHERE state = 'waiting' AND due <= ? ORDER BY priority DESC LIMIT 1";
    return this.#database.get<Job>(sql, Date.now())?.project;
  }

  /** Lets failed jobs, and endpoints that have failed, be tried again at once. */
  retry(): void {
    this.#database.run("UPDATE jobs SET state = 'waiting', attempts = 0, due = ? WHERE state = 'failed'", Date.now());
    this.#database.run("DELETE FROM pauses");
  }

  counts(project?: string): Counts {
    const sql = "SELECT state, count(*) AS count FROM jobs WHERE ?1 IS NULL OR project = ?1 GROUP BY state";
    const rows = this.#database.all<{ state: string; count: number }>(sql, project ?? null);
    return { waiting: 0, running: 0, failed: 0, ...Object.fromEntries(rows.map(({ state, count }) => [state, count])) };
  }

  /** Those under way, then those that have had trouble, then the most urgent. */
  first(limit: number, project?: string): Job[] {
    this.#database.transaction(() => this.#freeAbandoned());
    return this.#database.all(
      `SELECT * FROM jobs WHERE ?1 IS NULL OR project = ?1
       ORDER BY state = 'running' DESC, problem IS NULL, priority DESC, rowid LIMIT ?2`,
      project ?? null,
      limit,
    );
  }

  pauses(endpoint?: string): Pause[] {
    return this.#database.all("SELECT * FROM pauses WHERE ?1 IS NULL OR endpoint = ?1", endpoint ?? null);
  }

  /** With no pause, it works again. */
  setPause(endpoint: string, pause?: Pause): void {
    if (!pause) this.#database.run("DELETE FROM pauses WHERE endpoint = ?", endpoint);
    else
      this.#database.run(
        "REPLACE INTO pauses VALUES (?, ?, ?, ?)",
        endpoint,
        pause.until,
        pause.failures,
        pause.problem,
      );
  }

  spend(folder: string, input: number, output: number): void {
    this.#database.run(
      `INSERT INTO usage VALUES (?1, ?2, 1, ?3, ?4)
       ON CONFLICT DO UPDATE SET requests = requests + 1, input = input + ?3, output = output + ?4`,
      ...[today(), folder, input, output],
    );
  }

  /** Days are UTC's. */
  spentToday(): number {
    return (
      this.#database.get<{ n: number }>("SELECT total(input + output) AS n FROM usage WHERE day = ?", today())?.n ?? 0
    );
  }

  /** Of the last 30 days. */
  usage(): Usage[] {
    return this.#database.all("SELECT * FROM usage WHERE day > date('now', '-30 days') ORDER BY day");
  }

  log(level: LogLine["level"], message: string): void {
    const { lastInsertRowid } = this.#database.run(
      "INSERT INTO log VALUES (NULL, ?, ?, ?)",
      Date.now(),
      level,
      message,
    );
    this.#database.run("DELETE FROM log WHERE id <= ?", lastInsertRowid - LOG_LINES);
  }

  logLines(): LogLine[] {
    return this.#database.all("SELECT * FROM log ORDER BY id");
  }

  close(): void {
    this.#database.close();
    this.#owners.close();
  }

  /** A lease ends with its process; or by time, if that is only suspended. */
  #freeAbandoned(): void {
    const database = this.#database;
    for (const { id, owner, until } of database.all<{ id: number; owner: string; until: number }>(
      "SELECT * FROM leases",
    ))
      if (until < Date.now() || !this.#owners.isAlive(owner)) database.run("DELETE FROM leases WHERE id = ?", id);
    database.run(
      `UPDATE jobs SET state = 'waiting' WHERE state = 'running'
         AND NOT EXISTS (SELECT 1 FROM leases WHERE owner = jobs.owner AND hash = jobs.hash AND kind = jobs.kind)`,
    );
  }
}
