import * as z from "zod";
import { ToolError, withSubject } from "../../base/errors.ts";
import { counted } from "../../base/format.ts";
import { aliasOf } from "../../base/host-paths.ts";
import type { Attributes } from "../../base/plan.ts";
import { isNotebook } from "../../documents/notebooks.ts";
import { encodeExactly, encodingToWrite, namesUtf8, UTF8 } from "../../text/encoding/codec.ts";
import { splitLines } from "../../text/lines.ts";
import { applyHunks, insertionsByNumber } from "../../text/patch/apply-hunks.ts";
import { parsePatch } from "../../text/patch/parse.ts";
import { addedText, type FilePatch, type Hunk } from "../../text/patch/patch.ts";
import type { PlanDraft } from "../../workspace/draft.ts";
import type { Place } from "../../workspace/place.ts";
import { requireFile } from "../../workspace/place.ts";
import type { Loaded, WorkspaceReader } from "../../workspace/workspace.ts";
import { flag, invalid, optionalText } from "../arguments.ts";
import { changingTool } from "../tool.ts";
import { forgivenNote, openForEditing, refuseDocument } from "./editable-file.ts";

/** A file as the sections so far leave it. No bytes means deleted. */
interface Pending {
  bytes?: Buffer;
  original?: Loaded;
  mode?: number;
  /** The file that it was renamed or copied from. */
  origin?: string;
  encoding?: string;
  /** What a renamed file takes along. */
  kept?: Attributes & { metadataFrom: string };
}

/** One patch being worked out. A file may appear in several sections; it is written once, at the end. */
class PatchPlanner {
  readonly details = new Map<string, string>();
  readonly notes: string[] = [];
  readonly draft: PlanDraft;
  readonly #workspace: WorkspaceReader;
  readonly #pending = new Map<string, Pending>();
  readonly #encoding?: string;
  readonly #isOneFile: boolean;

  constructor(workspace: WorkspaceReader, draft: PlanDraft, encoding: string | undefined, isOneFile: boolean) {
    this.#isOneFile = isOneFile;
    this.#encoding = encoding;
    this.#workspace = workspace;
    this.draft = draft;
  }

  async apply(patch: FilePatch & { path: string }): Promise<void> {
    const place = await this.#locate(patch.path, patch.action === "update");
    const fillsEmptyFile =
      patch.hunks.length === 1 && patch.hunks[0]?.line === 0 && patch.hunks[0].lines.every(({ mark }) => mark === "+");
    if (patch.action === "add" || (fillsEmptyFile && !this.#exists(place) && !patch.other)) {
      const text = addedText(patch);
      this.#add(place, { bytes: encodeExactly(UTF8, text), mode: patch.mode === 0o755 ? patch.mode : undefined });
      this.details.set(place.path, `(${counted(splitLines(text).length, "line")})`);
    } else if (patch.action === "delete") await this.#delete(patch, place);
    else await this.#update(patch, place);
  }

  async finish(): Promise<void> {
    for (const [path, { bytes }] of this.#pending) if (!bytes) await this.draft.remove(path);
    for (const [path, { bytes, original, mode, origin, encoding, kept }] of this.#pending) {
      if (!bytes) continue;
      if (!original) await this.draft.remove(path);
      await this.draft.write(path, original?.item, bytes, {
        ...kept,
        mode,
        content: { from: "bytes", bytes, origin, encoding },
      });
    }
  }

  async #locate(path: string, follow: boolean): Promise<Place> {
    return this.#workspace.locate(path, { access: "write", follow });
  }

  #exists({ path, stat }: Place): boolean {
    return this.#pending.has(path)
      ? this.#pending.get(path)?.bytes !== undefined
      : stat !== undefined && !this.draft.touches(path);
  }

  #requireFree(place: Place): void {
    if (this.#exists(place))
      throw new ToolError(
        "ALREADY_EXISTS",
        `${place.shown} already exists.`,
        "Update it, or delete it first in the same patch.",
      );
  }

