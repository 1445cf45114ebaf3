import * as z from "zod";
import { concerning } from "../base/errors.ts";
import { applyLineEdits, applyTextEdit, type LineEdit } from "../text/edits.ts";
import { splitLines } from "../text/lines.ts";
import { Draft } from "../workspace/draft.ts";
import { outlineOf, symbolToEdit } from "../workspace/symbols.ts";
import type { Existing, Workspace } from "../workspace/workspace.ts";
import { batchOf, flag, invalid, lineNumber, optionalText } from "./arguments.ts";
import { type Editing, forgivenNote, openForEditing } from "./editing.ts";
import { changingTool } from "./tool.ts";

const editSchema = z.strictObject({
  oldText: optionalText,
  newText: z.string(),
  replaceAll: flag,
  startLine: lineNumber.optional(),
  endLine: z.int().min(0).optional(),
  symbol: optionalText,
});
type Edit = z.output<typeof editSchema>;

const input = z.strictObject({
  path: optionalText,
  edits: batchOf(editSchema).optional(),
  revision: optionalText,
  files: batchOf(z.strictObject({ path: z.string(), edits: batchOf(editSchema), revision: optionalText })).optional(),
  encoding: optionalText,
  dryRun: flag,
  /** Another server's argument. Matching always relaxes whitespace where that is safe. */
  ignoreWhitespace: flag,
});

interface FileEdits {
  place: Existing;
  edits: Edit[];
  revisions: (string | undefined)[];
}

/** Entries that name one file, in whatever spelling, are joined. */
async function byFile(
  { path, edits, revision, files }: z.output<typeof input>,
  workspace: Workspace,
): Promise<FileEdits[]> {
  if (files ? path || edits : path === undefined || !edits)
    throw invalid("Either path and edits, or files, is needed.", "Pass one of the two.");
  if (revision && files && files.length > 1)
    throw invalid("One revision cannot hold for several files.", "Put each file's own in files.");
  const joined = new Map<string, FileEdits>();
  for (const entry of files ?? [{ path: path as string, edits: edits as Edit[], revision: undefined }]) {
    const place = await workspace.file(entry.path, "write");
    const known = joined.get(place.path);
    joined.set(place.path, {
      place,
      edits: [...(known?.edits ?? []), ...entry.edits],
      revisions: [...(known?.revisions ?? []), entry.revision ?? revision],
    });
  }
  return [...joined.values()];
}

function kindOf({ oldText, startLine, endLine, symbol }: Edit): "text" | "lines" | "symbol" {
  const byLine = startLine !== undefined || endLine !== undefined;
  if ([byLine, oldText, symbol].filter(Boolean).length !== 1 || (startLine === undefined) !== (endLine === undefined)) {
    throw invalid(
      "An edit needs exactly one of oldText, symbol, or startLine with endLine.",
      "To insert, set endLine to startLine - 1.",
    );
  }
  return byLine ? "lines" : symbol ? "symbol" : "text";
}

/** Symbol edits as the line edits that they stand for. */
async function withLines(workspace: Workspace, place: Existing, edits: Edit[], text: string): Promise<LineEdit[]> {
  const outline = edits.some(({ symbol }) => symbol) ? await outlineOf(workspace, place, text) : undefined;
  return edits
    .filter((each) => kindOf(each) !== "text")
    .map((each) => {
      const lines = splitLines(each.newText);
      if (!outline || !each.symbol) return { ...(each as Required<Edit>), lines };
      const { leadLine, startLine, endLine } = symbolToEdit(place, outline, each.symbol);
      // The doc comment and attributes stay, so a copy of them in the new text must not double them.
      const lead = splitLines(text)
        .slice(leadLine - 1, startLine - 1)
        .map((line) => line.trim());
      const copyStart = lead.findIndex((_, from) => lead.slice(from).every((line, at) => line === lines[at]?.trim()));
      return { startLine, endLine, lines: copyStart < 0 ? lines : lines.slice(lead.length - copyStart) };
    });
}

/** Returns what had to be forgiven. */
async function applyEdits(
  { place, edits }: FileEdits,
  { target, adopt, hasCrlf }: Editing,
  workspace: Workspace,
): Promise<string[]> {
  const lineEdits = await withLines(workspace, place, edits, target.text);
  concerning(place.shown, () =>
    applyLineEdits(
      target,
      lineEdits.map((each) => ({ ...each, lines: each.lines.map(adopt) })),
    ),
  );
  const forgiven: string[] = [];
  for (const [index, edit] of edits.entries()) {
    if (kindOf(edit) !== "text") continue;
    const { oldText = "", newText, replaceAll } = edit;
    const subject = edits.length > 1 ? `${place.shown} edit ${index + 1}` : place.shown;
    const limit = workspace.settings.maxFileSize;
    const forgave = concerning(subject, () =>
      applyTextEdit(target, { oldText: adopt(oldText), newText: adopt(newText), replaceAll }, limit),
    );
    if (forgave) forgiven.push(forgave);
    if (hasCrlf && /(?<!\r)\n/.test(oldText)) forgiven.push("line ends (CRLF is kept)");
    await workspace.work.pause();
  }
  return forgiven;
}

export const edit = changingTool({
  name: "edit",
  description:
    "Replace oldText (must match once), lines startLine-endLine (numbered as before this call; endLine=startLine-1 inserts) or a symbol's whole declaration (its doc and attributes stay). One path, or several files.",
  input,
  unlisted: ["ignoreWhitespace"],

  async plan(args, workspace) {
    const draft = new Draft(workspace);
    const details = new Map<string, string>();
    const notes: string[] = [];
    for (const file of await byFile(args, workspace)) {
      const { place } = file;
      const { bytes, item } = await workspace.load(place);
      for (const revision of file.revisions)
        workspace.requireRevision(
          place,
          item.hash,
          revision,
          file.edits.some((each) => kindOf(each) !== "text"),
        );
      const editing = await openForEditing(place, bytes, args.encoding);
      notes.push(...forgivenNote(place.shown, await applyEdits(file, editing, workspace)));
      const edited = concerning(place.shown, editing.finish);
      details.set(place.path, edited.detail);
      await draft.write(place.path, item, edited.bytes, {
        content: { from: "bytes", bytes: edited.bytes, encoding: args.encoding },
      });
    }
    return { plan: draft.plan(), details, notes, dryRun: args.dryRun };
  },
});
