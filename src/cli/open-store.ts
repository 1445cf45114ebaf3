import { networkMountBehind } from "../hosts/local/network/mount-table.ts";
import { sqliteStore } from "../store/sqlite/sqlite-store.ts";
import type { Store } from "../store/store.ts";

export async function openStore({ store, stateDir }: { store?: string; stateDir: string }): Promise<Store> {
  if (store) return (await import("../store/postgres/postgres-store.ts")).postgresStore(store);
  return networkMountBehind(stateDir)
    ? (await import("../store/sqlite/isolated-store.ts")).isolatedStore(stateDir)
    : sqliteStore(stateDir);
}
