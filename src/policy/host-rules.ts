/** What the operator allows on one SSH host. */
import type { CommandRules } from "./command-rules.ts";

export type ConfirmMode = "risky" | "changes" | "never";

export interface HostRules {
  alias: string;
  description?: string;
  directories: Record<string, { path: string; description?: string }>;
  /** As the host spells them. None means all that the login reaches. */
  roots: string[];
  /** If present, only these folders' content can be deleted. */
  deleteRoots?: string[];
  readOnly: boolean;
  confirm?: ConfirmMode;
  /** Whether it takes free commands. */
  shell: boolean;
  commands: CommandRules;
  /** Whether operations that may need root run under `sudo -n`. */
  sudo?: boolean;
  /** Globs of the files that the file tools reach through `sudo -n`. */
  sudoFiles?: string[];
  /** For a command that is not in the background. */
  timeoutMs?: number;
}

/** A host's folders as Haft spells them: with links resolved once it has been reached, and until then as configured. */
export interface HostAccess {
  rules: HostRules;
  home?: string;
  mayIgnoreCase?: boolean;
  roots: string[];
  deleteRoots?: string[];
}