  #add(place: Place, file: Pending): void {
    this.#requireFree(place);
    this.#pending.set(place.path, file);
  }

  async #current(typed: string, place: Place): Promise<Pending & { bytes: Buffer }> {
    const pending = this.#pending.get(place.path);
    if (pending?.bytes) return { ...pending, bytes: pending.bytes };
    if (pending || this.draft.touches(place.path))
      throw invalid(
        `The patch changes ${place.shown} after deleting or renaming it.`,
        "Use one section for each file.",
      );
    const original = await this.#workspace.load(await this.#workspace.file(typed, "write"));
    return { bytes: original.bytes, original };
  }

  async #patched(
    place: Place,
    { bytes, original }: Pending & { bytes: Buffer },
    hunks: Hunk[],
  ): Promise<{ bytes: Buffer; detail: string; isEmpty: boolean; encoding?: string }> {
    if (original) {
      const insertions = insertionsByNumber(hunks).map((line) => ({ startLine: line + 1, endLine: line }));
      this.#workspace.requireRevision(place, original.item.hash, undefined);
      this.#workspace.requireAsSeen(place, original.item.hash, insertions);
    }
    refuseDocument(place);
    const added = hunks.flatMap(({ lines }) => lines.map(({ text }) => text)).join("");
    const encoding = withSubject(place.shown, () => encodingToWrite(bytes, this.#encoding, added, this.#isOneFile));
    // A notebook's hunks may be of its cells, as read shows them, or of its JSON, as git does.
    const isJson =
      isNotebook(place.path) && hunks.every(({ lines }) => lines.every(({ text }) => /^\s*(["[\]{}]|$)/.test(text)));
    const { target, adopt, finish } = await openForEditing(place, bytes, encoding, isJson || namesUtf8(this.#encoding));
    const language = isNotebook(place.path) ? "cells.py" : place.path;
    return withSubject(place.shown, () => {
      const adopted = hunks.map((hunk) => ({
        ...hunk,
        lines: hunk.lines.map(({ mark, text }) => ({ mark, text: adopt(text) })),
      }));
      const { forgiven, hasForeignUnit } = applyHunks(target, adopted, language);
      this.notes.push(...forgivenNote(place.shown, forgiven));
      if (hasForeignUnit)
        this.notes.push(`${place.shown}: new lines are indented otherwise than the rest of the file.`);
      return { ...finish(), encoding, isEmpty: target.text === "" };
    });
  }

  async #delete({ path, hunks }: FilePatch & { path: string }, place: Place): Promise<void> {
    if (!this.#exists(place)) await this.#current(path, place);
    if (place.stat?.kind !== "link") requireFile(place);
    if (
      hunks.length > 0 &&
      place.stat?.kind !== "link" &&
      !(await this.#patched(place, await this.#current(path, place), hunks)).isEmpty
    ) {
      throw new ToolError(
        "NO_MATCH",
        `${place.shown} has more in it than the patch deletes.`,
        "Read it, or use delete.",
      );
    }
    this.#pending.set(place.path, {});
  }

  async #update(patch: FilePatch & { path: string }, named: Place): Promise<void> {
    const { hunks, mode } = patch;
    const other = patch.other && (await this.#locate(patch.other.path, false));
    // `diff -u a.txt.orig a.txt` names two files and means the second.
    if (patch.other?.relation === "unstated" && other && this.#exists(other))
      return this.apply({ ...patch, path: patch.other.path, other: undefined });
    const destination = other?.path === named.path ? undefined : other;
    const copies = patch.other?.relation === "copy";
    if (destination) this.#requireFree(destination);
    if (
      destination &&
      !copies &&
      hunks.length === 0 &&
      !this.#pending.has(named.path) &&
      !this.#pending.has(destination.path)
    ) {
      const source = await this.#workspace.existing(patch.path, { access: "write", follow: false });
      if (source.stat.kind !== "link") requireFile(source);
      return this.draft.move(source.path, destination.path);
    }
    const current = await this.#current(patch.path, named);
    const { bytes, detail, encoding } = await this.#patched(named, current, hunks);
    if (mode !== undefined && !destination)
      this.notes.push(`${named.shown}: patch does not change modes, so that part was not applied.`);
    if (!destination) this.#pending.set(named.path, { ...current, bytes, encoding });
    else {
      const { uid, gid } = current.original?.item ?? {};
      const [from, to] = [named, destination].map((place) => aliasOf(place.path, this.#workspace.paths));
      const kept = !copies && current.original && from === to ? { uid, gid, metadataFrom: named.path } : current.kept;
      this.#add(destination, {
        kept,
        bytes,
        encoding,
        mode: mode ?? current.original?.item.mode ?? current.mode,
        origin: named.path,
      });
      if (!copies) this.#pending.set((await this.#locate(patch.path, false)).path, {});
    }
    const { path } = destination ?? named;
    this.details.set(
      path,
      [this.details.get(path), destination ? `from ${named.shown} ${detail}` : detail].filter(Boolean).join(", then "),
    );
  }
}

/** `path` names the file of a one-file patch, or the folder that a patch's own paths start from. */
async function addressed(
  patches: FilePatch[],
  path: string | undefined,
  workspace: WorkspaceReader,
): Promise<(FilePatch & { path: string })[]> {
  const place = path ? await workspace.locate(path, { access: "write" }) : undefined;
  const isBase = place?.stat?.kind === "folder";
  if (place && !isBase && patches.length > 1)
    throw invalid(`The patch has ${patches.length} files, but path names one.`, "Leave path out.");
  const resolve = (name: string): string => (isBase ? workspace.paths.resolve(place.path, name) : name);
  return patches.map((patch) => {
    if (path && !isBase)
      return { ...patch, path, other: patch.other?.relation === "unstated" ? undefined : patch.other };
    if (!patch.path) throw invalid("The patch names no file.", "Pass path, or add --- and +++ lines.");
    return {
      ...patch,
      path: resolve(patch.path),
      other: patch.other && { ...patch.other, path: resolve(patch.other.path) },
    };
  });
}

export const patch = changingTool({
  name: "patch",
  description: "Apply a unified diff or *** Begin Patch to any number of files. Hunks are located by content.",
  uses: ["workspace", "draft"],
  input: z.strictObject({ diff: z.string(), path: optionalText, encoding: optionalText, dryRun: flag }),

  async run({ diff, path, encoding }, { workspace, draft }) {
    const sections = await addressed(parsePatch(diff), path, workspace);
    const patching = new PatchPlanner(workspace, draft, encoding, sections.length === 1);
    for (const section of sections) {
      await workspace.task.pause();
      await patching.apply(section);
    }
    await patching.finish();
    return { kind: "files", plan: draft.plan(), details: patching.details, notes: patching.notes };
  },
});
