import { isUtf8 } from "node:buffer";
import * as z from "zod";
import { attempt, ToolError, withSubject } from "../../base/errors.ts";
import { counted, formatSize } from "../../base/format.ts";
import { hashOf } from "../../base/hash.ts";
import { LIMITS, MIB } from "../../base/limits.ts";
import { type FileItem, hashIn } from "../../base/plan.ts";
import { isNotebook, openNotebook } from "../../documents/notebooks.ts";
import { readAll } from "../../hosts/read-helpers.ts";
import {
  codecFor,
  codecForNewFile,
  decodeFile,
  encodeExactly,
  isBinary,
  SNIFF_BYTES,
} from "../../text/encoding/codec.ts";
import { splitLines, toLf, usesCrlf } from "../../text/lines.ts";
import type { PlanDraft } from "../../workspace/draft.ts";
import type { Place } from "../../workspace/place.ts";
import { requireFile } from "../../workspace/place.ts";
import type { WorkspaceReader } from "../../workspace/workspace.ts";
import { batchOf, flag, invalid, optionalText } from "../arguments.ts";
import { changingTool } from "../tool.ts";
import { openForEditing, refuseDocument } from "./editable-file.ts";

const fileSchema = z.strictObject({
  path: z.string(),
  content: optionalText,
  overwrite: flag,
  append: flag,
  encoding: optionalText,
  revision: optionalText,
});
type NewFile = z.output<typeof fileSchema> & { content: string };

const FETCHED_TO_APPEND = MIB;
const JOINED = ", joined to the last line, which had no newline";

function fromBase64(content: string): Buffer {
  const compact = content.replace(/\s/g, "").replace(/={1,2}$/, "");
  if (/[^\w+/-]/.test(compact) || compact.length % 4 === 1)
    throw invalid("content is not valid base64.", "Check it, or drop encoding.");
  return Buffer.from(compact, "base64");
}

/** Text written over a text file takes on its encoding, BOM and CRLF, which the caller cannot see. A named encoding writes as given. */
async function replacementBytes(
  workspace: WorkspaceReader,
  place: Place,
  { content, encoding }: NewFile,
): Promise<Buffer> {
  const head =
    place.stat && !encoding
      ? await workspace.open(place, (file) => file.read(0, Math.min(file.size, workspace.settings.maxFileSize)))
      : undefined;
  const inherits = head !== undefined && !isBinary(head);
  const codec = inherits ? await codecFor(head) : await codecForNewFile(encoding);
  if (
    inherits &&
    codec.name === "utf-8" &&
    head.length === place.stat?.size &&
    !isUtf8(head) &&
    /[^\0-\x7f]/.test(content)
  ) {
    throw invalid(
      `${place.shown} is not valid UTF-8, so its encoding cannot be kept.`,
      'Pass its encoding, or "utf8" to convert it.',
    );
  }
  const text = inherits || codec.bom.length > 0 ? content.replace(/^\uFEFF/, "") : content;
  const ended =
    inherits && usesCrlf(codec.decode(head.subarray(0, SNIFF_BYTES))) ? toLf(text).replaceAll("\n", "\r\n") : text;
  return Buffer.concat([codec.bom, withSubject(place.shown, () => encodeExactly(codec, ended))]);
}

async function appendedBytes(place: Place, existing: Buffer, { content, encoding }: NewFile): Promise<Buffer> {
  if (encoding === "base64") return Buffer.concat([existing, fromBase64(content)]);
  const { target, adopt, finish } = await openForEditing(place, existing, encoding, true);
  const end = target.text.length;
  return withSubject(place.shown, () => {
    target.replace([{ start: end, end, text: adopt(existing.includes("\n") ? toLf(content) : content) }]);
    return finish().bytes;
  });
}

/** For a file too large to read and to keep. Its start tells its encoding and line ends. Returns what to say of it. */
async function draftTail(
  workspace: WorkspaceReader,
  draft: PlanDraft,
  place: Place,
  file: NewFile,
  lines?: string,
): Promise<string> {
  if (file.revision) throw invalid(`${place.shown} is too large to have a revision.`, "Leave revision out.");
  const [stat, head, end] = await workspace.open(
    place,
    async (open) =>
      [open.stat, await open.read(0, SNIFF_BYTES), await open.read(Math.max(open.size - 4, 0), 4)] as const,
  );
  if (!file.encoding && isBinary(head))
    throw new ToolError("NOT_TEXT", `${place.shown} is binary.`, 'To append bytes, pass encoding "base64".');
  const codec = await codecFor(head, lines ? file.encoding : undefined);
  const text = usesCrlf(codec.decode(head)) ? toLf(file.content).replaceAll("\n", "\r\n") : file.content;
  const bytes = lines ? withSubject(place.shown, () => encodeExactly(codec, text)) : fromBase64(file.content);
  const before: FileItem = { kind: "file", size: stat.size, mode: stat.mode };
  const after = { ...before, size: stat.size + bytes.length, tail: { size: bytes.length, hash: hashOf(bytes) } };
  if (bytes.length > 0) await draft.changeTail(place.path, before, after, { from: "tail", bytes });
  const joins = lines && !/^\r?\n/.test(text) && !codec.decode(end).endsWith("\n");
  return `(appended ${lines ?? formatSize(bytes.length)}${joins ? JOINED : ""})`;
}

