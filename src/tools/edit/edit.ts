import * as z from "zod";
import { withSubject } from "../../base/errors.ts";
import { applyLineEdits } from "../../text/edits/line-edits.ts";
import { applyTextEdits } from "../../text/edits/text-edits.ts";
import { splitLines, toLf } from "../../text/lines.ts";
import { symbolEditsAsLines } from "../../workspace/code/symbol-edits.ts";
import type { Existing } from "../../workspace/place.ts";
import type { WorkspaceReader } from "../../workspace/workspace.ts";
import { batchOf, flag, invalid, lineNumber, optionalText } from "../arguments.ts";
import { changingTool } from "../tool.ts";
import { type EditableFile, forgivenNote, openForEditing } from "./editable-file.ts";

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
  workspace: WorkspaceReader,
): Promise<FileEdits[]> {
  if (files ? path || edits : path === undefined || !edits)
    throw invalid("Either path and edits, or files, is needed.", "Pass one of the two.");
  if (revision && files && files.length > 1)
    throw invalid("One revision cannot hold for several files.", "Put each file's own in files.");
  const joined = new Map<string, FileEdits>();
  await workspace.locateAhead(files?.map((each) => each.path) ?? [], { access: "write", isRead: true });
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

/** Returns notes on what had to be forgiven, or was dropped. */
async function applyEdits(
  { place, edits, revisions }: FileEdits,
  { target, adopt, hasCrlf }: EditableFile,
  hash: string,
  workspace: WorkspaceReader,
): Promise<string[]> {
  const adopted = edits.map((edit, index) => {
    const subject = edits.length > 1 ? `${place.shown} edit ${index + 1}` : place.shown;
    const [oldText = "", newText = ""] = withSubject(subject, () =>
      [edit.oldText ?? "", edit.newText].map((text) => adopt(toLf(text))),
    );
    return { ...(edit as Required<Edit>), kind: kindOf(edit), oldText, newText, subject };
  });
  const ofKind = (wanted: ReturnType<typeof kindOf>): typeof adopted => adopted.filter(({ kind }) => kind === wanted);
  const symbols = await symbolEditsAsLines(workspace, place, target.text, ofKind("symbol"));
  const lineEdits = [
    ...ofKind("lines").map((edit) => ({ ...edit, lines: splitLines(edit.newText) })),
    ...symbols.edits,
  ];
  if (revisions.some((revision) => !revision)) workspace.requireAsSeen(place, hash, lineEdits);
  withSubject(place.shown, () => applyLineEdits(target, lineEdits));
  const forgiven: string[] = [];
  for (const some of applyTextEdits(target, ofKind("text"), workspace.settings.maxFileSize)) {
    forgiven.push(...some);
    await workspace.task.pause();
  }
  if (hasCrlf && edits.some(({ oldText = "" }) => /(?<!\r)\n/.test(oldText))) forgiven.push("line ends (CRLF is kept)");
  return [...symbols.notes, ...forgivenNote(place.shown, forgiven)];
}

export const edit = changingTool({
  name: "edit",
  description:
    "Replace oldText (must match once), lines startLine-endLine (numbered as before this call; endLine=startLine-1 inserts) or a symbol's whole declaration (its doc and attributes stay unless given). One path, or several files.",
  uses: ["workspace", "draft"],
  input,
  unlisted: ["ignoreWhitespace"],

  async run(args, { workspace, draft }) {
    const details = new Map<string, string>();
    const notes: string[] = [];
    for (const file of await byFile(args, workspace)) {
      const { place } = file;
      const { bytes, item } = await workspace.load(place);
      for (const revision of file.revisions) workspace.requireRevision(place, item.hash, revision);
      const editing = await openForEditing(place, bytes, args.encoding);
      notes.push(...(await applyEdits(file, editing, item.hash, workspace)));
      const edited = withSubject(place.shown, editing.finish);
      details.set(place.path, edited.detail);
      await draft.write(place.path, item, edited.bytes, {
        content: { from: "bytes", bytes: edited.bytes, encoding: args.encoding },
      });
    }
    return { kind: "files", plan: draft.plan(), details, notes };
  },
});
