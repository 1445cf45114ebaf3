/** Decides what `read` makes of a file: text, a document's text, media, or just its type and size. */

import { isUtf8 } from "node:buffer";
import { attempt, ToolError } from "../../base/errors.ts";
import { formatSize } from "../../base/format.ts";
import { revisionOf } from "../../base/hash.ts";
import { LIMITS } from "../../base/limits.ts";
import { documentKind, parsePages, readDocument } from "../../documents/documents.ts";
import type { Request } from "../../documents/messages.ts";
import { isNotebook, openNotebook } from "../../documents/notebooks.ts";
import type { ByteSource, OpenFile } from "../../hosts/host.ts";
import { readAll, sourceOf } from "../../hosts/read-helpers.ts";
import { type Codec, codecFor, decodeFile, isBinary, SNIFF_BYTES, UTF8 } from "../../text/encoding/codec.ts";
import type { LineRange } from "../../text/lines.ts";
import type { Notebook } from "../../text/notebook.ts";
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
  /** A line above each page of the text. */
  heading?: string;
  notes?: string[];
  media?: Media[];
  /** A notebook's plots, by the line that names each. */
  plots?: Notebook["plots"];
}

export interface ViewOptions {
  encoding?: string;
  pages?: string;
  sheet?: string;
  formulas?: boolean;
  as?: "image";
  cursor?: string;
}

/** What the models behind MCP clients accept, or what can be made into that. Anything else would fail the whole conversation. */
const IMAGE = /^image\/(a?png|jpeg|gif|webp|tiff|avif)$/;
const AUDIO = /^audio\/(mpeg|wav|ogg|flac|aac|aiff|x-m4a|mp4)$/;

function derived(text: string, kind: string): View {
  return { kind, text: { source: sourceOf(Buffer.from(text)), codec: UTF8 } };
}

async function readerView(
  workspace: WorkspaceReader,
  shown: string,
  source: ByteSource,
  kind: Request["kind"],
  options: ViewOptions = {},
): Promise<View> {
  const bytes = await readAll(source, LIMITS.documentBytes);
  if (!bytes)
    throw new ToolError(
      "TOO_LARGE",
      `${shown} is over ${formatSize(LIMITS.documentBytes)}.`,
      "Split it by other means first.",
    );
  const { pages, sheet, formulas, as } = options;
  const request = {
    kind,
    pages: pages ? parsePages(pages) : undefined,
    sheet: sheet || undefined,
    formulas,
    asImage: as && true,
    mediaBytes: workspace.settings.maxMediaSize,
  };
  const { text, summary, heading, notes, pictures } = await readDocument(shown, bytes, request, workspace.task);
  const media = pictures?.map((picture): Media => ({ type: "image", ...picture }));
  return kind === "image" ? { kind: summary, media } : { ...derived(text, summary), heading, notes, media };
}

/** The plots that these lines name, as far as they can be sent, and a note on the others. */
export async function plotsAmong(
  workspace: WorkspaceReader,
  { plots = [] }: View,
  lines: readonly LineRange[],
): Promise<Pick<View, "media" | "notes">> {
  const named = plots.filter(({ line }) =>
    lines.some(({ startLine, endLine }) => startLine <= line && line <= endLine),
  );
  const [media, notes]: [Media[], string[]] = [[], []];
  for (const { line, data } of named.slice(0, LIMITS.pagePictures)) {
    const view = await attempt(() =>
      readerView(workspace, `The image in line ${line}`, sourceOf(Buffer.from(data, "base64")), "image"),
    );
    if (view instanceof ToolError) notes.push(view.problem);
    else media.push(...(view.media ?? []));
  }
  const next = named[LIMITS.pagePictures];
  return {
    media,
    notes: next ? [...notes, `The images from line ${next.line} on are not sent; read from there.`] : notes,
  };
}

async function binaryView(workspace: WorkspaceReader, place: Place, source: ByteSource, head: Buffer): Promise<View> {
  const mimeType = await binaryType(head);
  const kind = `${mimeType ?? "binary"}, ${formatSize(source.size)}`;
  if (!mimeType) return { kind: `${kind}; if it is text, pass encoding` };
  if (IMAGE.test(mimeType)) return readerView(workspace, place.shown, source, "image");
  if (!AUDIO.test(mimeType)) return { kind };
  const bytes = await readAll(source, workspace.settings.maxMediaSize);
  if (!bytes)
    return { kind: `${kind}; not sent, as clients take at most ${formatSize(workspace.settings.maxMediaSize)}` };
  return { kind, media: [{ type: "audio", mimeType, data: bytes.toString("base64") }] };
}

async function contentView(
  workspace: WorkspaceReader,
  place: Place,
  source: ByteSource,
  loaded: Loaded | undefined,
  options: ViewOptions,
): Promise<View> {
  const { encoding, pages, sheet, formulas } = options;
  const head = await source.read(0, SNIFF_BYTES);
  if (!encoding && (documentKind(place.path) || head.toString("latin1", 0, 5) === "%PDF-"))
    return readerView(workspace, place.shown, source, "document", options);
  if (pages || sheet || formulas)
    throw invalid(
      `${place.shown} has no ${pages ? "pages" : "sheets"}.`,
      "pages is for PDF and slides, and sheet for spreadsheets; use startLine.",
    );
  if (!encoding && isBinary(head)) return binaryView(workspace, place, source, head);
  if (!encoding && isNotebook(place.path)) {
    const bytes = loaded?.bytes ?? (await readAll(source, LIMITS.documentBytes));
    const notebook = bytes && (await openNotebook(await decodeFile(bytes), place.shown));
    if (notebook) return { ...derived(notebook.text, "notebook"), plots: notebook.plots };
  }
  const codec = await codecFor(head, encoding);
  const invalidUtf8 = loaded && codec.name === "utf-8" && !isUtf8(loaded.bytes);
  // A short image or sound may happen to hold no zero byte.
  const mimeType = invalidUtf8 && !encoding ? await binaryType(head) : undefined;
  if (mimeType && (IMAGE.test(mimeType) || AUDIO.test(mimeType))) return binaryView(workspace, place, source, head);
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
  const key = JSON.stringify([
    "read",
    place.path,
    options.encoding,
    options.pages,
    options.sheet,
    options.formulas,
    options.as,
  ]);
  return workspace.cache.ofFile(key, file.stat, make, ({ text }) =>
    text?.source === file ? undefined : text?.source.size,
  );
}
