import * as z from "zod";
import { attempt, ToolError } from "../../base/errors.ts";
import { clipped, counted, formatTime } from "../../base/format.ts";
import { hashOfChunks } from "../../base/hash.ts";
import { KIB } from "../../base/limits.ts";
import type { OpenFile } from "../../hosts/host.ts";
import { chunksOf } from "../../hosts/read-helpers.ts";
import type { AllowedPath } from "../../policy/guard.ts";
import { printable } from "../../policy/path-syntax.ts";
import { codecFor, isBinary } from "../../text/encoding/codec.ts";
import { Budget, estimateTokens } from "../../text/tokens.ts";
import { LineReader } from "../../workspace/line-reader.ts";
import type { Existing } from "../../workspace/place.ts";
import { requireFile } from "../../workspace/place.ts";
import type { WorkspaceReader } from "../../workspace/workspace.ts";
import { batchOf, flag, glob, invalid, optionalText, pathList } from "../arguments.ts";
import { entrySchema, typeName } from "../search/entries.ts";
import { readingTool } from "../tool.ts";
import { binaryType, textType } from "./file-types.ts";

const DIGEST_LENGTHS = { md5: 32, sha1: 40, sha256: 64, sha512: 128 };
const SAMPLE_BYTES = 64 * KIB;

const input = z.strictObject({
  path: optionalText,
  paths: batchOf(z.string()).optional(),
  checksum: z.enum(["md5", "sha1", "sha256", "sha512"]).optional(),
  expected: batchOf(z.string()).optional(),
  totals: flag,
  pattern: glob.optional(),
});
type Args = z.output<typeof input>;

const rowSchema = entrySchema.partial().extend({
  path: z.string(),
  error: optionalText,
  target: optionalText,
  created: optionalText,
  accessed: optionalText,
  mimeType: optionalText,
  lines: z.int().optional(),
  tokens: z.int().optional(),
  checksum: optionalText,
  asExpected: flag,
  totals: z.object({ files: z.int(), bytes: z.int(), lines: z.int() }).optional(),
});
type Row = z.output<typeof rowSchema>;

async function countLines(file: OpenFile, head: Buffer, workspace: WorkspaceReader): Promise<number> {
  return new LineReader(file, await codecFor(head), workspace.task).count();
}

async function contentFacts(workspace: WorkspaceReader, file: OpenFile, alwaysCount?: boolean): Promise<Partial<Row>> {
  const sample = await file.read(0, SAMPLE_BYTES);
  if (isBinary(sample)) return { mimeType: (await binaryType(sample)) ?? "application/octet-stream" };
  const tokens = Math.ceil(
    (estimateTokens((await codecFor(sample)).decode(sample)) * file.size) / (sample.length || 1),
  );
  const lines =
    alwaysCount || file.size <= workspace.settings.maxFileSize ? await countLines(file, sample, workspace) : undefined;
  return { mimeType: await textType(file.path), lines, tokens };
}

async function folderTotals(
  workspace: WorkspaceReader,
  path: AllowedPath,
  pattern: string | undefined,
  notes: string[],
): Promise<Row["totals"]> {
  const walker = workspace.walk(path, { pattern });
  const totals = { files: 0, bytes: 0, lines: 0 };
  for await (const batch of walker.entries()) {
    for (const entry of batch.filter(({ kind }) => kind === "file")) {
      await workspace.task.pause(() => `counted ${totals.files} files`);
      const failure = await attempt(() =>
        workspace.open(entry, async (file) => {
          const head = await file.read(0, 8 * KIB);
          totals.lines += isBinary(head) ? 0 : await countLines(file, head, workspace);
          [totals.files, totals.bytes] = [totals.files + 1, totals.bytes + file.size];
        }),
      );
      if (failure) walker.skipped.add("unreadable", entry.path);
    }
  }
  // This tool has no argument that lets them in.
  notes.push(...(await walker.notes(false)).map((note) => note.replace(/ \(include\w+\)/g, "")));
  return totals;
}

