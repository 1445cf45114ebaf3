import { isUtf8 } from "node:buffer";
import * as z from "zod";
import { attempt, ToolError } from "../../base/errors.ts";
import { counted } from "../../base/format.ts";
import { hashOfChunks } from "../../base/hash.ts";
import { inParallel } from "../../base/task-context.ts";
import type { ByteSource } from "../../hosts/host.ts";
import { chunksOf, sourceOf } from "../../hosts/read-helpers.ts";
import { difference } from "../../text/diff.ts";
import { codecFor, isBinary, SNIFF_BYTES } from "../../text/encoding/codec.ts";
import { toLf } from "../../text/lines.ts";
import type { Found, Walker } from "../../walk/walker.ts";
import { changedText } from "../../workspace/history/since.ts";
import { LineReader } from "../../workspace/line-reader.ts";
import type { Existing } from "../../workspace/place.ts";
import { requireFile } from "../../workspace/place.ts";
import type { WorkspaceReader } from "../../workspace/workspace.ts";
import { checkedRange, invalid, lineRange, optionalText, pastTheEnd } from "../arguments.ts";
import { type Answer, changeOutput, readingTool } from "../tool.ts";

/** On a distant host, the time goes into waiting. */
const FILES_AT_ONCE = 16;

const output = z.object({
  summary: z.string(),
  diff: optionalText,
  files: z.array(z.object({ path: z.string(), state: z.enum(["differs", "only in a", "only in b"]) })).optional(),
  changed: z
    .array(
      changeOutput.shape.files.element.extend({
        added: z.int().optional(),
        removed: z.int().optional(),
        by: z.enum(["others", "both"]).optional(),
      }),
    )
    .optional(),
});
type Data = z.output<typeof output>;

interface Side {
  name: string;
  place?: Existing;
  text?: string;
  range?: z.output<typeof lineRange>;
}

interface Excerpt {
  bytes: Buffer;
  text: string;
  encoding: string;
}

async function sideOf(
  workspace: WorkspaceReader,
  name: string,
  path?: string,
  text?: string,
  range?: Side["range"],
): Promise<Side> {
  if (path ? text : text === undefined)
    throw invalid(
      `Exactly one of ${name} and ${name}Text is needed.`,
      `Pass a path as ${name}, or text as ${name}Text.`,
    );
  const place = path ? await workspace.existing(path) : undefined;
  return { name: place?.shown ?? name, place, text, range };
}

function withSource<T>(
  workspace: WorkspaceReader,
  { place, text = "" }: Side,
  use: (source: ByteSource) => Promise<T>,
): Promise<T> {
  return place ? workspace.open(requireFile(place), use) : use(sourceOf(Buffer.from(text)));
}

/** Why there is no text to compare, if there is none. */
function excerptOf(
  workspace: WorkspaceReader,
  side: Side,
): Promise<Excerpt | "binary" | "too large for a diff without ranges"> {
  return withSource(workspace, side, async (source) => {
    const head = await source.read(0, SNIFF_BYTES);
    if (isBinary(head)) return "binary";
    const codec = await codecFor(head);
    const reader = new LineReader(source, codec, workspace.task);
    const { startLine, endLine } = checkedRange(side.range ?? {});
    const start = await reader.seek(reader.start, startLine);
    if (start.line < startLine) throw pastTheEnd(side.name, startLine, await reader.count());
    const end = endLine === Infinity ? undefined : await reader.seek(start, endLine + 1);
    const length = (end && end.line > endLine ? end.offset : source.size) - start.offset;
    if (length > workspace.settings.maxFileSize) return "too large for a diff without ranges";
    const bytes = await source.read(start.offset, length);
    return { bytes, text: codec.decode(bytes), encoding: codec.name + (codec.bom.length > 0 ? " with BOM" : "") };
  });
}

function digest(workspace: WorkspaceReader, side: Side): Promise<string> {
  return withSource(workspace, side, (source) => hashOfChunks(chunksOf(source, workspace.task)));
}

async function compareTexts(workspace: WorkspaceReader, a: Side, b: Side, context: number): Promise<Answer<Data>> {
  const [left, right] = [await excerptOf(workspace, a), await excerptOf(workspace, b)];
  if (typeof left === "string" || typeof right === "string") {
    const same = (await digest(workspace, a)) === (await digest(workspace, b));
    return { data: { summary: same ? "Identical." : `They differ (${typeof left === "string" ? left : right}).` } };
  }
  const { added, removed, hunks } = difference(toLf(left.text), toLf(right.text));
  const sameLines = added + removed === 0;
  const notes: string[] = [];
  if (left.encoding !== right.encoding) notes.push(`Encodings differ: ${left.encoding} and ${right.encoding}.`);
  if (sameLines ? left.text !== right.text : left.text.includes("\r\n") !== right.text.includes("\r\n"))
    notes.push("Line ends differ (CRLF and LF).");
  if (
    [left, right].some(({ bytes, encoding }) => encoding.startsWith("utf-8") && !isUtf8(bytes)) &&
    !left.bytes.equals(right.bytes)
  ) {
    notes.push("Not valid UTF-8: differences between bad bytes do not show.");
  }
  if (sameLines) return { data: { summary: notes.length > 0 ? "No line differs." : "Identical." }, notes };
  for (const { place } of [a, b]) if (place) await workspace.open(place, (file) => workspace.showedLines(file, []));
  const body = hunks(context, [a.range?.startLine ?? 1, b.range?.startLine ?? 1]);
  return { data: { summary: `+${added} -${removed}`, diff: `--- ${a.name}\n+++ ${b.name}\n${body}` }, notes };
}

