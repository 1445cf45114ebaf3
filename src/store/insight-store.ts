/** What an LLM has written, by the content that it is about. It has been paid for, so it is migrated and never rebuilt. */
import fs from "node:fs";
import { type Connect, Database, prepareFile } from "./database.ts";

/** Append only: a released entry never changes. */
const MIGRATIONS = [
  `CREATE TABLE insights (
    id INTEGER PRIMARY KEY AUTOINCREMENT, hash TEXT NOT NULL, kind TEXT NOT NULL, base TEXT, at REAL NOT NULL,
    model TEXT NOT NULL, value TEXT NOT NULL, UNIQUE (hash, kind)
  );
  CREATE TABLE holders (id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT NOT NULL UNIQUE, hash TEXT NOT NULL)`,
];
/** For content that no file was last seen with, such as another branch's. */
const UNHELD_MS = 90 * 24 * 3_600_000;

export interface Values {
  summary: string;
  concepts: { purpose: string; concepts: string[] };
  impact: { risk: "low" | "medium" | "high"; summary: string; breaking: string[] };
}
export type Kind = keyof Values;

export interface Insight<Of extends Kind = Kind> {
  value: Values[Of];
  at: number;
  /** For an impact: the content before the change. */
  base: string | null;
}
export type Insights = { [Of in Kind]?: Insight<Of> };

export class InsightStore {
  readonly byHash = new Map<string, Insights>();
  /** By path: the last content there that has a summary. */
  readonly holders = new Map<string, string>();
  /** Goes up whenever those change. */
  version = 0;
  readonly #connect: Connect;
  readonly #path: string;
  readonly #seen = { insights: 0, holders: 0 };
  #database?: Database;

  constructor(connect: Connect, path: string) {
    this.#connect = connect;
    this.#path = path;
  }

  /** Takes in what any process has added. */
  load(): void {
    if (!this.#database && !fs.existsSync(this.#path)) return;
    const news = <Row>(table: "insights" | "holders"): Row[] => {
      const rows = this.#open().all<Row & { id: number }>(
        `SELECT * FROM ${table} WHERE id > ? ORDER BY id`,
        this.#seen[table],
      );
      this.#seen[table] = rows.at(-1)?.id ?? this.#seen[table];
      this.version += rows.length;
      return rows;
    };
    for (const { hash, kind, value, at, base } of news<Insight<"summary"> & { hash: string; kind: Kind }>("insights"))
      this.byHash.set(hash, { ...this.byHash.get(hash), [kind]: { value: JSON.parse(value), at, base } });
    for (const { path, hash } of news<{ path: string; hash: string }>("holders")) this.holders.set(path, hash);
  }

  add(hash: string, kind: Kind, { value, at, base }: Insight, model: string): void {
    const sql = "INSERT OR REPLACE INTO insights (hash, kind, base, at, model, value) VALUES (?, ?, ?, ?, ?, ?)";
    this.#write((database) => database.run(sql, hash, kind, base, at, model, JSON.stringify(value)));
  }

  /** They still show, as stale: a time before 0 is older than any change. Each row is new, so that other processes see it. */
  outdate(hashes: readonly string[]): void {
    const sql = `INSERT OR REPLACE INTO insights (hash, kind, base, at, model, value)
      SELECT hash, kind, base, -1, model, value FROM insights WHERE hash = ? AND kind != 'impact'`;
    this.#write((database) => {
      for (const hash of hashes) database.run(sql, hash);
    });
  }

  hold(pairs: readonly [path: string, hash: string][]): void {
    this.#write((database) => {
      for (const pair of pairs) database.run("INSERT OR REPLACE INTO holders (path, hash) VALUES (?, ?)", ...pair);
    });
  }

  /** Throws if nothing could be added, so that no request is wasted. */
  prune(): void {
    const sql = "DELETE FROM insights WHERE at < ? AND hash NOT IN (SELECT hash FROM holders)";
    this.#write((database) => database.run(sql, Date.now() - UNHELD_MS));
  }

  #write(action: (database: Database) => unknown): void {
    const database = this.#open();
    database.transaction(() => action(database), { durable: true });
    // A project is often copied with no thought for the log beside the file.
    database.checkpoint();
    this.load();
  }

  #open(): Database {
    if (!this.#database) prepareFile(this.#path);
    this.#database ??= new Database(this.#connect, this.#path, MIGRATIONS);
    return this.#database;
  }
}
