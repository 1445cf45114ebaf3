import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { storePackageFolder } from "./windows-store.ts";

export function defaultStateDir(): string {
  if (process.platform === "darwin") return join(homedir(), "Library", "Application Support", "haft");
  // Not XDG_STATE_HOME: most clients do not pass it on, and the server must agree with `haft undo` in a terminal.
  const usual = join(homedir(), ".local", "state", "haft");
  if (process.platform !== "win32") return usual;
  // Nor AppData, of which an app from the Store sees a copy of its own. But a history that lies there stays in use.
  const others = [process.env.LOCALAPPDATA, storePackageFolder("Claude", "Local")];
  return [usual, ...others.flatMap((folder) => (folder ? join(folder, "haft") : []))].find(existsSync) ?? usual;
}
