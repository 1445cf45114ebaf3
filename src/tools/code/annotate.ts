import * as z from "zod";
import { counted } from "../../base/format.ts";
import { LIMITS } from "../../base/limits.ts";
import { accessDenied } from "../../policy/refusals.ts";
import { flag, invalid, optionalText } from "../arguments.ts";
import { readingTool } from "../tool.ts";

export const annotate = readingTool({
  name: "annotate",
  mode: "annotates",
  description:
    'Keep your summary ("" clears) or importance (0-10, -1 clears) of a file or folder for later overviews, or exclude it from the index.',
  uses: ["workspace", "annotations"],
  input: z.strictObject({
    path: z.string(),
    summary: z.string().max(LIMITS.summaryLength).optional(),
    importance: z.number().min(-1).max(10).optional(),
    exclude: flag,
    resummarizeFrom: z.number().optional().describe("the LLM does files of this importance and up again"),
  }),
  unlisted: ["resummarizeFrom"],
  output: z.object({
    path: z.string(),
    summary: optionalText,
    importance: z.number().optional(),
    isExcluded: flag,
    queued: z.int().optional(),
  }),

  async run({ path, summary, importance, exclude, resummarizeFrom }, { workspace, annotations }) {
    if ((summary ?? importance ?? exclude ?? resummarizeFrom) === undefined)
      throw invalid("There is nothing to keep.", "Pass summary, importance or exclude.");
    const place = await workspace.existing(path);
    // Others see it too.
    if (workspace.guard.permit?.allows(place.path, "write") === false) throw accessDenied(place.shown, "rule", []);
    if (exclude && workspace.guard.roots.includes(place.path))
      throw invalid("A root cannot be excluded.", "Name a folder in it.");
    const loaded =
      place.stat.kind === "file" ? await workspace.open(place, (file) => workspace.loadOpen(file)) : undefined;
    const queued = resummarizeFrom === undefined ? undefined : await annotations.resummarize(place, resummarizeFrom);
    const note = await annotations.annotate(place, {
      summary: summary
        ?.toWellFormed()
        .replace(/[\s\0]+/g, " ")
        .trim(),
      importance: importance !== undefined && importance < 0 ? "auto" : importance,
      isExcluded: exclude,
      hash: loaded?.item.hash,
    });
    return {
      data: {
        path: place.shown,
        summary: note.summary,
        importance: note.importance,
        isExcluded: note.isExcluded,
        queued,
      },
    };
  },

  render({ path, summary, importance, isExcluded, queued }) {
    const kept = [
      summary && "summary kept",
      importance !== undefined && `importance ${importance}`,
      isExcluded && "excluded",
      queued !== undefined && `${counted(queued, "file")} to summarize`,
    ];
    return `${path}: ${kept.filter(Boolean).join(", ") || "no annotations"}`;
  },
});
