/** Takes all that a state folder must keep into an empty PostgreSQL store, in one transaction. The folder stays as it is. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { ToolError } from "../../base/errors.ts";
import { IMAGE_CHUNK } from "../changes.ts";
import { connect } from "../sqlite/database.ts";
import type { Store } from "../store.ts";
import { Database, type Query } from "./database.ts";
import { postgresImages } from "./images.ts";

/** Those that are the same in both, in an order that their references allow. */
const TABLES = {
  "journal.db": ["changes", "steps", "image_uses", "commands"],
  "snapshots.db": ["trees", "entries", "log", "checkpoints"],
  "summaries.db": ["insights", "holders"],
  "queue.db": ["usage"],
};
const NUMBERED = ["changes", "trees", "insights", "holders"];
const BATCH_ROWS = 1000;

async function copyTable(rows: Iterable<object>, table: string, query: Query): Promise<void> {
  const batch: object[] = [];
  const flush = (): Promise<unknown> => {
    const columns = Object.keys(batch[0] as object).join(", ");
    const sql = `INSERT INTO ${table} (${columns}) SELECT ${columns} FROM json_populate_recordset(NULL::${table}, $1)`;
    return query(sql, JSON.stringify(batch.splice(0)));
  };
  for (const row of rows) if (batch.push(row) === BATCH_ROWS) await flush();
  if (batch.length > 0) await flush();
}

async function* chunksOf(from: Store, hash: string): AsyncGenerator<[number, Uint8Array]> {
  for (let [at, length] = [0, IMAGE_CHUNK]; length === IMAGE_CHUNK; at += length) {
    const chunk = await from.images.read(hash, at);
    length = chunk.length;
    yield [at, chunk];
  }
}

async function copyContents(from: Store, query: Query): Promise<void> {
  const images = postgresImages(query, "");
  for (const { hash } of await query<{ hash: string }>("SELECT DISTINCT hash FROM image_uses")) {
    if (!(await from.images.has(hash))) continue;
    for await (const [at, chunk] of chunksOf(from, hash)) {
      const isSmall = at === 0 && chunk.length < IMAGE_CHUNK;
      if (at === 0)
        await query("INSERT INTO images VALUES ($1, $2, $3)", hash, isSmall ? chunk : null, isSmall ? null : "copy");
      if (!isSmall) await images.write(hash, "copy", at, chunk);
    }
  }
  for (const { hash } of await query<{ hash: string | null }>("SELECT hash FROM entries UNION SELECT hash FROM log")) {
    if (!hash || !(await from.images.has(hash))) continue;
    const chunks: Uint8Array[] = [];
    for await (const [, chunk] of chunksOf(from, hash)) chunks.push(chunk);
    await query("INSERT INTO contents VALUES ($1, $2)", hash, Buffer.concat(chunks));
  }
}

/** `from` is the store of `stateDir`. Returns how many rows some of the tables have got. */
export async function copyStore(from: Store, stateDir: string, url: string): Promise<Record<string, number>> {
  const last = await from.changes.lastSettled();
  const isBusy = async (): Promise<boolean> => (await from.changes.find({ after: last, withRunning: true })).length > 0;
  // A first use brings each file to the current format.
  await Promise.all([
    from.snapshots.size(),
    from.queue.spentToday(),
    from.summaries.after(stateDir, { insights: Infinity, holders: Infinity }),
  ]);
  const database = new Database(url);
  const copy = async (query: Query): Promise<Record<string, number>> => {
    const counts = async (): Promise<Record<string, number>> =>
      (
        await query<
          Record<string, number>
        >(`SELECT (SELECT count(*) FROM changes) AS changes, (SELECT count(*) FROM trees) AS snapshots,
        (SELECT count(*) FROM checkpoints) AS checkpoints, (SELECT count(*) FROM notes) AS notes, (SELECT count(*) FROM insights) AS summaries`)
      )[0] ?? {};
    if (Object.values(await counts()).some(Boolean))
      throw new ToolError(
        "ALREADY_EXISTS",
        `${database.location} holds a history or notes already.`,
        "Copy into an empty database.",
      );
    for (const [file, tables] of Object.entries(TABLES).filter(([name]) => existsSync(join(stateDir, name)))) {
      const source = connect(join(stateDir, file), { timeout: 5000, readOnly: true });
      try {
        for (const table of tables) await copyTable(source.prepare(`SELECT * FROM ${table}`).iterate(), table, query);
      } finally {
        source.close();
      }
    }
    for (const table of NUMBERED) await query(`SELECT setval('${table}_id_seq', max(id)) FROM ${table}`);
    const notes = [...((await from.notes.all(stateDir))?.notes ?? [])];
    await copyTable(
      notes.map(([path, note]) => ({ path, note: JSON.stringify(note) })),
      "notes",
      query,
    );
    await copyContents(from, query);
    if (await isBusy())
      throw new ToolError(
        "STALE",
        `${stateDir} is in use, or has a change that was cut off. Nothing was copied.`,
        "Stop its servers, run haft history, and retry.",
      );
    return counts();
  };
  return database.transaction("history", copy).finally(() => database.close());
}
