/** Agents' annotations. They are precious, so they have a file of their own, which is migrated and never rebuilt. */

import type { Note, NoteStore } from "../notes.ts";
import { followed, hasContent } from "../notes.ts";
import type { Database, Direct, OpenDatabase } from "./database.ts";

/** Append only: a released entry never changes. */
const MIGRATIONS = [
  `CREATE TABLE notes (
    path TEXT PRIMARY KEY, summary TEXT, summary_hash TEXT, importance REAL, excluded INTEGER NOT NULL, last_hash TEXT
  ) WITHOUT ROWID`,
  "ALTER TABLE notes ADD summary_at REAL",
];

const SELECT_NOTES = `SELECT path, summary, summary_hash AS summaryHash, importance, excluded AS isExcluded,
  last_hash AS lastHash, summary_at AS summaryAt FROM notes WHERE ?1 IS NULL OR path = ?1 ORDER BY path`;

function read(database: Database, only?: string): Map<string, Note> {
  return new Map(
    database
      .all<Record<string, unknown>>(SELECT_NOTES, only)
      .map(({ path, isExcluded, ...rest }) => [
        path as string,
        { ...Object.fromEntries(Object.entries(rest).filter(([, value]) => value !== null)), isExcluded: !!isExcluded },
      ]),
  );
}

function write(database: Database, path: string, note: Note): void {
  const { summary, summaryHash, summaryAt, importance, isExcluded = false, lastHash } = note;
  database.run("DELETE FROM notes WHERE path = ?", path);
  const values = [path, summary, summaryHash, importance, isExcluded, lastHash, summaryAt];
  if (hasContent(note)) database.run("INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?, ?)", ...values);
}

export function sqliteNotes(open: OpenDatabase): Direct<NoteStore> {
  const databaseIn = (folder: string): Database => open("notes.db", MIGRATIONS, folder);
  return {
    all(folder, known) {
      const database = databaseIn(folder);
      const version = `${database.version} ${database.get<{ own: number }>("SELECT total_changes() AS own")?.own}`;
      return version === known ? undefined : { version, notes: read(database) };
    },
    update: (folder, path, change) =>
      databaseIn(folder).save((database) => {
        write(database, path, { ...read(database, path).get(path), ...change });
        return read(database, path).get(path) ?? {};
      }),
    follow: (folder, moves) =>
      databaseIn(folder).save((database) => {
        for (const [path, note] of followed(read(database), moves)) write(database, path, note);
      }),
  };
}
