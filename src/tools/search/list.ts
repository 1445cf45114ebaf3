import * as z from "zod";
import { attempt, ToolError } from "../../base/errors.ts";
import { counted } from "../../base/format.ts";
import { printable } from "../../policy/path-syntax.ts";
import { Budget, estimateTokens } from "../../text/tokens.ts";
import type { Folder, Found } from "../../walk/walker.ts";
import type { WorkspaceReader } from "../../workspace/workspace.ts";
import { flag, glob, offsetIn, optionalText, walking } from "../arguments.ts";
import { readingTool } from "../tool.ts";
import { describeEntry, entrySchema, entryText } from "./entries.ts";

const rowSchema = entrySchema.extend({
  name: z.string(),
  depth: z.int(),
  target: z.string().optional(),
  /** How many entries a folded folder holds. */
  folded: z.int().optional(),
});
export type ListRow = z.output<typeof rowSchema>;

interface Branch {
  row: ListRow;
  inside?: Folder;
  children?: Branch[];
}

const FOLD_TOKENS = 5;

function rowText(row: ListRow): string {
  const link = row.target === undefined ? "" : ` -> ${row.target}`;
  const folded = row.folded === undefined ? "" : ` (${counted(row.folded, "entry", "entries")})`;
  return " ".repeat(2 * row.depth) + entryText(row.name + link, row) + folded;
}

function foldersFirst(entries: Found[]): Found[] {
  return [...entries.filter(({ inside }) => inside), ...entries.filter(({ inside }) => !inside)];
}

async function branchOf(
  workspace: WorkspaceReader,
  found: Found,
  depth: number,
  { details, modes }: { details?: boolean; modes?: boolean },
): Promise<Branch> {
  const target = found.kind === "link" ? await attempt(() => workspace.readLink(found)) : undefined;
  const row: ListRow = {
    name: printable(found.name),
    depth,
    ...describeEntry(found, details || modes ? await workspace.statOf(found) : undefined, modes),
  };
  if (target !== undefined && !(target instanceof ToolError)) row.target = printable(target);
  return { row, inside: found.inside };
}

function rowsOf(branches: readonly Branch[]): ListRow[] {
  return branches.flatMap(({ row, children = [] }) => [row, ...rowsOf(children)]);
}

export const list = readingTool({
  name: "list",
  description: "Folder tree. What does not fit folds into counts.",
  uses: ["workspace"],
  input: z.strictObject({
    path: optionalText,
    maxDepth: z.int().min(1).default(1),
    maxEntries: z.int().min(1).optional(),
    pattern: glob.optional(),
    details: flag,
    modes: flag,
    ...walking,
    cursor: optionalText,
  }),
  unlisted: ["respectGitIgnore", "modes"],
  output: z.object({ entries: z.array(rowSchema) }),

  async run({ path = ".", maxDepth, maxEntries = 1000, cursor, ...options }, { workspace }) {
    const walker = workspace.walk((await workspace.folder(path)).path, { ...options, maxDepth: maxDepth - 1 });
    const budget = new Budget(workspace.settings.resultTokens);
    // Every folder that may be folded pays for its count in advance.
    const reserve = ({ inside, row }: Branch): number => (inside && row.depth + 1 < maxDepth ? FOLD_TOKENS : 0);
    const first = offsetIn(cursor);
    const all = await workspace.pagedListing({ list: walker.start, ...options }, first, async () =>
      foldersFirst(await walker.children(await walker.top())),
    );
    const top: Branch[] = [];
    for (const found of all.slice(first, first + maxEntries)) {
      const branch = await branchOf(workspace, found, 0, options);
      if (!budget.takeRow(rowText(branch.row))) break;
      budget.left -= reserve(branch);
      top.push(branch);
    }

    // Level by level, so that what is near the top is whole before anything deeper is shown.
    let room = maxEntries - top.length;
    let anyFolded = false;
    const queue = [...top];
    for (const branch of queue) {
      const depth = branch.row.depth + 1;
      if (!branch.inside || depth >= maxDepth) continue;
      const found = foldersFirst(await walker.children(branch.inside));
      budget.left += FOLD_TOKENS;
      const children =
        found.length > room ? [] : await Promise.all(found.map((entry) => branchOf(workspace, entry, depth, options)));
      const cost = children.reduce((sum, child) => sum + estimateTokens(`${rowText(child.row)}\n`) + reserve(child), 0);
      if (found.length > 0 && (found.length > room || cost > budget.left)) {
        branch.row.folded = found.length;
        budget.left -= FOLD_TOKENS;
        anyFolded = true;
        continue;
      }
      [branch.children, room] = [children, room - children.length];
      budget.left -= cost;
      queue.push(...children);
    }

    const next = first + top.length;
    return {
      data: { entries: rowsOf(top) },
      notes: [
        ...(anyFolded ? ["List a folded folder by its path."] : []),
        ...(await walker.notes(all.length === 0 || (maxDepth === 1 && !options.pattern))),
      ],
      more: next < all.length ? { cursor: String(next) } : undefined,
    };
  },

  render: ({ entries }) => entries.map(rowText).join("\n") || "No entries.",
});
