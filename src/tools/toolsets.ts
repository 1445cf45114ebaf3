import { annotate } from "./code/annotate.ts";
import { changes } from "./code/changes.ts";
import { dependencies } from "./code/dependencies.ts";
import { diagnostics } from "./code/diagnostics.ts";
import { findSymbol } from "./code/find-symbol.ts";
import { outline } from "./code/outline.ts";
import { overview } from "./code/overview.ts";
import { rename } from "./code/rename.ts";
import { create } from "./edit/create.ts";
import { remove } from "./edit/delete.ts";
import { edit } from "./edit/edit.ts";
import { move } from "./edit/move.ts";
import { patch } from "./edit/patch.ts";
import { replaceText } from "./edit/replace-text.ts";
import { checkpoint } from "./history/checkpoint.ts";
import { undo } from "./history/undo.ts";
import { opsChange, opsFind, opsInspect } from "./ops/ops.ts";
import { diff } from "./read/diff.ts";
import { listRoots } from "./read/list-roots.ts";
import { read } from "./read/read.ts";
import { stat } from "./read/stat.ts";
import { findFiles } from "./search/find-files.ts";
import { list } from "./search/list.ts";
import { searchText } from "./search/search-text.ts";
import { exec } from "./shell/exec.ts";
import { processKill } from "./shell/process-kill.ts";
import { processStatus } from "./shell/process-status.ts";
import { scratch } from "./shell/scratch.ts";
import { systemInfo } from "./shell/system-info.ts";
import type { Tool } from "./tool.ts";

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
    checkpoint,
  ],
  code: [overview, outline, findSymbol, dependencies, changes, rename, diagnostics, annotate],
  shell: [exec, processStatus, processKill, systemInfo, scratch],
  scratch: [scratch],
  ops: [opsFind, opsInspect, opsChange, systemInfo],
  /** For hosts that take commands where this machine takes none. */
  hostShell: [exec, processStatus, processKill, systemInfo],
} satisfies Record<string, Tool[]>;

export type ToolsetName = keyof typeof TOOLSETS;
