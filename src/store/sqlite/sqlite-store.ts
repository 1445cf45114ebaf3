/** The store as SQLite files in the state folder. A call blocks its thread while it is on the disk, but never on a lock. */

import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { LIMITS } from "../../base/limits.ts";
import type { Store } from "../store.ts";
import { sqliteChanges } from "./changes.ts";
import { sqliteCommands } from "./commands.ts";
import { sqliteConfirmations } from "./confirmations.ts";
import type { Direct, OpenDatabase } from "./database.ts";
import { Database, Locked, storeFailure } from "./database.ts";
import { ImageFiles } from "./images.ts";
import { JOURNAL_FILE, JOURNAL_MIGRATIONS } from "./journal-format.ts";
import { sqliteLocks } from "./locks.ts";
import { sqliteMemory } from "./memory.ts";
import { sqliteNotes } from "./notes.ts";
import { Owners } from "./owners.ts";
import { Packs } from "./packs.ts";
import { sqliteQueue } from "./queue.ts";
import { SNAPSHOT_MIGRATIONS, SNAPSHOTS_FILE, sqliteSnapshots } from "./snapshots.ts";
import { sqliteSummaries } from "./summaries.ts";

const RETRY_MS = 2;

/** Makes each method asynchronous, and has it try again while another process holds its database. */
function retrying<Part>(methods: Direct<Part>, path: string): Part {
  const wrapped = Object.entries<(...args: unknown[]) => unknown>(methods).map(([name, method]) => [
    name,
    async (...args: unknown[]) => {
      for (const start = performance.now(); ; await delay(RETRY_MS + (performance.now() - start) / 50)) {
        try {
          return await method(...args);
        } catch (error) {
          if (!(error instanceof Locked) || performance.now() - start > LIMITS.lockedMs)
            throw storeFailure(error, path);
        }
      }
    },
  ]);
  return Object.fromEntries(wrapped) as Part;
}

export function sqliteStore(stateDir: string): Store {
  const databases = new Map<string, Database>();
  const open: OpenDatabase = (name, migrations, folder = stateDir) => {
    const path = join(folder, name);
    if (!databases.has(path)) databases.set(path, new Database(path, migrations));
    return databases.get(path) as Database;
  };
  const journal = open(JOURNAL_FILE, JOURNAL_MIGRATIONS);
  const owners = new Owners(join(stateDir, "owners"));
  const snapshots = open(SNAPSHOTS_FILE, SNAPSHOT_MIGRATIONS);
  const packs = new Packs(snapshots);
  const images = new ImageFiles(journal, join(stateDir, "images"), packs);
  const { changes, addFinished } = sqliteChanges(journal, images, owners);
  return {
    location: journal.path,
    changes: retrying(changes, journal.path),
    commands: retrying(sqliteCommands(journal, owners, addFinished), journal.path),
    snapshots: retrying(sqliteSnapshots(snapshots, packs), snapshots.path),
    images: retrying(images.store, stateDir),
    locks: retrying(sqliteLocks(journal, owners), journal.path),
    confirmations: retrying(sqliteConfirmations(journal), journal.path),
    memory: retrying(sqliteMemory(open), stateDir),
    notes: retrying(sqliteNotes(open), "notes.db"),
    summaries: retrying(sqliteSummaries(open), "summaries.db"),
    queue: retrying(sqliteQueue(open, owners), stateDir),
    async close() {
      for (const database of databases.values()) {
        database.checkpoint();
        database.close();
      }
      owners.close();
    },
  };
}
