/** Decides what `read` makes of a file: text, a document's text, media, or just its type and size. */

import { isUtf8 } from "node:buffer";
import { ToolError } from "../../base/errors.ts";
import { formatSize } from "../../base/format.ts";
import { revisionOf } from "../../base/hash.ts";
import { LIMITS } from "../../base/limits.ts";
import { type DocumentKind, documentKind, parsePages, readDocument } from "../../documents/documents.ts";
import { isNotebook, openNotebook } from "../../documents/notebooks.ts";
import type { ByteSource, OpenFile } from "../../hosts/host.ts";
import { readAll, sourceOf } from "../../hosts/read-helpers.ts";
import { type Codec, codecFor, decodeFile, isBinary, SNIFF_BYTES, UTF8 } from "../../text/encoding/codec.ts";
import { LineReader } from "../../workspace/line-reader.ts";
import type { Place } from "../../workspace/place.ts";
import type { Loaded, WorkspaceReader } from "../../workspace/workspace.ts";
import { invalid } from "../arguments.ts";
import type { Media } from "../tool.ts";
import { binaryType } from "./file-types.ts";

export interface TextView {
  source: ByteSource;
  codec: Codec;
  /** Known only if all of it is in memory. */
  totalLines?: number;
  invalidUtf8?: boolean;
}

export interface View {
  hash?: string;
  rev?: string;
  /** What it is, unless it is plain UTF-8 text. */
  kind?: string;
  text?: TextView;
  media?: Media;
  mediaSize?: number;
}

export interface ViewOptions {
  encoding?: string;
  pages?: string;
  sheet?: string;
  cursor?: string;
}

/** What the models behind MCP clients accept. Anything else would fail the whole conversation. */
const MEDIA = /^(image\/(png|jpeg|gif|webp)|audio\/(mpeg|wav|ogg|flac|aac|aiff|x-m4a|mp4))$/;

function derived(text: string, kind: string): View {
  return { kind, text: { source: sourceOf(Buffer.from(text)), codec: UTF8 } };
}

async function documentView(
  workspace: WorkspaceReader,
  place: Place,
  source: ByteSource,
  kind: DocumentKind,
  { pages, sheet }: ViewOptions,
): Promise<View> {
  const bytes = await readAll(source, LIMITS.documentBytes);
  if (!bytes)
    throw new ToolError(
      "TOO_LARGE",
      `${place.shown} is over ${formatSize(LIMITS.documentBytes)}.`,
      "Split it by other means first.",
    );
  const request = { kind, pages: pages && kind === "pdf" ? parsePages(pages) : undefined, sheet: sheet || undefined };
  const { text, summary } = await readDocument(place.shown, bytes, request, workspace.task);
  return derived(text, summary);
}

async function binaryView(workspace: WorkspaceReader, source: ByteSource, head: Buffer): Promise<View> {
  const mimeType = await binaryType(head);
  const kind = `${mimeType ?? "binary"}, ${formatSize(source.size)}`;
  if (!mimeType) return { kind: `${kind}; if it is text, pass encoding` };
  if (!MEDIA.test(mimeType)) return { kind };
  const bytes = await readAll(source, workspace.settings.maxMediaSize);
  if (!bytes)
    return { kind: `${kind}; not sent, as clients take at most ${formatSize(workspace.settings.maxMediaSize)}` };
  const type = mimeType.startsWith("image") ? "image" : "audio";
  return { kind, media: { type, mimeType, data: bytes.toString("base64") }, mediaSize: bytes.length };
}

async function contentView(
  workspace: WorkspaceReader,
  place: Place,
  source: ByteSource,
  loaded: Loaded | undefined,
  options: ViewOptions,
): Promise<View> {
  const { encoding, pages, sheet } = options;
  const document = encoding ? undefined : documentKind(place.path);
  if ((pages && document !== "pdf") || (sheet && document !== "xlsx")) {
    throw invalid(
      `${place.shown} has no ${pages && document !== "pdf" ? "pages" : "sheets"}.`,
      "pages is for PDF and sheet for XLSX; use startLine.",
    );
  }
  if (document) return documentView(workspace, place, source, document, options);
  const head = await source.read(0, SNIFF_BYTES);
  if (!encoding && isBinary(head)) return binaryView(workspace, source, head);
  if (!encoding && isNotebook(place.path)) {
    const bytes = loaded?.bytes ?? (await readAll(source, LIMITS.documentBytes));
    if (bytes) return derived((await openNotebook(await decodeFile(bytes), place.shown)).text, "notebook");
  }
  const codec = await codecFor(head, encoding);
  const invalidUtf8 = loaded && codec.name === "utf-8" && !isUtf8(loaded.bytes);
  // A short image or sound may happen to hold no zero byte.
  if (invalidUtf8 && !encoding && MEDIA.test((await binaryType(head)) ?? ""))
    return binaryView(workspace, source, head);
  return {
    kind: codec.name === "utf-8" ? undefined : codec.name,
    text: { source, codec, invalidUtf8 },
  };
}

export function viewOf(workspace: WorkspaceReader, place: Place, file: OpenFile, options: ViewOptions): Promise<View> {
  const make = async (): Promise<View> => {
    const loaded = await workspace.loadOpen(file);
    const view = await contentView(workspace, place, loaded ? sourceOf(loaded.bytes) : file, loaded, options);
    const { text } = view;
    if (text && text.source !== file)
      text.totalLines = await new LineReader(text.source, text.codec, workspace.task).count();
    if (file.decodedFrom) return { ...view, kind: ["gzip", view.kind].filter(Boolean).join(", ") };
    return loaded ? { ...view, hash: loaded.item.hash, rev: revisionOf(loaded.item.hash) } : view;
  };
  if (!options.cursor) return make();
  const key = JSON.stringify(["read", place.path, options.encoding, options.pages, options.sheet]);
  return workspace.cache.ofFile(key, file.stat, make, ({ text }) =>
    text?.source === file ? undefined : text?.source.size,
  );
}
