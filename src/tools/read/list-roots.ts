import * as z from "zod";
import { escapeUnprintable, printable } from "../../policy/path-syntax.ts";
import { optionalText } from "../arguments.ts";
import { readingTool } from "../tool.ts";

const hostSchema = z.object({
  alias: z.string(),
  description: optionalText,
  roots: z.array(z.string()),
  directories: z.array(z.object({ name: z.string(), path: z.string(), description: optionalText })),
  readOnly: z.boolean(),
});

function hostLines({ alias, description, roots, directories, readOnly }: z.output<typeof hostSchema>): string[] {
  const line = (...parts: (string | false | undefined)[]): string => escapeUnprintable(parts.filter(Boolean).join(" "));
  return [
    line(
      (roots.length > 0 ? roots : ["/"]).map((root) => `${alias}:${root}`).join(", "),
      readOnly && "(read-only)",
      description && `// ${description}`,
    ),
    ...directories.map((each) =>
      line(` ${alias}:@${each.name} =`, each.path, each.description && `// ${each.description}`),
    ),
  ];
}

export const listRoots = readingTool({
  name: "list_roots",
  description: "Folders and SSH hosts you may use.",
  needs: [],
  uses: ["workspace"],
  input: z.strictObject({ cursor: optionalText }),
  unlisted: ["cursor"],
  output: z.object({
    roots: z.array(z.object({ path: z.string(), unavailable: z.string().optional(), granted: z.string().optional() })),
    hosts: z.array(hostSchema),
    readOnly: z.boolean(),
    rules: z.array(z.object({ paths: z.array(z.string()), operations: z.array(z.string()) })).optional(),
  }),

  async run(_args, { workspace }) {
    const roots = workspace.roots.map(({ path, unavailable }) => ({ path: printable(path), unavailable }));
    const granted = workspace.guard.grants.map(({ folder, access }) => ({ path: printable(folder), granted: access }));
    const { readOnly } = workspace.settings;
    const { guard } = workspace;
    const hosts = guard.hostsAsSeen().map((rules) =>
      hostSchema.parse({
        ...rules,
        readOnly: readOnly || rules.readOnly,
        directories: Object.entries(rules.directories).map(([name, each]) => ({ name, ...each })),
      }),
    );
    // A rule that denies would name what it hides.
    const rules = guard.permit?.data.clauses
      .filter(({ allows }) => allows)
      .map(({ globs, operations }) => ({ paths: globs.map(printable), operations: [...operations] }));
    return { data: { roots: [...roots, ...granted], hosts, readOnly, rules } };
  },

  render({ roots, hosts, readOnly, rules }) {
    if (roots.length + hosts.length === 0)
      return `No roots. ${rules ? "The access rules open none to you." : "The user must start haft with a folder."}`;
    return roots
      .map(
        ({ path, unavailable, granted }) =>
          path +
          (unavailable ? ` (unavailable: ${unavailable})` : readOnly || granted === "read" ? " (read-only)" : ""),
      )
      .concat(
        hosts.flatMap(hostLines),
        rules?.map((rule) => `may ${rule.operations.join(", ")}: ${rule.paths.join(" ")}`) ?? [],
      )
      .join("\n");
  },
});
