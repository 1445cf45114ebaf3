/** ripgrep reads UTF-8 and UTF-16. Notebooks and other encodings are handed to it as the text that `read` shows. */

import { attempt, ToolError } from "../base/errors.ts";
import { LIMITS, MIB } from "../base/limits.ts";
import { documentKind, readDocument } from "../documents/documents.ts";
import { isNotebook, openNotebook } from "../documents/notebooks.ts";
import { gunzipped } from "../hosts/gunzipped.ts";
import type { OpenFile } from "../hosts/host.ts";
import { readAll, sourceOf } from "../hosts/read-helpers.ts";
import { codecFor, decodeFile, encodingOr, isBinary, isWide, namesUtf8, SNIFF_BYTES } from "../text/encoding/codec.ts";
import type { Workspace } from "./workspace.ts";

/** With UTF-8 named as its encoding, a notebook is its JSON, as in `read`. */
export function isReadAsCells(path: string, encoding: string | undefined): boolean {
  return isNotebook(path) && !namesUtf8(encoding);
}

/** Undefined if the file is to be searched as it is. */
async function decoded(file: OpenFile, encoding: string | undefined): Promise<Buffer | undefined> {
  const bytes = (await readAll(file)) as Buffer;
  const codec = await codecFor(bytes, encodingOr(bytes, encoding));
  if (!isReadAsCells(file.path, encoding))
    return codec.name === "utf-8" ? undefined : Buffer.from(await decodeFile(bytes, codec.name));
  const notebook = await attempt(async () => openNotebook(await decodeFile(bytes, codec.name)));
  return notebook instanceof ToolError ? undefined : Buffer.from(notebook.text);
}

/** A log that was cut short under its writer starts with NUL bytes. What follows them tells whether it is text. */
async function afterHole(file: OpenFile, head: Buffer, { task }: Workspace): Promise<Buffer> {
  if (head.some(Boolean)) return head;
  const zeros = Buffer.alloc(MIB);
  for (let offset = 0; offset < file.size; offset += MIB) {
    await task.pause();
    const chunk = await file.read(offset, MIB);
    if (!chunk.equals(zeros.subarray(0, chunk.length)))
      return file.read(offset + chunk.findIndex(Boolean), SNIFF_BYTES);
  }
  return head;
}

/** `notes` tell what a document's text lacks. */
type Searched = (OpenFile & { notes?: string[] }) | "binary" | "too large to decode";

/** With `looksInside`, a document or a `.gz` file stands for what it holds. What is returned must be closed, unless it is `file`. */
export async function searchedText(
  workspace: Workspace,
  file: OpenFile,
  encoding: string | undefined,
  looksInside = false,
): Promise<Searched> {
  if (looksInside && !encoding && documentKind(file.path)) return documentText(workspace, file);
  const inner = looksInside ? await gunzipped(file, workspace.show(file.path), workspace.task) : undefined;
  const text = await asText(workspace, inner ?? file, encoding);
  if (text !== inner) await inner?.close();
  return typeof text === "string" || text === inner || !inner ? text : { ...text, decodedFrom: file };
}

async function documentText(workspace: Workspace, file: OpenFile): Promise<Searched> {
  const bytes = await readAll(file, LIMITS.documentBytes);
  if (!bytes) return "too large to decode";
  const { text, notes } = await readDocument(
    workspace.show(file.path),
    bytes,
    { kind: "document", isWhole: true, mediaBytes: 0 },
    workspace.task,
  );
  return {
    ...sourceOf(Buffer.from(text)),
    path: file.path,
    stat: file.stat,
    close: async () => {},
    decodedFrom: file,
    notes,
  };
}

async function asText(workspace: Workspace, file: OpenFile, encoding: string | undefined): Promise<Searched> {
  const head = await file.read(0, SNIFF_BYTES);
  if (isBinary(head) && isBinary(await afterHole(file, head, workspace)) && !isWide(encoding ?? "")) return "binary";
  const { name, bom } = await codecFor(head);
  const isDecoded = isReadAsCells(file.path, encoding) || (bom.length > 0 ? name.startsWith("utf-32") : encoding);
  if (!isDecoded) return file;
  if (file.size > LIMITS.documentBytes) return "too large to decode";
  const text = await workspace.cache.ofFile(
    `search ${encoding}`,
    file.stat,
    () => decoded(file, encoding),
    (bytes) => bytes?.length ?? 1,
  );
  return text
    ? { ...sourceOf(text), path: file.path, stat: file.stat, close: async () => {}, decodedFrom: file }
    : file;
}
