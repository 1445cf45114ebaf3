/** The queue of LLM jobs, in `queue.db`. */

import fs from "node:fs";
import type { Counts, Job, QueueStore } from "../queue.ts";
import { countsOf, FORGOTTEN_MS, LOG_LINES, planned, today } from "../queue.ts";
import type { Direct, OpenDatabase } from "./database.ts";
import type { Owners } from "./owners.ts";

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
const THE_JOB = "project = ? AND path = ? AND kind = ? AND hash = ?";

const theJob = ({ project, path, kind, hash }: Job): string[] => [project, path, kind, hash];

export function sqliteQueue(open: OpenDatabase, owners: Owners): Direct<QueueStore> {
  const database = open("queue.db", MIGRATIONS);

  /** A lease ends with its process; or by time, if that is only suspended. */
  function freeAbandoned(): void {
    for (const { id, owner, until } of database.all<{ id: number; owner: string; until: number }>(
      "SELECT * FROM leases",
    ))
      if (until < Date.now() || !owners.isAlive(owner)) database.run("DELETE FROM leases WHERE id = ?", id);
    database.run(
      `UPDATE jobs SET state = 'waiting' WHERE state = 'running'
         AND NOT EXISTS (SELECT 1 FROM leases WHERE owner = jobs.owner AND hash = jobs.hash AND kind = jobs.kind)`,
    );
  }

  function counts(project?: string): Counts {
    const sql = "SELECT state, count(*) AS count FROM jobs WHERE ?1 IS NULL OR project = ?1 GROUP BY state";
    return countsOf(database.all(sql, project));
  }

  function first(limit: number, project?: string): Job[] {
    database.transaction(freeAbandoned);
    return database.all(
      `SELECT * FROM jobs WHERE ?1 IS NULL OR project = ?1
       ORDER BY state = 'running' DESC, problem IS NULL, priority DESC, rowid LIMIT ?2`,
      project,
      limit,
    );
  }

  return {
    counts,
    first,
    plan(project, folder, requests, room) {
      return database.transaction(() => {
        database.run("DELETE FROM jobs WHERE due < ? AND state != 'running'", Date.now() - FORGOTTEN_MS);
        const jobs = database.all<Job>("SELECT * FROM jobs WHERE project = ?", project);
        const { added, raised, dropped, leftOver } = planned(jobs, requests, room);
        for (const { path, kind, hash, priority, due } of added)
          database.run(
            "INSERT OR REPLACE INTO jobs (project, path, kind, hash, folder, priority, due) VALUES (?, ?, ?, ?, ?, ?, ?)",
            ...[project, path, kind, hash, folder, priority, due],
          );
        for (const job of raised)
          database.run(`UPDATE jobs SET priority = ? WHERE ${THE_JOB}`, job.priority, ...theJob(job));
        for (const job of dropped) database.run(`DELETE FROM jobs WHERE ${THE_JOB}`, ...theJob(job));
        return leftOver;
      });
    },

    take(projects, most, leaseMs) {
      const owner = owners.claim();
      return database.transaction(() => {
        freeAbandoned();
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
        return {
          ...job,
          lease: database.run("INSERT INTO leases VALUES (NULL, ?, ?, ?, ?)", ...values).lastInsertRowid,
        };
      });
    },

    release(job, next) {
      database.transaction(() => {
        database.run("DELETE FROM leases WHERE id = ? AND owner = ?", job.lease, owners.self);
        if (!next) return void database.run(`DELETE FROM jobs WHERE ${THE_JOB}`, ...theJob(job));
        const sql = `UPDATE jobs SET state = ?, attempts = ?, due = ?, problem = ? WHERE ${THE_JOB}`;
        database.run(sql, next.state, next.attempts, next.due, next.problem, ...theJob(job));
      });
    },

    mostUrgentProject() {
      const sql = "SELECT project FROM jobs WHERE state = 'waiting' AND due <= ? ORDER BY priority DESC LIMIT 1";
      return database.get<Job>(sql, Date.now())?.project;
    },

    retry() {
      database.run(
        "UPDATE jobs SET state = 'waiting', attempts = 0, due = ? WHERE state != 'running' AND problem IS NOT NULL",
        Date.now(),
      );
      database.run("DELETE FROM pauses");
    },

    pauseOf: (endpoint) => database.get("SELECT * FROM pauses WHERE endpoint = ?", endpoint),

    setPause(endpoint, pause) {
      const values = pause && [endpoint, pause.until, pause.failures, pause.problem];
      if (values) database.run("REPLACE INTO pauses VALUES (?, ?, ?, ?)", ...values);
      else database.run("DELETE FROM pauses WHERE endpoint = ?", endpoint);
    },

    spend(folder, input, output) {
      database.run(
        `INSERT INTO usage VALUES (?1, ?2, 1, ?3, ?4)
       ON CONFLICT DO UPDATE SET requests = requests + 1, input = input + ?3, output = output + ?4`,
        ...[today(), folder, input, output],
      );
    },

    spentToday: () =>
      database.get<{ n: number }>("SELECT total(input + output) AS n FROM usage WHERE day = ?", today())?.n ?? 0,

    log: (level, message) =>
      database.transaction(() => {
        const added = database.run("INSERT INTO log VALUES (NULL, ?, ?, ?)", Date.now(), level, message);
        database.run("DELETE FROM log WHERE id <= ?", added.lastInsertRowid - LOG_LINES);
      }),

    report(limit) {
      if (!fs.existsSync(database.path)) return undefined;
      return {
        jobs: first(limit),
        counts: counts(),
        pauses: database.all("SELECT * FROM pauses"),
        usage: database.all("SELECT * FROM usage WHERE day > date('now', '-30 days') ORDER BY day"),
        log: database.all("SELECT * FROM log ORDER BY id"),
      };
    },
  };
}
