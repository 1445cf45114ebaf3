import * as z from "zod";
import { formatTime } from "../../base/format.ts";
import { printable } from "../../policy/path-syntax.ts";
import { START } from "../../workspace/history/checkpoints.ts";
import { invalid, optionalText } from "../arguments.ts";
import { readingTool } from "../tool.ts";

const LISTED = 20;

export const checkpoint = readingTool({
  name: "checkpoint",
  description: "Name the files' present state, for since in undo, diff and changes. No name lists.",
  mode: "annotates",
  uses: ["workspace", "checkpoints"],
  input: z.strictObject({ name: z.string().trim().max(100).optional() }),
  output: z.object({
    taken: optionalText,
    checkpoints: z.array(z.object({ name: z.string(), at: z.string() })).optional(),
  }),

  async run({ name }, { workspace, checkpoints }) {
    if (!name) {
      const all = await checkpoints.list();
      const listed = all.slice(0, LISTED).map((each) => ({ name: each.name, at: formatTime(each.at) }));
      return { data: { checkpoints: listed }, notes: all.length > LISTED ? [`${all.length - LISTED} older`] : [] };
    }
    if (name === START || /^\d+$/.test(name) || printable(name) !== name)
      throw invalid(
        `A checkpoint cannot be named "${START}" or a number, or hold control characters.`,
        "Choose another name.",
      );
    const tooWide = await checkpoints.take([name]);
    return {
      data: { taken: name },
      notes: tooWide.map((root) => `Not covered, as too wide: ${workspace.inFull(root)}`),
    };
  },

  render: ({ taken, checkpoints = [] }) =>
    taken ? `checkpoint ${taken}` : checkpoints.map(({ name, at }) => `${name} ${at}`).join("\n") || "No checkpoints.",
});
