import * as z from "zod";
import { ToolError } from "../../base/errors.ts";
import { counted } from "../../base/format.ts";
import { flag, lineNumber, optionalText } from "../arguments.ts";
import { draftTextChanges } from "../edit/text-changes.ts";
import { DETAILED_FILES } from "../effect.ts";
import { changingTool } from "../tool.ts";
export const rename = changingTool({
  name: "rename",
  description:
    "Rename a symbol and all its uses, as the compiler sees them. path is where it is defined; line picks a local or an overload.",
  uses: ["workspace", "draft", "planRename"],
  input: z.strictObject({
    symbol: z.string().trim().min(1).max(500),
    newName: z.string().trim().min(1).max(500),
    path: optionalText,
    line: lineNumber.optional(),
    dryRun: flag,
  }),

  async run({ symbol, newName, path, line }, { workspace, draft, planRename }) {
    const place = path ? await workspace.existing(path) : undefined;
    const { changes, moves, count, notes } = await planRename({ symbol, newName, place, line });
    const rows = await draftTextChanges(workspace, draft, changes, moves, async ({ destination }) => {
      const { stat, shown } = await workspace.locate(destination, { access: "write" });
      if (stat) throw new ToolError("ALREADY_EXISTS", `${shown} exists.`, "Choose another name.");
    });
    const isBulk = changes.length > DETAILED_FILES;
    const summary = isBulk ? `${counted(count, "place")} in ${counted(changes.length, "file")}` : undefined;
    return { kind: "files", plan: draft.plan(), summary, isBulk, rows, notes, isChecked: moves.length === 0 };
  },
});
