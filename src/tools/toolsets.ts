import { annotate } from "./annotate.ts";
import { changes } from "./changes.ts";
import { create } from "./create.ts";
import { remove } from "./delete.ts";
import { dependencies } from "./dependencies.ts";
import { diff } from "./diff.ts";
import { edit } from "./edit.ts";
import { exec } from "./exec.ts";
import { findFiles } from "./find-files.ts";
import { findSymbol } from "./find-symbol.ts";
import { list } from "./list.ts";
import { listRoots } from "./list-roots.ts";
import { move } from "./move.ts";
import { opsChange, opsFind, opsInspect } from "./ops.ts";
import { outline } from "./outline.ts";
import { overview } from "./overview.ts";
import { patch } from "./patch.ts";
import { processKill } from "./process-kill.ts";
import { processStatus } from "./process-status.ts";
import { read } from "./read.ts";
import { replaceText } from "./replace-text.ts";
import { scratch } from "./scratch.ts";
import { searchText } from "./search-text.ts";
import { stat } from "./stat.ts";
import { systemInfo } from "./system-info.ts";
import type { Tool } from "./tool.ts";
import { undo } from "./undo.ts";

export const TOOLSETS = {
  files: [
    listRoots,
    list,
    findFiles,
    searchText,
    read,
    stat,
    diff,
    create,
    edit,
    patch,
    replaceText,
    move,
    remove,
    undo,
  ],
  code: [overview, outline, findSymbol, dependencies, changes, annotate],
  shell: [exec, processStatus, processKill, systemInfo, scratch],
  scratch: [scratch],
  ops: [opsFind, opsInspect, opsChange, systemInfo],
  /** For hosts that take commands where this machine takes none. */
  hostShell: [exec, processStatus, processKill, systemInfo],
} satisfies Record<string, Tool[]>;

export type ToolsetName = keyof typeof TOOLSETS;
