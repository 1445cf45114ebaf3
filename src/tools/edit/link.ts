import * as z from "zod";
import { ToolError } from "../../base/errors.ts";
import { printable } from "../../policy/path-syntax.ts";
import { flag } from "../arguments.ts";
import { changingTool } from "../tool.ts";

/** In no toolset: the operation `ln` goes through it, so that it can be undone. */
export const link = changingTool({
  name: "link",
  description: "Make a symbolic link.",
  uses: ["workspace", "draft"],
  input: z.strictObject({ path: z.string(), target: z.string(), overwrite: flag }),

  async run({ path, target, overwrite }, { workspace, draft }) {
    const place = await workspace.locate(path, { access: "write", follow: false });
    const { stat } = await workspace.locate(workspace.paths.resolve(workspace.paths.dirname(place.path), target));
    if (place.stat && !overwrite)
      throw new ToolError("ALREADY_EXISTS", `${place.shown} exists.`, "Set force to replace it.");
    await draft.remove(place.path);
    await draft.put(place.path, undefined, { kind: "link", target });
    return {
      kind: "files",
      plan: draft.plan(),
      summary: `It leads to ${printable(target)}${stat ? "" : ", which does not exist"}.`,
    };
  },
});
