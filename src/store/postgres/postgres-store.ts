/** The store in PostgreSQL, for replicas on several machines. It connects on first use. */

import type { Store } from "../store.ts";
import { postgresConfirmations, postgresMemory } from "./callers.ts";
import { postgresHistory } from "./changes.ts";
import { Database } from "./database.ts";
import { postgresImages } from "./images.ts";
import { postgresLocks } from "./locks.ts";
import { postgresNotes, postgresSummaries } from "./notes.ts";
import { postgresQueue } from "./queue.ts";
import { postgresReplicas } from "./replicas.ts";
import { postgresSnapshots } from "./snapshots.ts";

export function postgresStore(url: string): Store {
  const [database, takenAs] = [new Database(url), new Map<string, string>()];
  const replicas = postgresReplicas(database, takenAs);
  return {
    location: database.location,
    ...postgresHistory(database, takenAs),
    images: postgresImages(database.query, database.location),
    snapshots: postgresSnapshots(database),
    locks: postgresLocks(database, takenAs),
    confirmations: postgresConfirmations(database),
    memory: postgresMemory(database),
    notes: postgresNotes(database),
    summaries: postgresSummaries(database),
    queue: postgresQueue(database),
    replicas,
    close() {
      replicas.stop();
      return database.close();
    },
  };
}
