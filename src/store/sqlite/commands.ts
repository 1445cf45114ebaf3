/** Running commands, as rows of `journal.db`. */
import type { NewChange, RecordedStep } from "../changes.ts";
import type { CommandStore } from "../commands.ts";
import type { Database, Direct } from "./database.ts";
import type { Owners } from "./owners.ts";

export function sqliteCommands(
  database: Database,
  owners: Owners,
  addFinished: (change: NewChange, steps: RecordedStep[]) => number,
): Direct<CommandStore> {
  return {
    begin: (start) =>
      void database.run(
        "INSERT INTO commands VALUES (?, ?, ?, ?)",
        start.id,
        owners.claim(),
        start.at,
        JSON.stringify(start),
      ),

    beat: () => void database.run("UPDATE commands SET beat = ? WHERE owner = ?", Date.now(), owners.self),

    running: () =>
      database
        .all<{ owner: string; beat: number; start: string }>("SELECT * FROM commands ORDER BY rowid")
        .map(({ owner, beat, start }) => ({ ...JSON.parse(start), beat, isOrphan: !owners.isAlive(owner) })),

    end(id, change) {
      const write = (): number | undefined => {
        const wasRunning = database.run("DELETE FROM commands WHERE id = ?", id).changes > 0;
        return wasRunning && change ? addFinished(change, change.steps) : undefined;
      };
      return database.transaction(write, { durable: change !== undefined });
    },
  };
}
