/** The queue of LLM jobs. A lease takes one of a number of slots, so that takers need not wait for each other. */

import {
  type Counts,
  countsOf,
  FORGOTTEN_MS,
  type Job,
  type LeasedJob,
  LOG_LINES,
  type Pause,
  planned,
  type QueueStore,
  today,
} from "../queue.ts";
import { columnsOf, type Database } from "./database.ts";

const THE_JOB = "(project, path, kind, hash) = ($1, $2, $3, $4)";
const OF_PROJECT = "$1::text IS NULL OR project = $1";

const TAKE = `
  WITH job AS (
    SELECT * FROM jobs WHERE state = 'waiting' AND due <= $1 AND project = ANY ($2)
      AND NOT EXISTS (SELECT 1 FROM leases WHERE hash = jobs.hash AND kind = jobs.kind)
    ORDER BY priority DESC, id LIMIT 1 FOR UPDATE SKIP LOCKED),
  lease AS (
    INSERT INTO leases (slot, owner, hash, kind, until) SELECT slot, $3, hash, kind, $4 FROM job, generate_series(1, $5::int) AS slot
    WHERE (SELECT count(*) FROM leases) < $5 ON CONFLICT DO NOTHING RETURNING id)
  UPDATE jobs SET state = 'running', owner = $3 FROM job, lease
  WHERE (jobs.project, jobs.path, jobs.kind) = (job.project, job.path, job.kind) RETURNING job.*, lease.id AS lease`;

export function postgresQueue(database: Database): QueueStore {
  const { query } = database;
  const run = async (sql: string, ...values: unknown[]): Promise<void> => void (await query(sql, ...values));

  /** A lease ends with its process; or by time, if that is only suspended. */
  async function freeAbandoned(): Promise<void> {
    await run("DELETE FROM leases WHERE until < $1 OR NOT is_alive(owner)", Date.now());
    await run(`UPDATE jobs SET state = 'waiting' WHERE state = 'running'
      AND NOT EXISTS (SELECT 1 FROM leases WHERE owner = jobs.owner AND hash = jobs.hash AND kind = jobs.kind)`);
  }

  const counts = async (project?: string): Promise<Counts> =>
    countsOf(await query(`SELECT state, count(*) FROM jobs WHERE ${OF_PROJECT} GROUP BY state`, project));

  async function first(limit: number, project?: string): Promise<Job[]> {
    await freeAbandoned();
    return query(
      `SELECT * FROM jobs WHERE ${OF_PROJECT} ORDER BY state = 'running' DESC, problem IS NULL, priority DESC, id LIMIT $2`,
      project,
      limit,
    );
  }

  return {
    counts,
    first,
    plan: (project, folder, requests, room) =>
      database.transaction("queue", async (ask) => {
        await ask("DELETE FROM jobs WHERE due < $1 AND state != 'running'", Date.now() - FORGOTTEN_MS);
        const { added, raised, dropped, leftOver } = planned(
          await ask("SELECT * FROM jobs WHERE project = $1", project),
          requests,
          room,
        );
        const gone = columnsOf(
          2,
          [...dropped, ...added].map(({ path, kind }) => [path, kind]),
        );
        await ask(
          "DELETE FROM jobs WHERE project = $1 AND (path, kind) IN (SELECT * FROM unnest($2::text[], $3::text[]))",
          project,
          ...gone,
        );
        await ask(
          `INSERT INTO jobs (project, folder, path, kind, hash, priority, due)
          SELECT $1, $2, * FROM unnest($3::text[], $4::text[], $5::text[], $6::float8[], $7::float8[])
          ON CONFLICT (project, path, kind) DO UPDATE SET priority = excluded.priority`,
          ...[
            project,
            folder,
            ...columnsOf(
              5,
              [...added, ...raised].map(({ path, kind, hash, priority, due }) => [path, kind, hash, priority, due]),
            ),
          ],
        );
        return leftOver;
      }),

    async take(projects, most, leaseMs) {
      await freeAbandoned();
      return (
        await query<LeasedJob>(TAKE, Date.now(), projects, await database.claim(), Date.now() + leaseMs, most)
      )[0];
    },

    release({ project, path, kind, hash, lease }, next) {
      const [ended, job] = ["WITH ended AS (DELETE FROM leases WHERE id = $5)", [project, path, kind, hash, lease]];
      if (!next) return run(`${ended} DELETE FROM jobs WHERE ${THE_JOB}`, ...job);
      const sql = `${ended} UPDATE jobs SET (state, attempts, due, problem) = ($6, $7, $8, $9) WHERE ${THE_JOB}`;
      return run(sql, ...job, next.state, next.attempts, next.due, next.problem);
    },

    mostUrgentProject: async () =>
      (
        await query<Job>(
          "SELECT project FROM jobs WHERE state = 'waiting' AND due <= $1 ORDER BY priority DESC LIMIT 1",
          Date.now(),
        )
      )[0]?.project,

    retry: () =>
      run(
        "WITH resumed AS (DELETE FROM pauses) UPDATE jobs SET (state, attempts, due) = ('waiting', 0, $1) WHERE state != 'running' AND problem IS NOT NULL",
        Date.now(),
      ),

    pauseOf: async (endpoint) => (await query<Pause>("SELECT * FROM pauses WHERE endpoint = $1", endpoint))[0],

    setPause: (endpoint, pause) =>
      pause
        ? run(
            "INSERT INTO pauses VALUES ($1, $2, $3, $4) ON CONFLICT (endpoint) DO UPDATE SET (until, failures, problem) = ($2, $3, $4)",
            ...[endpoint, pause.until, pause.failures, pause.problem],
          )
        : run("DELETE FROM pauses WHERE endpoint = $1", endpoint),

    spend: (folder, input, output) =>
      run(
        `INSERT INTO usage VALUES ($1, $2, 1, $3, $4) ON CONFLICT (day, folder)
        DO UPDATE SET (requests, input, output) = (usage.requests + 1, usage.input + $3, usage.output + $4)`,
        ...[today(), folder, input, output],
      ),

    spentToday: async () =>
      (await query<{ sum: number | null }>("SELECT sum(input + output) FROM usage WHERE day = $1", today()))[0]?.sum ??
      0,

    log: (level, message) =>
      run(
        `WITH added AS (INSERT INTO queue_log VALUES (DEFAULT, $1, $2, $3) RETURNING id)
        DELETE FROM queue_log WHERE id <= (SELECT id FROM added) - ${LOG_LINES}`,
        ...[Date.now(), level, message],
      ),

    async report(limit) {
      if (
        (await query("SELECT 1 FROM jobs_id_seq, queue_log_id_seq used WHERE jobs_id_seq.is_called OR used.is_called"))
          .length === 0
      )
        return undefined;
      return {
        jobs: await first(limit),
        counts: await counts(),
        pauses: await query("SELECT * FROM pauses"),
        usage: await query("SELECT * FROM usage WHERE day::date > current_date - 30 ORDER BY day"),
        log: await query("SELECT * FROM queue_log ORDER BY id"),
      };
    },
  };
}
