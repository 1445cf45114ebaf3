import * as z from "zod";
import { printable } from "../policy/path-syntax.ts";
import { readingTool } from "./tool.ts";

export const listRoots = readingTool({
  name: "list_roots",
  description: "Folders you may use.",
  input: z.strictObject({}),
  output: z.object({
    roots: z.array(z.object({ path: z.string(), unavailable: z.string().optional(), granted: z.string().optional() })),
    readOnly: z.boolean(),
  }),

  async run(_args, workspace) {
    const roots = workspace.roots.map(({ path, unavailable }) => ({ path: printable(path), unavailable }));
    const granted = workspace.grants.map(({ folder, access }) => ({ path: printable(folder), granted: access }));
    return { data: { roots: [...roots, ...granted], readOnly: workspace.settings.readOnly } };
  },

  render({ roots, readOnly }) {
    if (roots.length === 0) return "No roots. The user must start haft with a folder.";
    return roots
      .map(
        ({ path, unavailable, granted }) =>
          path +
          (unavailable ? ` (unavailable: ${unavailable})` : readOnly || granted === "read" ? " (read-only)" : ""),
      )
      .join("\n");
  },
});
