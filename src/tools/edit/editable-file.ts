/** What `edit` and `patch` share: opening a file's bytes as the text that `read` shows, and saying what changed. */
import { ToolError } from "../../base/errors.ts";
import { documentKind } from "../../documents/documents.ts";
import { isNotebook, openNotebook } from "../../documents/notebooks.ts";
import { difference } from "../../text/diff.ts";
import type { Editable } from "../../text/edits/editable-text.ts";
import { TextFile } from "../../text/encoding/text-file.ts";
import type { Place } from "../../workspace/place.ts";

export interface EditableFile {
  target: Editable;
  hasCrlf: boolean;
  /** A caller's text in the form that `target` holds. */
  adopt(text: string): string;
  /** The new bytes, and a few words such as `+2 -1 at line 40`. */
  finish(): { bytes: Buffer; detail: string };
}

/** Counting lines is a courtesy, and must not hold a change up. */
const COUNTING_MS = 200;

export function refuseDocument({ path, shown }: Place): void {
  const kind = documentKind(path);
  if (!kind) return;
  throw new ToolError(
    "NOT_TEXT",
    `${shown} is a ${kind} file: read shows text taken out of it, which cannot be written back.`,
    "Change it with a program made for it.",
  );
}

function lineCounts(before: string, after: string): string {
  const terminated = (text: string): string => (text === "" || text.endsWith("\n") ? text : `${text}\n`);
  const { added, removed, firstLine } = difference(terminated(before), terminated(after), COUNTING_MS);
  return `+${added} -${removed}${firstLine ? ` at line ${firstLine}` : ""}`;
}

/** With `raw`, a notebook is its JSON. */
export async function openForEditing(
  place: Place,
  bytes: Buffer,
  encoding?: string,
  raw = Boolean(encoding),
): Promise<EditableFile> {
  if (!encoding) refuseDocument(place);
  try {
    const file = await TextFile.open(bytes, encoding);
    const notebook = !raw && isNotebook(place.path) ? await openNotebook(file.content.text) : undefined;
    const target = notebook ?? file.content;
    const before = target.text;
    const finish = (): { bytes: Buffer; detail: string } => {
      if (notebook) file.content.replace(notebook.jsonSplices());
      return { bytes: file.toBytes(), detail: lineCounts(before, target.text) };
    };
    return { target, hasCrlf: file.content.hasCrlf, adopt: (text) => file.adopt(text), finish };
  } catch (error) {
    throw error instanceof ToolError ? error.within(place.shown) : error;
  }
}

export function forgivenNote(shown: string, forgiven: Iterable<string>): string[] {
  const kinds = [...new Set(forgiven)];
  return kinds.length > 0 ? [`${shown}: matched ignoring ${kinds.join(", ")}.`] : [];
}
