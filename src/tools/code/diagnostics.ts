import * as z from "zod";
import { abridged, counted } from "../../base/format.ts";
import { problemText } from "../../workspace/code/sites.ts";
import { flag, optionalText } from "../arguments.ts";
import { readingTool } from "../tool.ts";

const NAMED_FILES = 5;

const problemSchema = z.object({ path: z.string(), line: z.int(), message: z.string(), isWarning: flag });

export const diagnostics = readingTool({
  name: "diagnostics",
  description:
    "Compiler errors that are new in the files you changed and their importers; with path, all errors there.",
  uses: ["workspace", "codeIndex", "diagnose"],
  input: z.strictObject({ path: optionalText, warnings: flag, cursor: optionalText }),
  output: z.object({ problems: z.array(problemSchema), checked: z.int(), unchecked: z.int(), instead: optionalText }),

  async run({ path, warnings }, { workspace, codeIndex: index, diagnose }) {
    const {
      problems: found,
      unchecked,
      checked,
      reasons,
    } = await diagnose(path ? await workspace.existing(path) : undefined, warnings);
    const problems = index.visible(found).map((each) => problemSchema.parse(each));
    await workspace.showedSites(problems);
    const clean = `No ${path ? "" : "new "}errors in ${counted(checked, "file")}.`;
    const instead =
      checked > 0
        ? clean
        : unchecked.length > 0
          ? "Nothing was checked."
          : path
            ? "No code there."
            : "Your changes leave no code to check.";
    const names = abridged(
      unchecked.map((each) => workspace.show(each)),
      NAMED_FILES,
    );
    return {
      data: { problems, checked, unchecked: unchecked.length, instead: problems.length > 0 ? undefined : instead },
      notes: [
        ...(unchecked.length > 0 ? [`${counted(unchecked.length, "file")} not checked: ${names}`] : []),
        ...reasons,
        ...index.notes("progress"),
      ],
    };
  },

  render: ({ problems, instead }) => instead ?? problems.map(problemText).join("\n"),
});