async function filesBelow(walker: Walker): Promise<Map<string, Found>> {
  const files = new Map<string, Found>();
  for await (const batch of walker.entries())
    for (const found of batch) if (found.kind !== "folder") files.set(walker.relative(found.path), found);
  return files;
}

async function sameEntry(workspace: WorkspaceReader, a: Found, b: Found): Promise<boolean> {
  if (a.kind !== b.kind || a.kind === "special") return a.kind === b.kind;
  if (a.kind === "link") return (await workspace.readLink(a)) === (await workspace.readLink(b));
  return workspace.open(a, (left) =>
    workspace.open(b, async (right) => {
      if (left.size !== right.size) return false;
      return (
        (await hashOfChunks(chunksOf(left, workspace.task))) === (await hashOfChunks(chunksOf(right, workspace.task)))
      );
    }),
  );
}

async function compareFolders(workspace: WorkspaceReader, a: Existing, b: Existing): Promise<Answer<Data>> {
  const walkers = [a, b].map(({ path }) => workspace.walk(path, { includeHidden: true })) as [Walker, Walker];
  const [left, right] = [await filesBelow(walkers[0]), await filesBelow(walkers[1])];
  const files: NonNullable<Data["files"]> = [];
  const verdicts = new Map<string, boolean | ToolError>();
  await inParallel([...left], FILES_AT_ONCE, async ([name, found]) => {
    const twin = right.get(name);
    if (twin) verdicts.set(name, await attempt(() => sameEntry(workspace, found, twin)));
  });
  for (const [name, found] of left) {
    const [twin, same] = [right.get(name), verdicts.get(name)];
    if (same instanceof ToolError) walkers[0].skipped.add("unreadable", found.path);
    else if (!same) files.push({ path: workspace.show(found.path), state: twin ? "differs" : "only in a" });
  }
  for (const [name, found] of right)
    if (!left.has(name)) files.push({ path: workspace.show(found.path), state: "only in b" });
  const notes: string[] = [];
  for (const [side, walker] of walkers.entries()) {
    for (const note of await walker.notes(false))
      notes.push(`${"ab"[side]} ${note.replace("includeIgnored", "diff them by path")}`);
  }
  return {
    data: { summary: files.length > 0 ? counted(files.length, "difference") : "No file differs.", files },
    notes,
  };
}

export const diff = readingTool({
  name: "diff",
  description: 'Compare files, folders or texts. Or show all changes since a checkpoint, change or "start".',
  uses: ["workspace", "period", "checkpoints"],
  input: z.strictObject({
    a: optionalText,
    b: optionalText,
    aText: optionalText,
    bText: optionalText,
    aRange: lineRange.optional(),
    bRange: lineRange.optional(),
    since: optionalText,
    path: optionalText,
    context: z.int().min(0).optional(),
    cursor: optionalText,
  }),
  output,

  async run({ since, path, ...args }, { workspace, period, checkpoints }) {
    if (since ? args.a || args.b || args.aText || args.bText : path)
      throw invalid("path goes with since, and neither goes with a or b.", "Pass since, or a and b.");
    if (since) {
      const found = await period(since, path ? (await workspace.locate(path, { follow: false })).path : undefined);
      if (!found) throw await checkpoints.unknown(since);
      const { files, diff, notes } = await found.diff(args.context);
      return {
        data: { summary: files.length + notes.length > 0 ? "" : "No file differs.", changed: files, diff },
        notes,
      };
    }
    const a = await sideOf(workspace, "a", args.a, args.aText, args.aRange);
    const b = await sideOf(workspace, "b", args.b, args.bText, args.bRange);
    if (a.place?.stat.kind === "folder" && b.place?.stat.kind === "folder")
      return compareFolders(workspace, a.place, b.place);
    return compareTexts(workspace, a, b, args.context ?? 3);
  },

  render: ({ summary, diff, files = [], changed = [] }) =>
    [summary, ...changed.map((file) => changedText(file)), diff, ...files.map(({ path, state }) => `${state}: ${path}`)]
      .filter(Boolean)
      .join("\n"),
});
