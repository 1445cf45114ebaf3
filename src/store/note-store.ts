/** Agents' annotations. They are precious, so they have a file of their own, which is migrated and never rebuilt. */
import fs from "node:fs";
import { type Connect, Database, prepareFile } from "./database.ts";

/** Append only: a released entry never changes. */
const MIGRATIONS = [
  `CREATE TABLE notes (
    path TEXT PRIMARY KEY, summary TEXT, summary_hash TEXT, importance REAL, excluded INTEGER NOT NULL, last_hash TEXT
  ) WITHOUT ROWID`,
  "ALTER TABLE notes ADD summary_at REAL",
];

export interface Note {
  summary?: string;
  /** The content that the summary was written for. */
  summaryHash?: string;
  summaryAt?: number;
  importance?: number;
  isExcluded?: boolean;
  /** The content as last seen, by which a file that has moved is known again. */
  lastHash?: string;
}

export class NoteStore {
  readonly #connect: Connect;
  readonly #path: string;
  #database?: Database;
  #cached?: { version?: number; notes: Map<string, Note> };

  constructor(connect: Connect, path: string) {
    this.#connect = connect;
    this.#path = path;
  }

  /** The same map for as long as no process changes a note. */
  all(): ReadonlyMap<string, Note> {
    const database = this.#database ?? (fs.existsSync(this.#path) ? this.#open() : undefined);
    const version = database?.version;
    if (!this.#cached || this.#cached.version !== version) this.#cached = { version, notes: this.#read() };
    return this.#cached.notes;
  }

  /** `change` gets the notes as they are under the lock, and returns those to store. An empty note is removed. */
  update(change: (notes: ReadonlyMap<string, Note>) => [path: string, note: Note][]): void {
    const database = this.#database ?? this.#open();
    const write = (): void => {
      for (const [path, { summary, summaryHash, summaryAt, importance, isExcluded, lastHash }] of change(this.all())) {
        database.run("DELETE FROM notes WHERE path = ?", path);
        if (!summary && importance === undefined && !isExcluded) continue;
        const values = [summary, summaryHash, importance, Number(isExcluded ?? false), lastHash, summaryAt];
        database.run("INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?, ?)", path, ...values.map((value) => value ?? null));
      }
    };
    database.transaction(write, { durable: true });
    this.#cached = undefined;
    // A project is often copied with no thought for the log beside the file.
    database.checkpoint();
  }

  #open(): Database {
    prepareFile(this.#path);
    this.#database = new Database(this.#connect, this.#path, MIGRATIONS);
    return this.#database;
  }

  #read(): Map<string, Note> {
    const rows = this.#database?.all<Record<string, unknown>>(
      `SELECT path, summary, summary_hash AS summaryHash, importance, excluded AS isExcluded, last_hash AS lastHash,
         summary_at AS summaryAt
       FROM notes ORDER BY path`,
    );
    return new Map(
      rows?.map(({ path, isExcluded, ...rest }) => [
        path as string,
        { ...Object.fromEntries(Object.entries(rest).filter(([, value]) => value !== null)), isExcluded: !!isExcluded },
      ]),
    );
  }
}
