import * as z from "zod";
import { ToolError } from "../../base/errors.ts";
import { ancestors, isWithin } from "../../base/paths.ts";
import { hashIn } from "../../base/plan.ts";
import type { Move } from "../../languages/shared/mover.ts";
import type { PlanDraft } from "../../workspace/draft.ts";
import type { CopyOptions } from "../../workspace/draft-copy.ts";
import type { Existing, Place } from "../../workspace/place.ts";
import type { WorkspaceReader } from "../../workspace/workspace.ts";
import { batchOf, flag, invalid, walking } from "../arguments.ts";
import { DETAILED_FILES } from "../effect.ts";
import { changingTool } from "../tool.ts";
import { draftTextChanges } from "./text-changes.ts";

const input = z.strictObject({
  moves: batchOf(z.strictObject({ source: z.string(), destination: z.string(), overwrite: flag })),
  copy: flag,
  overwrite: flag,
  merge: flag.describe("copy into a folder, keeping its other files"),
  exclude: walking.exclude,
  updateImports: flag,
  preserve: flag.describe("a copy keeps times and owners"),
});

/** Refuses moves whose outcome would hang on their order. Only a place that an earlier move left may be filled. */
class Overlaps {
  readonly #workspace: WorkspaceReader;
  readonly #changed = new Set<string>();
  readonly #read = new Set<string>();
  readonly #aboveAny = new Set<string>();
  readonly #aboveChanged = new Set<string>();
  readonly #vacated = new Set<string>();

  constructor(workspace: WorkspaceReader) {
    this.#workspace = workspace;
  }

