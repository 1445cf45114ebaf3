import type { Files, ReadableFiles, Searcher } from "./host.ts";
import type { Shell } from "./shell.ts";

export interface RemoteHost {
  files: Files;
  shell: Shell;
  /** Connects if need be. */
  facts(): Promise<{ home: string; mayIgnoreCase: boolean; environment: string[] }>;
  /** A view that may remember what it has seen. */
  forCall(): { files: ReadableFiles & { listAhead(folders: readonly string[]): void }; searcher: Searcher };
  close(): Promise<void>;
}
