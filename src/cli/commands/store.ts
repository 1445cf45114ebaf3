/** `haft store copy`. */

import { ConfigError } from "../../config/config-file.ts";
import { copyStore } from "../../store/postgres/copy.ts";
import { sqliteStore } from "../../store/sqlite/sqlite-store.ts";
import type { Started } from "../start-up.ts";
import { print } from "../terminal.ts";

export async function copyToStore({ config: { store, stateDir } }: Started): Promise<number> {
  if (!store) throw new ConfigError("Name the database to copy into, with HAFT_STORE or --store.");
  const from = sqliteStore(stateDir);
  const counts = await copyStore(from, stateDir, store).finally(from.close);
  print(`Copied from ${stateDir}, which stays as it is:`);
  for (const [what, count] of Object.entries(counts)) print(`  ${what}: ${count}`);
  return 0;
}
