import type { TaskContext } from "../base/task-context.ts";
import type { Files, ReadableFiles, Repository, Searcher, TreeFile } from "./host.ts";
import type { Shell } from "./shell.ts";

export interface RemoteHost {
  files: Files & {
    filesBelow(folder: string, skipped: readonly string[]): Promise<TreeFile[]>;
    needsSudo(path: string): boolean;
  };
  shell: Shell;
  repository(folder: string, task: TaskContext): Promise<Repository>;
  /** Connects if need be. */
  facts(): Promise<{ home: string; mayIgnoreCase: boolean; environment: string[] }>;
  /** A view that may remember what it has seen. */
  forCall(): {
    files: ReadableFiles & { listAhead(folders: readonly string[]): void; openAhead(path: string): void };
    searcher: Searcher;
  };
  close(): Promise<void>;
}
