/** What the dashboard is given to look at. */

import type { PendingQuestion, UserAnswer } from "../call/call.ts";
import type { IndexClient } from "../index/worker/client.ts";
import type { Store } from "../store/store.ts";
import type { Reply, Tool } from "../tools/tool.ts";
import type { Task, TaskRange } from "../workspace/history/task.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Answers } from "./answers.ts";
import type { Authors } from "./authors.ts";

export interface Undoing {
  tool: Tool;
  args: object;
  roots: readonly string[];
  /** Whether to show the plan and ask, whatever it holds. */
  asks?: boolean;
  answer?: UserAnswer;
}

export interface Sources {
  /** The folders that have an index, or may get one; the last opened first. */
  indexed(): string[];
  /** Under the rules that the project was indexed with. */
  inProject<T>(folder: string, use: (workspace: Workspace, index: IndexClient) => Promise<T>): Promise<T>;
  store: Store;
  authors: Authors;
  answers: Answers;
  workspaceFor(roots: readonly string[]): Workspace;
  taskIn(workspace: Workspace, range: TaskRange): Promise<Task>;
  /** Hides the secrets of Haft's own config. */
  masked(text: string): string;
  undo(undoing: Undoing): Promise<Reply | PendingQuestion>;
}
