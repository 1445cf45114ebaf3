/** Warns of syntax errors that a plan introduces, whatever tool made it. It never stops a change. */
import { attempt, ToolError } from "../base/errors.ts";
import { abridged, clipped, counted } from "../base/format.ts";
import { LIMITS, MIB } from "../base/limits.ts";
import { type FileItem, type Step, spliced } from "../base/plan.ts";
import { readFile } from "../hosts/reading.ts";
import { dataFormatOf, languageOf } from "../languages/languages.ts";
import { parse } from "../languages/parsing.ts";
import { decodeFile, isBinary } from "../text/codec.ts";
import { toLf } from "../text/lines.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** A change of thousands of files should not wait for all of them to be parsed. */
const CHECKED_BYTES = 8 * MIB;
const CHECKING_MS = 3000;
const SHOWN_WARNINGS = 5;

interface Versions {
  path: string;
  before: Buffer;
  after: Buffer;
}

async function versionsOf(
  { path, before, content }: Step,
  origin: string | undefined,
  workspace: Workspace,
): Promise<Versions> {
  const source = before ? path : origin;
  const old = source === undefined ? Buffer.alloc(0) : await readFile(workspace.context.host, source);
  return {
    path,
    before: old,
    after: content?.from === "bytes" ? content.bytes : spliced(old, content?.from === "splices" ? content.splices : []),
  };
}

async function warningFor({ path, before, after }: Versions, workspace: Workspace): Promise<string | undefined> {
  if (isBinary(after)) return undefined;
  const text = toLf(await decodeFile(after));
  const flaw = await parse("introducedFlaw", workspace.paths.basename(path), toLf(await decodeFile(before)), text);
  if (!flaw) return undefined;
  const line = clipped(text.split("\n", flaw.line).at(-1)?.trim() ?? "", 80);
  return `Warning: new syntax error at ${workspace.show(path)}:${flaw.line}${flaw.what ? ` (${flaw.what})` : ""}: ${line}`;
}

async function check(files: readonly Versions[], total: number, workspace: Workspace): Promise<string[]> {
  const deadline = performance.now() + CHECKING_MS;
  const warnings: string[] = [];
  let checked = 0;
  for (const file of files) {
    if (performance.now() > deadline || workspace.work.signal.aborted) break;
    const warning = await attempt(() => warningFor(file, workspace));
    if (warning instanceof ToolError) continue;
    checked++;
    if (warning) warnings.push(warning);
  }
  const unchecked =
    checked < total ? [`Syntax not checked in ${counted(total - checked, "file")}: too large or slow to parse.`] : [];
  return [...(warnings.length > 0 ? [abridged(warnings, SHOWN_WARNINGS, "\n")] : []), ...unchecked];
}

/** Resolves once it has read the old content. The notes follow, so that parsing can run beside the change's disk writes. */
export async function startSyntaxCheck(
  steps: readonly Step[],
  workspace: Workspace,
): Promise<{ notes: Promise<string[]> }> {
  const checkable = steps.filter(({ path, content }) => {
    const name = workspace.paths.basename(path);
    return (content?.from === "bytes" || content?.from === "splices") && (languageOf(name) ?? dataFormatOf(name));
  });
  const files: Versions[] = [];
  let room = CHECKED_BYTES;
  for (const step of checkable) {
    const size = Math.max((step.after as FileItem).size, (step.before as FileItem | undefined)?.size ?? 0);
    if (size > Math.min(room, LIMITS.parseBytes)) continue;
    room -= size;
    const versions = await attempt(() =>
      versionsOf(step, step.content?.from === "bytes" ? step.content.origin : undefined, workspace),
    );
    if (!(versions instanceof ToolError)) files.push(versions);
  }
  return { notes: check(files, checkable.length, workspace) };
}
