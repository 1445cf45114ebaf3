import * as z from "zod";
import { attempt, ToolError } from "../../base/errors.ts";
import { abridged, counted, firstSentence, formatTime } from "../../base/format.ts";
import { revisionOf } from "../../base/hash.ts";
import { decodeFile } from "../../text/encoding/codec.ts";
import { splitLines } from "../../text/lines.ts";
import { outlineOf, requireOutline } from "../../workspace/code/symbols.ts";
import type { Existing } from "../../workspace/place.ts";
import type { WorkspaceReader } from "../../workspace/workspace.ts";
import { flag, optionalText } from "../arguments.ts";
import type { CodeIndexReader } from "../capabilities.ts";
import { readingTool } from "../tool.ts";
import { deltaSchema, deltaText, impactSchema, impactText } from "./changes.ts";
import { outsideData } from "./dependencies.ts";
import { summarySchema, summaryText } from "./overview.ts";

const symbolSchema = z.object({
  name: z.string(),
  kind: z.string(),
  visibility: z.string(),
  depth: z.int(),
  startLine: z.int(),
  endLine: z.int(),
  signature: z.string(),
  doc: optionalText,
});

const names = z.array(z.string()).optional();

const DOC_LENGTH = 100;
/** `dependencies` has them all. */
const NAMED_FILES = 12;

function symbolText({ depth, startLine, endLine, signature, doc }: z.output<typeof symbolSchema>): string {
  return `${" ".repeat(depth)}${startLine}${endLine > startLine ? `-${endLine}` : ""} ${signature}${doc ? ` // ${doc}` : ""}`;
}

const output = z.object({
  path: z.string(),
  lines: z.int(),
  rev: z.string(),
  symbols: z.array(symbolSchema),
  importance: z.number().optional(),
  ...summarySchema.shape,
  concepts: z.object({ purpose: z.string(), concepts: z.array(z.string()), isStale: flag }).optional(),
  lastChange: deltaSchema.extend({ at: z.string() }).optional(),
  impact: impactSchema.optional(),
  overtakenBy: z.object({ path: z.string(), names: z.string() }).optional(),
  imports: names,
  packages: names,
  unresolved: names,
  importers: names,
});

function knownLines(known: Partial<z.output<typeof output>>): string[] {
  const { summary, concepts, lastChange, impact, overtakenBy } = known;
  const lines = [
    summary && `summary: ${summaryText(known)}`,
    concepts && `concepts: ${concepts.isStale ? "(stale) " : ""}${concepts.concepts.join(", ") || concepts.purpose}`,
    lastChange && `last change: ${lastChange.at} ${lastChange.kind} ${deltaText(lastChange)}`.trimEnd(),
    impact && impactText(impact),
    overtakenBy && `may be stale: ${overtakenBy.names} changed in ${overtakenBy.path}`,
  ];
  return lines.filter((line): line is string => Boolean(line));
}

/** What the index knows of a file. The outline itself needs none, so a failure here is only a note. */
async function surroundings(
  workspace: WorkspaceReader,
  index: CodeIndexReader,
  place: Existing,
  hash: string,
): Promise<{ data?: Partial<z.output<typeof output>>; notes: string[] }> {
  if (workspace.guard.hostOf(place.path)) return { notes: [] };
  const known = await attempt(() => index.ask(index.scopeOf(place), "context", { hash }, { entersSkipped: false }));
  if (known instanceof ToolError) return { notes: [`Imports and importers are unknown. ${known.problem}`] };
  const { packages, unresolved } = outsideData(index, known ? [known] : []);
  const data = known && {
    importance: known.importance,
    summary: known.summary,
    source: known.source,
    isStale: known.isStale,
    concepts: known.concepts && { ...known.concepts.value, isStale: known.concepts.isStale },
    lastChange: known.lastChange && { ...deltaSchema.parse(known.lastChange), at: formatTime(known.lastChange.at) },
    impact: known.impact && { ...known.impact.value, isStale: known.impact.isStale },
    overtakenBy: index.visible(known.overtakenBy ? [known.overtakenBy] : [])[0],
    imports: index.visible(known.imports).map(({ path }) => path),
    packages: packages.map(({ name }) => name),
    unresolved: unresolved.map(({ source }) => source),
    importers: known.importers.flatMap((path) => index.shown(path) ?? []),
  };
  return { data, notes: index.notes("progress") };
}

export const outline = readingTool({
  name: "outline",
  description: "A source file's symbols, nested, with signatures and lines; its imports and importers.",
  uses: ["workspace", "codeIndex"],
  input: z.strictObject({ path: z.string(), cursor: optionalText }),
  output,

  async run({ path }, { workspace, codeIndex }) {
    const place = await workspace.file(path);
    requireOutline(workspace, place, place.stat.size);
    const { bytes, item } = await workspace.load(place);
    const text = await decodeFile(bytes);
    const [{ symbols, errorLine }, { data, notes }] = await Promise.all([
      outlineOf(workspace, place, text),
      surroundings(workspace, codeIndex, place, item.hash),
    ]);
    workspace.saw(place, item.hash, { isOutline: true });
    const flaw = errorLine ? [`Parts did not parse, first at line ${errorLine}; symbols there may be missing.`] : [];
    return {
      data: {
        path: place.shown,
        lines: splitLines(text).length,
        rev: revisionOf(item.hash),
        symbols: symbols.map((symbol) =>
          symbolSchema.parse({
            ...symbol,
            name: symbol.fullName,
            doc: symbol.doc && firstSentence(symbol.doc, DOC_LENGTH),
          }),
        ),
        ...data,
      },
      notes: [...flaw, ...notes],
    };
  },

  render: ({ path, lines, rev, symbols, importance, ...rest }) =>
    [
      `${path} ${counted(lines, "line")} rev ${rev}${importance === undefined ? "" : ` importance ${importance}`}`,
      ...knownLines(rest),
      symbols.map(symbolText).join("\n") || "No symbols.",
      ...(["imports", "packages", "unresolved", "importers"] as const).flatMap((label) =>
        rest[label]?.length ? `${label}: ${abridged(rest[label], NAMED_FILES)}` : [],
      ),
    ].join("\n"),
});
