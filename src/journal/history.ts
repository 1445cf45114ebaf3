/** The record of changes: who made each, its steps, and whether it has been undone. */
import type { PlatformPath } from "node:path";
import { isWithin } from "../base/lineage.ts";
import type { Item, Plan, Step } from "../base/plan.ts";
import { type Database, storeFailure } from "../store/database.ts";
import type { Project } from "./projects.ts";

export interface Author {
  principal: string;
  caller: string;
  /** The client program's own name for itself. */
  client: string;
  tool: string;
  roots: readonly string[];
  project: Project;
}

/**
 * `running` is rolled back after a crash; `purging` only has deleted files left to clear away. Of a
 * `pruned` one only the row is left, so that undo does not step over it unawares.
 */
export type ChangeState = "running" | "purging" | "done" | "pruned";

export interface Change extends Omit<Author, "project"> {
  /** Its folder. */
  project: string;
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
  /** Besides those, the changes of projects at or below that path, which may have touched only other machines. */
  withProjects?: boolean;
  /** Leaves out undos, and what is undone. */
  standing?: boolean;
}

type ChangeRow = Omit<Change, "roots" | "permanent"> & { roots: string; permanent: number };
type StepRow = { path: string; in_place: number } & Record<"source" | "before" | "after", string | null>;

const SELECT_CHANGES = "SELECT *, undone_by AS undoneBy FROM changes";
const PAGE = 50;
/** A change is large above a 32nd of the limit, and small up to a 1024th. */
const SIZE_CLASSES = [32, 1024];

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
  *find({ principal, caller, touching, withProjects, standing }: ChangeFilter): Generator<Change> {
    const sql = `${SELECT_CHANGES} WHERE id < ?1 AND state != 'running' AND (?2 IS NULL OR principal = ?2) AND (?3 IS NULL OR caller = ?3)
      AND (NOT ?4 OR (undoes IS NULL AND undone_by IS NULL))
      AND (?5 IS NULL OR (?7 AND (project = ?5 OR instr(project, ?6) = 1)) OR EXISTS (SELECT 1 FROM steps WHERE change = id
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
        withProjects ? 1 : 0,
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
  begin({ principal, caller, client, tool, roots, project }: Author, plan: Plan, size: number): number {
    return this.#database.run(
      `INSERT INTO changes (at, principal, caller, client, tool, roots, state, permanent, size, undoes, project, project_identity)
       VALUES (?, ?, ?, ?, ?, ?, 'running', ?, ?, ?, ?, ?)`,
      Date.now(),
      principal,
      caller,
      client,
      tool,
      JSON.stringify(roots),
      plan.permanent ? 1 : 0,
      size,
      plan.undoes ?? null,
      project.path,
      project.identity ?? null,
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

  /**
   * Each project has `maxSize` to itself. Its changes fall into three classes by size, and one must make room only for
   * newer ones of its own class, and for smaller classes. A project's newest change always stays.
   */
  forgetOld(madeBefore: number, maxSize: number): void {
    this.#database.run("DELETE FROM changes WHERE state IN ('done', 'pruned') AND at < ?", madeBefore);
    const pruned = this.#database.all<{ id: number }>(
      `UPDATE changes SET state = 'pruned' WHERE id IN (
         SELECT id FROM (
           SELECT id, max(id) OVER (PARTITION BY project) AS newest,
             sum(size) OVER (PARTITION BY project ORDER BY (size * ?2 > ?1) + (size * ?3 > ?1), id DESC) AS total
           FROM changes WHERE state = 'done')
         WHERE total > ?1 AND id < newest) RETURNING id`,
      maxSize,
      ...SIZE_CLASSES,
    );
    for (const table of ["steps", "image_uses"])
      for (const { id } of pruned) this.#database.run(`DELETE FROM ${table} WHERE change = ?`, id);
  }

  isProject(path: string): boolean {
    return this.#database.get("SELECT 1 FROM changes WHERE project = ? LIMIT 1", path) !== undefined;
  }

  /** Where else changes were made in this very folder. */
  otherPlacesOf({ path, identity }: Required<Project>): string[] {
    const sql = `SELECT project FROM changes WHERE project_identity = ?1 AND project < ?2
      UNION SELECT project FROM changes WHERE project_identity = ?1 AND project > ?2`;
    return this.#database.all<{ project: string }>(sql, identity, path).map(({ project }) => project);
  }

  /** Whether a change that stands has moved one of `sources` to `path` or a folder above it. */
  hasMoved(sources: readonly string[], path: string): boolean {
    const sql = `SELECT 1 FROM steps JOIN changes ON change = id WHERE undone_by IS NULL
      AND source IN (SELECT value FROM json_each(?)) AND instr(?, path) = 1 LIMIT 1`;
    return this.#database.get(sql, JSON.stringify(sources), path) !== undefined;
  }

  /** Rewrites the paths in the finished changes of a project whose folder was `old`. */
  relocate(old: string, { path, identity }: Required<Project>, paths: PlatformPath): void {
    const database = this.#database;
    const moved = (each: string): string => (isWithin(each, old, paths) ? path + each.slice(old.length) : each);
    const sql = `${SELECT_CHANGES} WHERE project_identity = ? AND project = ? AND state IN ('done', 'pruned')`;
    database.transaction(() => {
      for (const { id, roots } of database.all<ChangeRow>(sql, identity, old).map((row) => this.#change(row))) {
        // A project may have left the root that it was in.
        const kept = roots.map((root) =>
          isWithin(old, root, paths) && !isWithin(path, root, paths) ? path : moved(root),
        );
        database.run("UPDATE changes SET project = ?, roots = ? WHERE id = ?", path, JSON.stringify(kept), id);
        for (const [position, step] of this.steps(id).entries()) {
          const values = [moved(step.path), step.source ? moved(step.source) : null, id, position];
          database.run("UPDATE steps SET path = ?, source = ? WHERE change = ? AND position = ?", ...values);
        }
      }
    });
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
