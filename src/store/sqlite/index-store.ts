/** One folder's parsed files. It is disposable: another format gets another file, and a damaged one is thrown away. */

import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { inflateSync } from "node:zlib";
import { messageOf } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { Damaged } from "../store.ts";
import { Database, prepareFile } from "./database.ts";
import { VERSION_TABLES, Versions } from "./versions.ts";

const FORMAT = `
  CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT NOT NULL UNIQUE, stamp TEXT NOT NULL, hash TEXT NOT NULL,
    problem TEXT, since REAL NOT NULL, surface TEXT, shape TEXT, details BLOB
  );
  CREATE VIRTUAL TABLE terms USING fts5(
    term, content='', contentless_delete=1, detail=none, tokenize="ascii tokenchars '_.$'"
  );
  CREATE VIRTUAL TABLE words USING fts5(path, names, comments, content='', contentless_delete=1, tokenize=porter);
  CREATE TRIGGER forget AFTER DELETE ON files BEGIN
    DELETE FROM terms WHERE rowid = old.id;
    DELETE FROM words WHERE rowid = old.id;
  END;
  ${VERSION_TABLES}`;
const UNUSED_MS = 30 * 24 * 3_600_000;

/** Other content gets another id, so an id always means the same facts, in every process. */
export interface FileRow {
  id: number;
  /** What the disk said of the file when it was hashed. */
  stamp: string;
  hash: string;
  problem: string | null;
  /** When it got this content. */
  since: number;
}

export interface NewFile extends Omit<FileRow, "id" | "since"> {
  /** When its content, and when its entry on the disk, last changed. */
  modified: number;
  changed: number;
  facts?: { surface: string; shape: string; details: Uint8Array; terms: string; names: string; comments: string };
}

function phrase(text: string): string {
  return `"${text.replaceAll('"', '""').replaceAll("\0", " ")}"`;
}

function removeQuietly(path: string): void {
  try {
    fs.rmSync(path, { force: true });
  } catch {
    // Windows keeps a file that another process has open; a later start removes it.
  }
}

export function discardIndex(path: string): void {
  for (const ending of ["", "-wal", "-shm"]) removeQuietly(path + ending);
}

/** Names are `KEY-VERSION.db`. Other versions of this one go, and any that has long been unused. */
function pruneBeside(path: string): void {
  const own = basename(path);
  fs.utimesSync(path, new Date(), new Date());
  for (const name of fs.readdirSync(dirname(path)).filter((each) => /^index-\w+-\w+\.db$/.test(each) && each !== own)) {
    const other = join(dirname(path), name);
    const age = Date.now() - (fs.statSync(other, { throwIfNoEntry: false })?.mtimeMs ?? 0);
    if (name.split("-")[1] === own.split("-")[1] || age > UNUSED_MS) discardIndex(other);
  }
}

export class IndexStore {
  readonly versions: Versions;
  readonly #database: Database;
  #seenVersion?: number;
  #seenId = 0;
  #rankedSummaries?: ReadonlyMap<string, string>;

