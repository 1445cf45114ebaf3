/** What the dashboard is given to look at. */

import type { PendingQuestion, UserAnswer } from "../call/call.ts";
import type { IndexClient } from "../index/worker/client.ts";
import type { Change } from "../store/changes.ts";
import type { Store } from "../store/store.ts";
import type { Reply } from "../tools/tool.ts";
import type { Workspace } from "../workspace/workspace.ts";

export interface Sources {
  /** The indexed folders, the last opened first. */
  projects(): string[];
  /** Under the rules that the project was indexed with. */
  inProject<T>(folder: string, use: (workspace: Workspace, index: IndexClient) => Promise<T>): Promise<T>;
  store: Store;
  workspaceFor(change: Pick<Change, "roots">): Workspace;
  undo(change: Change, force: boolean | undefined, answer: UserAnswer | undefined): Promise<Reply | PendingQuestion>;
}
