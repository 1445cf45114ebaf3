import * as z from "zod";
import type { Place } from "../../workspace/place.ts";
import { batchOf, flag, invalid } from "../arguments.ts";
import { changingTool } from "../tool.ts";

export const remove = changingTool({
  name: "delete",
  description: "Delete files or folders. Undoable unless permanent.",
  uses: ["workspace", "draft"],
  input: z.strictObject({
    paths: batchOf(z.string().min(1)),
    recursive: flag,
    ignoreIfNotExists: flag,
    permanent: flag,
  }),

  async run({ paths, recursive, ignoreIfNotExists, permanent }, { workspace, draft }) {
    if (permanent) draft.makePermanent();
    const lookup = { access: "write", follow: false } as const;
    const places: Place[] = [];
    await workspace.locateAhead(paths, lookup);
    for (const path of paths)
      places.push(await (ignoreIfNotExists ? workspace.locate(path, lookup) : workspace.existing(path, lookup)));
    // Deepest first, so that a folder whose entries are all named counts as empty.
    for (const { path, shown, stat } of places.sort((a, b) => b.path.length - a.path.length)) {
      draft.refuseRoot(path);
      if (stat?.kind === "folder" && !draft.touches(path) && (await draft.hasContent(path))) {
        if (!recursive)
          throw invalid(`The folder ${shown} is not empty.`, "Set recursive to delete it with all that is in it.");
        draft.warn({ reason: `${shown} is not empty.`, mild: true });
      }
      await draft.remove(path);
    }
    return { kind: "files", plan: draft.plan() };
  },
});