  /** With no path it lives in memory. */
  constructor(path?: string) {
    if (path) prepareFile(path, () => pruneBeside(path));
    this.#database = new Database(path ?? ":memory:", [FORMAT], LIMITS.lockedMs);
    this.versions = new Versions(this.#database);
    this.#database.run("CREATE VIRTUAL TABLE temp.summaries USING fts5(path UNINDEXED, summary, tokenize=porter)");
  }

  /** The paths that other processes may have written since the last call; at first, all. */
  news(): string[] {
    const { version } = this.#database;
    if (version === this.#seenVersion) return [];
    this.#seenVersion = version;
    const rows = this.#database.all<{ id: number; path: string }>(
      "SELECT id, path FROM files WHERE id > ? ORDER BY id",
      this.#seenId,
    );
    this.#seenId = rows.at(-1)?.id ?? this.#seenId;
    return rows.map(({ path }) => path);
  }

  row(path: string): FileRow | undefined {
    return this.#database.get("SELECT id, stamp, hash, problem, since FROM files WHERE path = ?", path);
  }

  /** One part of a file's facts. Undefined if it was not parsed, or another process has replaced it. */
  facts<Facts>(id: number, part: "surface" | "shape" | "details"): Facts | undefined {
    const stored = this.#database.get<{ part?: Uint8Array | string }>(
      `SELECT ${part} AS part FROM files WHERE id = ?`,
      id,
    )?.part;
    try {
      return stored ? JSON.parse(typeof stored === "string" ? stored : inflateSync(stored).toString()) : undefined;
    } catch (error) {
      throw new Damaged(this.#database.path, messageOf(error));
    }
  }

  /** Stores files, or removes those that map to nothing, under one lock. */
  write(files: ReadonlyMap<string, NewFile | undefined>): void {
    const database = this.#database;
    const writeAll = (): void => {
      const added = [...files].map(([path, file]) => ({ path, facts: file?.facts, id: this.#replace(path, file) }));
      // These come last, because any other statement makes FTS5 write out what it has gathered.
      for (const { path, facts, id } of added) {
        if (id === undefined || !facts) continue;
        database.run("INSERT INTO terms (rowid, term) VALUES (?, ?)", id, facts.terms);
        database.run(
          "INSERT INTO words (rowid, path, names, comments) VALUES (?, ?, ?, ?)",
          id,
          path,
          facts.names,
          facts.comments,
        );
      }
    };
    if (files.size > 0) database.transaction(writeAll);
  }

  withTerm(term: string, isPrefix = false): number[] {
    return this.#database
      .all<{ rowid: number }>("SELECT rowid FROM terms WHERE terms MATCH ?", phrase(term) + (isPrefix ? "*" : ""))
      .map(({ rowid }) => rowid);
  }

  /** How well each file, and each of the given summaries, fits the words. Higher is better. */
  rank(
    words: readonly string[],
    summaries: ReadonlyMap<string, string>,
  ): { files: { id: number; fit: number }[]; summaries: { path: string; fit: number }[] } {
    const database = this.#database;
    const query = words.map((word) => phrase(word) + (word.length > 3 ? "*" : "")).join(" OR ");
    if (summaries !== this.#rankedSummaries) {
      database.run("DELETE FROM summaries");
      database.run(
        "INSERT INTO summaries SELECT value ->> 0, value ->> 1 FROM json_each(?)",
        JSON.stringify([...summaries]),
      );
      this.#rankedSummaries = summaries;
    }
    return {
      files: database.all("SELECT rowid AS id, -bm25(words, 6, 3, 1) AS fit FROM words WHERE words MATCH ?", query),
      summaries: words.flatMap((word) =>
        database.all<{ path: string; fit: number }>(
          "SELECT path, 1 AS fit FROM summaries WHERE summaries MATCH ?",
          phrase(word),
        ),
      ),
    };
  }

  close(): void {
    this.#database.checkpoint();
    this.#database.close();
  }

  /** Returns the id of a new row. One with the same content is kept. */
  #replace(path: string, file: NewFile | undefined): number | undefined {
    const database = this.#database;
    const row = this.row(path);
    if (row && row.hash === file?.hash)
      return void database.run("UPDATE files SET stamp = ? WHERE id = ?", file.stamp, row.id);
    if (!row && !file) return undefined;
    const isNews = row !== undefined || this.versions.isKept;
    const since = Math.min(Date.now(), (isNews ? file?.changed : file?.modified) ?? Infinity);
    if (isNews) this.versions.retire(path, since);
    if (row) database.run("DELETE FROM files WHERE id = ?", row.id);
    if (!file || !(file.facts || file.problem)) return undefined;
    const { stamp, hash, problem, facts } = file;
    return database.run(
      "INSERT INTO files (path, stamp, hash, problem, since, surface, shape, details) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
      ...[path, stamp, hash, problem, since, facts?.surface ?? null, facts?.shape ?? null, facts?.details ?? null],
    ).lastInsertRowid;
  }
}