/** `read` shows a document or a notebook as plain text, and that text written back would destroy it. */
async function refuseBreakingDocument(
  workspace: WorkspaceReader,
  place: Place,
  { content, append }: NewFile,
): Promise<void> {
  refuseDocument(place);
  if (!isNotebook(place.path)) return;
  const isValid = async (json: string): Promise<boolean> =>
    !((await attempt(() => openNotebook(json))) instanceof ToolError);
  if (!append && (await isValid(content.replace(/^\uFEFF/, "")))) return;
  const bytes = await workspace.open(place, (file) => readAll(file, LIMITS.documentBytes));
  if (bytes && !(await isValid(await decodeFile(bytes)))) return;
  throw invalid(
    `${place.shown} is a notebook, and would no longer be one.`,
    "Change its cells with edit, or write all of its JSON.",
  );
}

async function draftFile(
  workspace: WorkspaceReader,
  draft: PlanDraft,
  file: NewFile,
): Promise<[path: string, detail: string]> {
  const place = requireFile(await workspace.locate(file.path, { access: "write" }));
  if (draft.touches(place.path)) throw invalid(`${place.shown} is named twice.`, "Name each file once.");
  if (place.stat?.size && !file.encoding) await refuseBreakingDocument(workspace, place, file);
  const size = file.encoding === "base64" ? undefined : counted(splitLines(file.content).length, "line");
  const keptUpTo =
    workspace.guard.hostOf(place.path) && !file.revision ? FETCHED_TO_APPEND : workspace.settings.maxFileSize;
  if (file.append && place.stat && place.stat.size + file.content.length > keptUpTo && place.stat.size > 0)
    return [place.path, await draftTail(workspace, draft, place, file, size)];
  if (file.append && place.stat) {
    const { bytes, item } = await workspace.load(place);
    workspace.requireRevision(place, item.hash, file.revision);
    const appended = await appendedBytes(place, bytes, file);
    const append = appended.subarray(0, bytes.length).equals(bytes);
    await draft.write(place.path, item, appended, { content: { from: "bytes", bytes: appended, append } });
    const joins = size && !/^\r?\n/.test(file.content) && /[^\n]$/.test((await decodeFile(bytes)).slice(-1));
    return [place.path, `(appended ${size ?? formatSize(appended.length - bytes.length)}${joins ? JOINED : ""})`];
  }
  const before = (await draft.itemAt(place.path)) as FileItem | undefined;
  if (file.revision) workspace.requireRevision(place, hashIn(before), file.revision);
  else if (before) workspace.requireAsSeen(place, hashIn(before), "content");
  const bytes = file.encoding === "base64" ? fromBase64(file.content) : await replacementBytes(workspace, place, file);
  if (before && !file.overwrite)
    draft.warn({ reason: `${place.shown} exists and would be overwritten.`, alternative: "set overwrite" });
  await draft.write(place.path, before, bytes);
  return [place.path, `(${before ? "overwritten, " : ""}${size ?? formatSize(bytes.length)})`];
}

export const create = changingTool({
  name: "create",
  description: 'Write files, making parents. A path ending in / makes a folder. encoding "base64" writes bytes.',
  uses: ["workspace", "draft"],
  input: z.strictObject({ files: batchOf(fileSchema) }),

  async run({ files }, { workspace, draft }) {
    const details = new Map<string, string>();
    await workspace.locateAhead(
      files.map(({ path }) => path),
      { access: "write" },
    );
    for (const { content, ...file } of files) {
      await workspace.task.pause();
      if (file.append && file.overwrite) throw invalid("append and overwrite exclude each other.", "Set one.");
      if (workspace.endsInSeparator(file.path)) {
        if (content)
          throw invalid(`${file.path} ends in /, so it is a folder and cannot have content.`, "Add a file name.");
        await draft.makeFolder((await workspace.locate(file.path, { access: "write" })).path);
      } else if (content === undefined) {
        throw new ToolError(
          "INVALID_INPUT",
          `content is missing for ${file.path}.`,
          'Pass "" for an empty file, or end the path in / for a folder.',
        );
      } else details.set(...(await draftFile(workspace, draft, { ...file, content })));
    }
    return { kind: "files", plan: draft.plan(), details };
  },
});
