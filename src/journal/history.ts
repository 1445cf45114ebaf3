/** The record of changes: who made each, its steps, and whether it has been undone. */
import type { Item, Plan, Step } from "../base/plan.ts";
import { type Database, storeFailure } from "../store/database.ts";

export interface Author {
  principal: string;
  caller: string;
  /** The client program's own name for itself. */
  client: string;
  tool: string;
  roots: readonly string[];
}

/** `running` is rolled back after a crash; `purging` only has deleted files left to clear away. */
export type ChangeState = "running" | "purging" | "done";

export interface Change extends Author {
  id: number;
  at: number;
  state: ChangeState;
  permanent: boolean;
  undoes: number | null;
  undoneBy: number | null;
}

export interface RecordedStep extends Step {
  inPlace?: boolean;
}

export interface ChangeFilter {
  principal?: string;
  caller?: string;
  /** Changes that touch this path or anything below it; `separator` is its host's. */
  touching?: { path: string; separator: string };
  /** Leaves out undos, and what is undone. */
  standing?: boolean;
}

type ChangeRow = Omit<Change, "roots" | "permanent"> & { roots: string; permanent: number };
type StepRow = { path: string; in_place: number } & Record<"source" | "before" | "after", string | null>;

const SELECT_CHANGES = "SELECT *, undone_by AS undoneBy FROM changes";
const PAGE = 50;

export class History {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  get(id: number): Change | undefined {
    const row = this.#database.get<ChangeRow>(`${SELECT_CHANGES} WHERE id = ?`, id);
    return row && this.#change(row);
  }

  /** Finished changes, newest first. */
  *find({ principal, caller, touching, standing }: ChangeFilter): Generator<Change> {
    const sql = `${SELECT_CHANGES} WHERE id < ?1 AND state != 'running' AND (?2 IS NULL OR principal = ?2) AND (?3 IS NULL OR caller = ?3)
      AND (NOT ?4 OR (undoes IS NULL AND undone_by IS NULL))
      AND (?5 IS NULL OR EXISTS (SELECT 1 FROM steps WHERE change = id
        AND (path = ?5 OR source = ?5 OR instr(path, ?6) = 1 OR instr(source, ?6) = 1)))
      ORDER BY id DESC LIMIT ${PAGE}`;
    const below =
      touching && (touching.path.endsWith(touching.separator) ? touching.path : touching.path + touching.separator);
    for (let before: number | undefined = Number.MAX_SAFE_INTEGER; before !== undefined; ) {
      const rows: ChangeRow[] = this.#database.all(
        sql,
        before,
        principal ?? null,
        caller ?? null,
        standing ? 1 : 0,
        touching?.path ?? null,
        below ?? null,
      );
      yield* rows.map((row) => this.#change(row));
      before = rows[PAGE - 1]?.id;
    }
  }

  steps(id: number): RecordedStep[] {
    const item = (json: string | null): Item | undefined => (json === null ? undefined : this.#parse<Item>(json));
    return this.#database.all<StepRow>("SELECT * FROM steps WHERE change = ? ORDER BY position", id).map((row) => ({
      path: row.path,
      source: row.source ?? undefined,
      before: item(row.before),
      after: item(row.after),
      inPlace: row.in_place === 1,
    }));
  }

  /** `size` is what the change counts for against the journal's limit. */
  begin({ principal, caller, client, tool, roots }: Author, plan: Plan, size: number): number {
    return this.#database.run(
      `INSERT INTO changes (at, principal, caller, client, tool, roots, state, permanent, size, undoes)
       VALUES (?, ?, ?, ?, ?, ?, 'running', ?, ?, ?)`,
      Date.now(),
      principal,
      caller,
      client,
      tool,
      JSON.stringify(roots),
      plan.permanent ? 1 : 0,
      size,
      plan.undoes ?? null,
    ).lastInsertRowid;
  }

  addSteps(id: number, steps: readonly Step[]): void {
    const json = (item: Item | undefined): string | null => (item ? JSON.stringify(item) : null);
    steps.forEach(({ path, source, before, after }, position) => {
      const sql = "INSERT INTO steps (change, position, path, source, before, after) VALUES (?, ?, ?, ?, ?, ?)";
      this.#database.run(sql, id, position, path, source ?? null, json(before), json(after));
    });
  }

  setAfter(id: number, position: number, { after }: Step): void {
    this.#database.run(
      "UPDATE steps SET after = ? WHERE change = ? AND position = ?",
      JSON.stringify(after),
      id,
      position,
    );
  }

  markInPlace(id: number, position: number): void {
    this.#database.run("UPDATE steps SET in_place = 1 WHERE change = ? AND position = ?", id, position);
  }

  setState(id: number, state: ChangeState): void {
    this.#database.run("UPDATE changes SET state = ? WHERE id = ?", state, id);
  }

  /** Undoing an undo makes its change stand again, and so on down the chain. */
  markUndone(id: number, by: number): void {
    let undone = true;
    for (let change = this.get(id); change; change = change.undoes === null ? undefined : this.get(change.undoes)) {
      this.#database.run("UPDATE changes SET undone_by = ? WHERE id = ?", undone ? by : null, change.id);
      undone = !undone;
    }
  }

  forget(id: number): void {
    this.#database.run("DELETE FROM changes WHERE id = ?", id);
  }

  /** Forgets the oldest finished changes, but for size never the newest. */
  forgetOld(madeBefore: number, maxSize: number): void {
    this.#database.run(
      `DELETE FROM changes WHERE state = 'done' AND (at < ? OR id IN (
         SELECT id FROM (SELECT id, sum(size) OVER newer AS total, row_number() OVER newer AS rank
                         FROM changes WHERE state = 'done' WINDOW newer AS (ORDER BY id DESC))
         WHERE total > ? AND rank > 1))`,
      madeBefore,
      maxSize,
    );
  }

  #change(row: ChangeRow): Change {
    return { ...row, roots: this.#parse(row.roots), permanent: row.permanent === 1 };
  }

  #parse<T>(json: string): T {
    try {
      return JSON.parse(json) as T;
    } catch (error) {
      throw storeFailure(error, this.#database.path);
    }
  }
}
