/** What the dashboard is given to look at. */
import type { Change } from "../journal/history.ts";
import type { Journal } from "../journal/journal.ts";
import type { UserAnswer } from "../pipeline/consent.ts";
import type { Question } from "../pipeline/reply.ts";
import type { JobQueue } from "../store/job-queue.ts";
import type { Reply } from "../tools/tool.ts";
import type { Workspace } from "../workspace/workspace.ts";

export interface Sources {
  /** The indexed folders, the last opened first. */
  projects(): string[];
  /** Under the rules that the project was indexed with. */
  inProject<T>(folder: string, use: (workspace: Workspace) => Promise<T>): Promise<T>;
  /** Each is undefined until a process has needed it. */
  journal(): Promise<Journal | undefined>;
  queue(): Promise<JobQueue | undefined>;
  workspaceFor(change: Change): Workspace;
  undo(change: Change, force: boolean | undefined, answer: UserAnswer | undefined): Promise<Reply | Question>;
}
