/** Annotations and summaries. There is one set of them, whatever state folder a replica has. */

import {
  followed,
  hasContent,
  type Note,
  type NoteStore,
  type SummaryNews,
  type SummaryStore,
  UNHELD_MS,
} from "../notes.ts";
import { columnsOf, type Database, type Query } from "./database.ts";

async function read(query: Query, only?: string[]): Promise<Map<string, Note>> {
  const sql = "SELECT path, note FROM notes WHERE $1::text[] IS NULL OR path = ANY ($1) ORDER BY path";
  const rows = await query<{ path: string; note: string }>(sql, only);
  return new Map(rows.map(({ path, note }) => [path, { isExcluded: false, ...JSON.parse(note) }]));
}

async function write(query: Query, path: string, note: Note): Promise<void> {
  await query("DELETE FROM notes WHERE path = $1", path);
  if (hasContent(note)) await query("INSERT INTO notes VALUES ($1, $2)", path, JSON.stringify(note));
}

export function postgresNotes(database: Database): NoteStore {
  return {
    async all(_, known) {
      const [row] = await database.query<{ version: string }>(
        "SELECT concat(count(*), ' ', max(id)) AS version FROM notes",
      );
      return !row || row.version === known ? undefined : { ...row, notes: await read(database.query) };
    },
    update: (_, path, change) =>
      database.transaction("notes", async (query) => {
        await write(query, path, { ...(await read(query, [path])).get(path), ...change });
        return (await read(query, [path])).get(path) ?? {};
      }),
    follow: (_, moves) =>
      database.transaction("notes", async (query) => {
        const notes = await read(query, moves.flat());
        for (const [path, note] of followed(notes, moves)) await write(query, path, note);
      }),
  };
}

export function postgresSummaries(database: Database): SummaryStore {
  /** One writer at a time, so that numbers appear in order. */
  const run = (sql: string, ...values: unknown[]): Promise<void> =>
    database.transaction("summaries", async (query) => void (await query(sql, ...values)));
  return {
    async after(_, position) {
      const rows = <Table extends keyof SummaryNews>(table: Table): Promise<SummaryNews[Table][number][]> =>
        database.query(`SELECT * FROM ${table} WHERE id > $1 ORDER BY id`, position[table]);
      const insights = (await rows("insights")).map((row) => ({ ...row, value: JSON.parse(row.value as string) }));
      return { insights, holders: await rows("holders") };
    },
    add: (_, hash, kind, { value, at, base }, model) =>
      run(
        `INSERT INTO insights VALUES (DEFAULT, $1, $2, $3, $4, $5, $6)
        ON CONFLICT (hash, kind) DO UPDATE SET (id, base, at, model, value) = (excluded.id, $3, $4, $5, $6)`,
        ...[hash, kind, base, at, model, JSON.stringify(value)],
      ),
    outdate: (_, hashes) =>
      run("UPDATE insights SET id = DEFAULT, at = -1 WHERE hash = ANY ($1) AND kind != 'impact'", hashes),
    hold: (_, pairs) =>
      run(
        "INSERT INTO holders (path, hash) SELECT * FROM unnest($1::text[], $2::text[]) ON CONFLICT (path) DO UPDATE SET (id, hash) = (excluded.id, excluded.hash)",
        ...columnsOf(2, [...new Map(pairs)]),
      ),
    prune: () =>
      run(
        "DELETE FROM insights WHERE at < $1 AND NOT EXISTS (SELECT 1 FROM holders WHERE hash = insights.hash)",
        Date.now() - UNHELD_MS,
      ),
  };
}
