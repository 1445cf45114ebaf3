/** Unified diffs of the files that steps write or remove. */

import { attempt, ToolError } from "../../base/errors.ts";
import { counted } from "../../base/format.ts";
import { MIB } from "../../base/limits.ts";
import type { FileItem, Step } from "../../base/plan.ts";
import { hashIn, tailOf } from "../../base/plan.ts";
import type { Chunks } from "../../hosts/host.ts";
import { fileContent, newContent } from "../../journal/content.ts";
import { readImage } from "../../journal/images.ts";
import { collected } from "../../journal/items.ts";
import { writesFile } from "../../journal/layout.ts";
import type { Store } from "../../store/store.ts";
import { difference } from "../../text/diff.ts";
import { decodeFile, isBinary } from "../../text/encoding/codec.ts";
import { toLf } from "../../text/lines.ts";
import type { Workspace } from "../workspace.ts";
import { isShown } from "./step-summary.ts";

type ReadSide = (step: Step, side: "before" | "after") => Chunks | Promise<Chunks>;

interface FileDiff {
  step: Step;
  added?: number;
  removed?: number;
}

const MAX_DIFF_CHARACTERS = 4 * MIB;

/** Undefined for a side that is binary, large or not kept. */
export async function textsOf(
  workspace: Workspace,
  step: Step,
  read: ReadSide,
  encoding = step.content?.from === "bytes" ? step.content.encoding : undefined,
): Promise<[before?: string, after?: string]> {
  const textOf = async (side: "before" | "after"): Promise<string | undefined> => {
    const item = step[side] as FileItem | undefined;
    if (!item || (tailOf(step) && !item.tail)) return "";
    const { hash, size } = item.tail ?? item;
    const chunks = (): ReturnType<ReadSide> =>
      step.content?.from === "tail" ? [step.content.bytes] : read({ ...step, [side]: { ...item, hash } }, side);
    const bytes =
      hash && size <= workspace.settings.maxFileSize ? await attempt(async () => collected(await chunks())) : undefined;
    return !bytes || bytes instanceof ToolError || (!encoding && isBinary(bytes))
      ? undefined
      : decodeFile(bytes, encoding);
  };
  return [await textOf("before"), await textOf("after")];
}

export async function fileDiffs(
  workspace: Workspace,
  steps: readonly Step[],
  read: ReadSide,
  { most = MAX_DIFF_CHARACTERS, context }: { most?: number; context?: number },
): Promise<{ text: string; files: FileDiff[] }> {
  const [parts, files]: [string[], FileDiff[]] = [[], []];
  let length = 0;
  const shown = steps.filter((step) => (writesFile(step) || step.before?.kind === "file") && isShown(step, workspace));
  for (const step of shown) {
    if (length > most) {
      parts.push(`… no diff for ${counted(shown.length - parts.length, "more file")}`);
      break;
    }
    const [before, after] = await textsOf(workspace, step, read);
    const name = (item: unknown): string => (item ? workspace.show(step.path) : "/dev/null");
    const found = before === undefined || after === undefined ? undefined : difference(toLf(before), toLf(after));
    const hunks = found
      ? found.hunks(context).replace(/^@@.*/, (header) => (tailOf(step) ? "@@ at the end @@" : header)) ||
        "(no line differs)"
      : "(binary, large or not kept)";
    parts.push(`--- ${name(step.before)}\n+++ ${name(step.after)}\n${hunks}`);
    files.push({ step, added: found?.added, removed: found?.removed });
    length += (parts.at(-1) as string).length;
    await workspace.task.pause();
  }
  return { text: parts.join("\n"), files };
}

/** The diff of a plan that has not run yet. */
export async function plannedDiff(
  workspace: Workspace,
  store: Store,
  steps: readonly Step[],
  most?: number,
): Promise<string> {
  const { host, task } = workspace;
  const read: ReadSide = async (step, side) =>
    tailOf(step)
      ? readImage(store, hashIn(step[side]) as string)
      : side === "before"
        ? fileContent(host, step.path, hashIn(step.before) as string, task)
        : newContent(step, host, store, task);
  return (await fileDiffs(workspace, steps, read, { most })).text;
}

/** New content that was not kept may still be on disk. */
export function recordedSides({ host, task }: Workspace, store: Store): ReadSide {
  return async (step, side) => {
    const hash = hashIn(step[side]) as string;
    return (await store.images.has(hash)) ? readImage(store, hash) : fileContent(host, step.path, hash, task);
  };
}

/** The diff of a change in the journal. */
export async function recordedDiff(
  workspace: Workspace,
  store: Store,
  steps: readonly Step[],
  most?: number,
): Promise<string> {
  return (await fileDiffs(workspace, steps, recordedSides(workspace, store), { most })).text;
}
