import { homedir } from "node:os";
import { join } from "node:path";

export function defaultStateDir(): string {
  if (process.platform === "win32")
    return join(process.env.LOCALAPPDATA || join(homedir(), "AppData", "Local"), "haft");
  if (process.platform === "darwin") return join(homedir(), "Library", "Application Support", "haft");
  // Not XDG_STATE_HOME: most clients do not pass it on, and the server must agree with `haft undo` in a terminal.
  return join(homedir(), ".local", "state", "haft");
}
