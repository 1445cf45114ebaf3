/** Subscriptions to files. The folder is what is watched, because most programs save by replacing the file. */

import { ToolError } from "../base/errors.ts";
import type { LocalHost } from "../hosts/host.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** One save makes several events. */
const SETTLE_MS = 40;

export class Watches {
  readonly #host: LocalHost;
  readonly #most: number;
  #count = 0;

  constructor(host: LocalHost, most: number) {
    this.#host = host;
    this.#most = most;
  }

  /** Returns what ends it. A folder tells of the entries in it that the caller may read. */
  async add(workspace: Workspace, typed: string, onChange: () => void): Promise<() => void> {
    const { host, guard } = workspace;
    if (workspace.isOnHost(typed))
      throw new ToolError("UNAVAILABLE", "Only this machine's files can be watched.", "Read it again when needed.");
    const { path, stat } = await workspace.existing(typed);
    if (this.#count >= this.#most)
      throw new ToolError(
        "TOO_LARGE",
        `${this.#most} files are watched already.`,
        "Unsubscribe, or the user can raise FS_MAX_WATCHERS.",
      );
    const folder = stat.kind === "folder" ? path : host.paths.dirname(path);
    let timer: NodeJS.Timeout | undefined;
    const watcher = this.#host.watch(folder, (changed = path) => {
      const isInside = host.paths.dirname(changed) === path && !guard.refusal(changed, "read");
      if (changed !== path && changed !== folder && !isInside) return;
      timer ??= setTimeout(() => {
        timer = undefined;
        // The folder may be a new one under the old name.
        watcher.add(folder);
        onChange();
      }, SETTLE_MS);
    });
    if (!watcher.add(folder)) {
      watcher.close();
      throw new ToolError("UNAVAILABLE", "The system refuses to watch more folders.", "Read it again when needed.");
    }
    this.#count++;
    return () => {
      this.#count--;
      clearTimeout(timer);
      watcher.close();
    };
  }
}
