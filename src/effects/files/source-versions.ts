/** The text that a plan's source and data files have before and after it. It must be read before the plan runs. */

import { attempt, ToolError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { type FileItem, hasToolMadeContent, isRemoval, type Step, spliced } from "../../base/plan.ts";
import type { ReadableHost } from "../../hosts/host.ts";
import { readFile } from "../../hosts/read-helpers.ts";
import { readImage } from "../../journal/images.ts";
import { collected } from "../../journal/items.ts";
import { codeLanguageOf, dataFormatOf } from "../../languages/languages.ts";
import type { Store } from "../../store/store.ts";
import { decodeFile, isBinary } from "../../text/encoding/codec.ts";
import { toLf } from "../../text/lines.ts";
import { isShown } from "../../workspace/history/step-summary.ts";
import type { Workspace } from "../../workspace/workspace.ts";

export interface Versions {
  step: Step;
  /** Undefined if it is too large, or cannot be read. A file that is not there is empty. */
  texts?: { before: string; after: string };
}

async function textsOf(
  { path, source, before, after, content }: Step,
  host: ReadableHost,
  store: Store,
): Promise<Versions["texts"]> {
  const origin = source ?? (before ? path : content?.from === "bytes" ? content.origin : undefined);
  const old = origin === undefined ? Buffer.alloc(0) : await readFile(host, origin);
  const now =
    content?.from === "bytes"
      ? content.bytes
      : content?.from === "splices"
        ? spliced(old, content.splices)
        : content?.from === "journal"
          ? await collected(readImage(store, (after as FileItem).hash as string))
          : Buffer.alloc(0);
  return isBinary(now)
    ? { before: "", after: "" }
    : { before: toLf(await decodeFile(old)), after: toLf(await decodeFile(now)) };
}

/** With `all`, also of the files that an undo restores, or that leave their place. */
export async function sourceVersions(
  steps: readonly Step[],
  workspace: Workspace,
  store: Store,
  all: boolean,
): Promise<Versions[]> {
  const files: Versions[] = [];
  let room = LIMITS.checkedBytes;
  for (const step of steps) {
    const name = workspace.paths.basename(step.source ?? step.path);
    const isOther =
      all &&
      (step.after ?? step.before)?.kind === "file" &&
      (isRemoval(step) || step.source || step.content?.from === "journal");
    if (!(hasToolMadeContent(step) ? (codeLanguageOf(name) ?? dataFormatOf(name)) : isOther && codeLanguageOf(name)))
      continue;
    if (!isShown(step, workspace)) continue;
    const size = Math.max(...[step.before, step.after].map((item) => (item?.kind === "file" ? item.size : 0)));
    const fits = size <= Math.min(room, LIMITS.parseBytes);
    const texts = fits ? await attempt(() => textsOf(step, workspace.host, store)) : undefined;
    room -= fits ? size : 0;
    files.push({ step, texts: texts instanceof ToolError ? undefined : texts });
  }
  return files;
}