  claim({ path, shown }: Place, use: "read" | "vacate" | "fill"): void {
    if (use === "fill" && this.#vacated.delete(path)) return;
    const upwards = [...ancestors(path, this.#workspace.paths)];
    const clashes =
      use === "read"
        ? this.#aboveChanged.has(path) || upwards.some((above) => this.#changed.has(above))
        : this.#aboveAny.has(path) || upwards.some((above) => this.#changed.has(above) || this.#read.has(above));
    if (clashes) throw invalid(`${shown} overlaps another path of this call.`, "Use separate calls.");
    (use === "read" ? this.#read : this.#changed).add(path);
    if (use === "vacate") this.#vacated.add(path);
    for (const above of upwards) {
      this.#aboveAny.add(above);
      if (use !== "read") this.#aboveChanged.add(above);
    }
  }
}

/** Globs start inside the folder that is copied, but one that names the folder first means the same. */
function withoutFolder(glob: string, folders: Place[]): string[] {
  return folders.flatMap(({ shown }) => (glob.startsWith(`${shown}/`) ? glob.slice(shown.length) : []));
}

/** Clears the destination, unless a copy can be written over what is there. */
async function makeRoom(
  workspace: WorkspaceReader,
  draft: PlanDraft,
  source: Existing,
  destination: Place,
  { copy, overwrite, merge }: z.output<typeof input>,
): Promise<CopyOptions> {
  if (!(copy ? destination.stat : await draft.isTaken(destination.path, source.path))) return {};
  const isFolder = destination.stat?.kind === "folder";
  if (isFolder !== (source.stat.kind === "folder")) {
    throw new ToolError(
      "ALREADY_EXISTS",
      `${destination.shown} is ${isFolder ? "a folder" : "not a folder"}.`,
      "Give the complete new path, with its name.",
    );
  }
  const alternative = isFolder
    ? "end destination in / to put it inside, set overwrite to replace all of it"
    : "set overwrite";
  if (merge && isFolder) return { others: "kept" };
  if (copy && isFolder && overwrite) return { others: "removed" };
  if (!overwrite && !merge) draft.warn({ reason: `${destination.shown} exists and would be replaced.`, alternative });
  else if (isFolder && (await draft.hasContent(destination.path)))
    draft.warn({ reason: `All that is in ${destination.shown} is deleted.`, mild: true });
  const replaced = isFolder ? undefined : await draft.itemAt(destination.path);
  if (replaced?.kind === "file") workspace.requireAsSeen(destination, hashIn(replaced), "content");
  if (copy && replaced?.kind === "file" && source.stat.kind === "file") return { over: replaced };
  if (copy && isFolder) return { others: "removed" };
  await draft.remove(destination.path);
  return {};
}

export const move = changingTool({
  name: "move",
  description: "Move, rename or copy files and folders, also between hosts. destination is the full new path.",
  uses: ["workspace", "draft", "planImports"],
  input,
  unlisted: ["preserve", "moves.overwrite"],
  transfers: ({ moves }, isRemote) =>
    moves.every(({ source, destination }) => isRemote(source) !== isRemote(destination)),

  async run(args, { workspace, draft, planImports }) {
    if (args.copy && args.updateImports)
      throw invalid("A copy leaves imports as they are.", "Leave updateImports out.");
    if ((args.merge || args.exclude) && !args.copy)
      throw invalid("merge and exclude are for a copy.", "Set copy, and then delete the source.");
    if (args.merge && args.overwrite)
      throw invalid("merge keeps the destination's other files, and overwrite deletes them.", "Set one.");
    const overlaps = new Overlaps(workspace);
    const isInside = ({ path }: Place, folder: Place): boolean =>
      path.length > folder.path.length && isWithin(path, folder.path, workspace.paths);
    const pairs: { source: Existing; destination: Place; overwrite?: boolean }[] = [];
    for (const typed of args.moves) {
      await workspace.task.pause();
      const source = await workspace.existing(typed.source, { access: args.copy ? "read" : "write", follow: false });
      const intoFolder =
        workspace.endsInSeparator(typed.destination) &&
        (source.stat.kind !== "folder" ||
          (!args.merge && (await workspace.locate(typed.destination, { access: "write" })).stat !== undefined));
      const name = intoFolder ? workspace.paths.basename(source.path) : "";
      const destination = await workspace.locate(typed.destination + name, {
        access: "write",
        follow: false,
        keepCase: true,
      });
      if (source.path === destination.path)
        throw invalid(`${source.shown} is both source and destination.`, "Choose another destination.");
      if (isInside(destination, source) || isInside(source, destination)) {
        throw invalid(
          `One of ${source.shown} and ${destination.shown} is inside the other.`,
          "Choose a destination outside it.",
        );
      }
      overlaps.claim(source, args.copy ? "read" : "vacate");
      overlaps.claim(destination, "fill");
      pairs.push({ source, destination, overwrite: typed.overwrite ?? args.overwrite });
    }
    if (args.updateImports) {
      const moves = new Map(
        pairs.map((pair) => [{ source: pair.source.path, destination: pair.destination.path } as Move, pair]),
      );
      const { changes, notes } = await planImports([...moves.keys()]);
      const isIn = (path: string, end: "source" | "destination"): boolean =>
        pairs.some((pair) => isWithin(path, pair[end].path, workspace.paths));
      const surviving = changes.filter(({ path }) => isIn(path, "source") || !isIn(path, "destination"));
      const rows = await draftTextChanges(workspace, draft, surviving, [...moves.keys()], (move) => {
        const { source, destination, overwrite } = moves.get(move) as (typeof pairs)[number];
        return makeRoom(workspace, draft, source, destination, { ...args, overwrite });
      });
      return { kind: "files", plan: draft.plan(), rows, notes, isBulk: changes.length > DETAILED_FILES };
    }
    let left = 0;
    for (const { source, destination, overwrite } of pairs) {
      await workspace.task.pause();
      const there = await makeRoom(workspace, draft, source, destination, { ...args, overwrite });
      const exclude = args.exclude?.flatMap((glob) => [glob, ...withoutFolder(glob, [source, destination])]);
      if (!args.copy) await draft.move(source.path, destination.path);
      else left += await draft.copy(source.path, destination.path, { ...there, exact: args.preserve, exclude });
    }
    const notes = left > 0 ? [`Neither copied nor deleted: ${left} sensitive or protected.`] : [];
    return { kind: "files", plan: draft.plan(), notes };
  },
});