async function checksumFacts(
  workspace: WorkspaceReader,
  place: Existing,
  algorithm: string | undefined,
  expected: string | undefined,
): Promise<Partial<Row>> {
  const wanted = expected?.trim().toLowerCase();
  const name =
    algorithm ?? Object.entries(DIGEST_LENGTHS).find(([, length]) => length === wanted?.length)?.[0] ?? "sha256";
  const digest = await workspace.open(requireFile(place), (file) => hashOfChunks(chunksOf(file, workspace.task), name));
  return { checksum: `${name} ${digest}`, asExpected: wanted === undefined ? undefined : wanted === digest };
}

async function describe(
  workspace: WorkspaceReader,
  path: string,
  args: Args,
  expected: string | undefined,
  notes: string[],
): Promise<Row> {
  const place = await workspace.existing(path, { follow: false });
  const { kind, size, mode, modified, created, accessed } = place.stat;
  const followed = async (): Promise<Existing> => (kind === "link" ? workspace.existing(path) : place);
  const row: Row = { path: place.shown, type: typeName(kind), mode: mode.toString(8), modified: formatTime(modified) };
  // A batch is usually a comparison, where two more times on every row would only be noise.
  if (!args.paths)
    Object.assign(row, { created: created > 0 ? formatTime(created) : undefined, accessed: formatTime(accessed) });
  if (kind === "link") row.target = printable(await workspace.readLink(place));
  if (kind === "file") {
    const facts = await attempt(() => workspace.open(place, (file) => contentFacts(workspace, file, args.totals)));
    Object.assign(row, { size }, facts instanceof ToolError ? { mimeType: "unreadable" } : facts);
  }
  if (args.checksum || expected !== undefined)
    Object.assign(row, await checksumFacts(workspace, await followed(), args.checksum, expected));
  const folder = args.totals ? await followed() : undefined;
  if (folder?.stat.kind === "folder") row.totals = await folderTotals(workspace, folder.path, args.pattern, notes);
  return row;
}

function rowText(row: Row): string {
  const { totals } = row;
  const facts = [
    row.error ?? row.type + (row.target ? ` -> ${row.target}` : ""),
    row.size !== undefined && counted(row.size, "byte"),
    row.lines !== undefined && counted(row.lines, "line"),
    row.tokens !== undefined && `~${row.tokens} tokens`,
    row.mimeType,
    ...(["mode", "modified", "created", "accessed"] as const).map((name) => row[name] && `${name} ${row[name]}`),
    totals &&
      `holds ${counted(totals.files, "file")}, ${counted(totals.bytes, "byte")}, ${counted(totals.lines, "line")}`,
    row.checksum && row.checksum + (row.asExpected === undefined ? "" : row.asExpected ? " matches" : " MISMATCH"),
  ];
  return `${row.path}: ${facts.filter(Boolean).join(", ")}`;
}

export const stat = readingTool({
  name: "stat",
  description: "Type, size, times, lines, checksum. totals sums a folder.",
  uses: ["workspace"],
  input,
  output: z.object({ entries: z.array(rowSchema) }),

  async run(args, { workspace }) {
    const paths = pathList(args);
    if (args.expected && args.expected.length !== paths.length) {
      throw invalid(
        `expected has ${args.expected.length} checksums for ${counted(paths.length, "path")}.`,
        "Give one for each.",
      );
    }
    const budget = new Budget(workspace.settings.resultTokens);
    const [entries, notes]: [Row[], string[]] = [[], []];
    for (const [index, path] of paths.entries()) {
      await workspace.task.pause(() => `examined ${index} of ${paths.length}`);
      const outcome = await attempt(() => describe(workspace, path, args, args.expected?.[index], notes));
      if (outcome instanceof ToolError && paths.length === 1) throw outcome;
      const row =
        outcome instanceof ToolError ? { path: printable(clipped(path, 200)), error: outcome.message } : outcome;
      if (!budget.takeRow(rowText(row)))
        return { data: { entries }, notes, more: { paths: paths.slice(index), expected: args.expected?.slice(index) } };
      entries.push(row);
    }
    return { data: { entries }, notes };
  },

  render: ({ entries }) => entries.map(rowText).join("\n"),
});
