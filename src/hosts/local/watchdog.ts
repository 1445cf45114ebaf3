/** Sees to it that no command outlives Haft, however Haft ends. */
import { spawn } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Writable } from "node:stream";
import { randomId } from "../../base/hash.ts";
import { killTree } from "./process-tree.ts";

/** Each line replaces the list of leaders. When the input ends unannounced, the reaper runs. */
const SCRIPT = 'while read -r line; do last=$line; done; [ "$last" = done ] || exec "$@" $last';

export class Watchdog {
  readonly mark = `${randomId()}.`;
  /** For files that commands need. It goes when Haft does. */
  readonly folder = fs.realpathSync.native(fs.mkdtempSync(join(tmpdir(), "haft-")));
  readonly #leaders = new Set<number>();
  readonly #input?: Writable;

  constructor(env: NodeJS.ProcessEnv) {
    if (process.platform === "win32") return;
    const reaper = [process.execPath, join(__dirname, "reaper.js"), this.mark, this.folder];
    const child = spawn("/bin/sh", ["-c", SCRIPT, "haft-watchdog", ...reaper], {
      env,
      cwd: "/",
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    });
    child.on("error", () => {}).unref();
    this.#input = child.stdin.on("error", () => {});
  }

  /** Returns the function that ends the watch. */
  watch(leader: number): () => void {
    const tell = (): void => void this.#input?.write(`${[...this.#leaders].join(" ")}\n`);
    this.#leaders.add(leader);
    tell();
    return () => this.#leaders.delete(leader) && tell();
  }

  async close(): Promise<void> {
    await killTree({ mark: this.mark, leaders: [...this.#leaders] });
    fs.rmSync(this.folder, { recursive: true, force: true });
    this.#input?.end("done\n");
  }
}
