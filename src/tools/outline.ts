import * as z from "zod";
import { clipped, counted } from "../base/format.ts";
import { revisionOf } from "../base/hash.ts";
import { decodeFile } from "../text/codec.ts";
import { splitLines } from "../text/lines.ts";
import { outlineOf, requireOutline } from "../workspace/symbols.ts";
import { optionalText } from "./arguments.ts";
import { readingTool } from "./tool.ts";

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

const DOC_LENGTH = 100;

function firstSentence(doc: string): string | undefined {
  const [sentence = ""] = doc.split(/(?<=\.)\s|\n\s*\n|(?:^|\n)\s*@/);
  return clipped(sentence.replace(/\s+/g, " "), DOC_LENGTH) || undefined;
}

function symbolText({ depth, startLine, endLine, signature, doc }: z.output<typeof symbolSchema>): string {
  return `${" ".repeat(depth)}${startLine}${endLine > startLine ? `-${endLine}` : ""} ${signature}${doc ? ` // ${doc}` : ""}`;
}

export const outline = readingTool({
  name: "outline",
  description: "A source file's symbols, nested, with signatures and lines.",
  input: z.strictObject({ path: z.string(), cursor: optionalText }),
  output: z.object({ path: z.string(), lines: z.int(), rev: z.string(), symbols: z.array(symbolSchema) }),

  async run({ path }, workspace) {
    const place = await workspace.file(path);
    requireOutline(workspace, place, place.stat.size);
    const { bytes, item } = await workspace.load(place);
    const text = await decodeFile(bytes);
    const { symbols, errorLine } = await outlineOf(workspace, place, text);
    workspace.saw(place, item.hash);
    return {
      data: {
        path: place.shown,
        lines: splitLines(text).length,
        rev: revisionOf(item.hash),
        symbols: symbols.map((symbol) =>
          symbolSchema.parse({ ...symbol, name: symbol.fullName, doc: symbol.doc && firstSentence(symbol.doc) }),
        ),
      },
      notes: errorLine ? [`Parts did not parse, first at line ${errorLine}; symbols there may be missing.`] : [],
    };
  },

  render: ({ path, lines, rev, symbols }) =>
    [`${path} ${counted(lines, "line")} rev ${rev}`, symbols.map(symbolText).join("\n") || "No symbols."].join("\n"),
});
