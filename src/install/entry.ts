/** A server's entry in a client's config. */

import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { ToolError } from "../base/errors.ts";
import { TextFile } from "../text/encoding/text-file.ts";
import type { Client } from "./clients.ts";
import { bytesAt, type FileChange, marked } from "./file-change.ts";
import { type Format, inline, isTable, Unreadable } from "./formats/format.ts";
import { foldersIn } from "./restrictions.ts";

type Entry = Record<string, unknown>;
type Dialect = Pick<Client, "format" | "key">;

export function snippet({ format, key }: Dialect, name: string, entry: Entry): string {
  return format.set("", [key, name], entry)[0]?.text ?? "";
}

function serversIn({ format, key }: Dialect, text: string): { rest: Entry; servers: Entry } {
  const data = format.parse(text) ?? {};
  if (!isTable(data) || !isTable(data[key] ?? {})) throw new Unreadable(undefined);
  const { [key]: servers, ...rest } = data;
  return { rest, servers: { ...(servers as Entry) } };
}

function untouched(path: string, problem: string, next: string): ToolError {
  return new ToolError("INVALID_INPUT", `${path} ${problem}, and was left untouched.`, next);
}

export async function opened(
  client: Dialect,
  path: string,
  bytes: Buffer,
): Promise<{ file: TextFile; rest: Entry; servers: Entry }> {
  try {
    const file = await TextFile.open(bytes);
    return { file, ...serversIn(client, file.content.text) };
  } catch (error) {
    const place = error instanceof Unreadable ? error.message : "";
    throw untouched(path, `is not a valid ${client.format.name} config${place}`, "Mend it, then run this again.");
  }
}

function wordsOf(entry: unknown): string[] {
  return isTable(entry) ? [entry.command ?? [], entry.args ?? []].flat().map(String) : [];
}

function isHafts(name: string, entry: unknown): boolean {
  return (
    name === "haft" ||
    wordsOf(entry)
      .slice(0, 2)
      .some((word) => /^haft(\.js)?$/.test(basename(word)))
  );
}

/** The command lines of the entries that start Haft, under whatever name. */
export async function installedCommands(client: Dialect, path: string): Promise<string[][]> {
  const bytes = bytesAt(path);
  const servers = Object.entries(bytes ? (await opened(client, path, bytes)).servers : {});
  return servers.filter(([name, entry]) => isHafts(name, entry)).map(([, entry]) => wordsOf(entry));
}

/** The command line of one entry. */
export async function commandOf(
  client: Dialect,
  path: string,
  name: string,
): Promise<{ entry: Entry; words: string[]; isHafts: boolean; hasFoldersInEnv: boolean }> {
  const bytes = bytesAt(path);
  const entry = bytes && (await opened(client, path, bytes)).servers[name];
  return {
    entry: isTable(entry) ? entry : {},
    words: wordsOf(entry),
    isHafts: isHafts(name, entry),
    hasFoldersInEnv: /"FS_ALLOWED_DIRS":"[^"]/.test(JSON.stringify(entry ?? {})),
  };
}

/** What the user may not expect of an entry that takes the old one's place. */
function surprises(old: Entry, entry: Entry): string[] {
  const dropped = foldersIn(wordsOf(old)).filter((folder) => !wordsOf(entry).includes(folder));
  return [
    ...(dropped.length > 0 ? [`It no longer names ${dropped.join(", ")}. To keep a folder, name it again.`] : []),
    ...(old.disabled === true || old.enabled === false ? ["The entry is switched off, and stays so."] : []),
  ];
}

function isJust(client: Dialect, text: string, wanted: { rest: Entry; servers: Entry }): boolean {
  try {
    return isDeepStrictEqual(structuredClone(serversIn(client, text)), structuredClone(wanted));
  } catch {
    return false;
  }
}

function update(file: TextFile, format: Format, keys: string[], old: unknown, entry: Entry | undefined): void {
  const { content } = file;
  const set = (path: string[], value: unknown): void =>
    content.replace(
      format.set(content.text, path, value).map((splice) => ({ ...splice, text: file.adopt(splice.text) })),
    );
  if (!entry) content.replace(format.remove(content.text, keys));
  else if (!isTable(old)) set(keys, entry);
  else
    for (const [key, value] of Object.entries(entry))
      if (!isDeepStrictEqual(old[key], value)) set([...keys, key], value);
}

/** Sets the entry, keeping what else the user has put in it. With none, removes it. */
export async function entryChange(client: Dialect, path: string, name: string, entry?: Entry): Promise<FileChange> {
  const before = bytesAt(path);
  const { file, rest, servers } = await opened(client, path, before ?? Buffer.alloc(0));
  const { [name]: old, ...others } = servers;
  if (!entry && old === undefined) return { path, before, after: before };
  if (!entry && !isHafts(name, old))
    throw untouched(path, `has a server ${name} that is not Haft`, "Check the --name, or remove that one by hand.");
  if (entry && isTable(old) && !old.command)
    throw untouched(
      path,
      `has a server ${name} that is no command`,
      "Choose another --name, or remove that one by hand.",
    );

  update(file, client.format, [client.key, name], old, entry);
  const merged = entry && { [name]: { ...(isTable(old) && old), ...entry } };
  if (!isJust(client, file.content.text, { rest, servers: { ...others, ...merged } })) {
    const byHand = entry ? `Add this by hand:\n${snippet(client, name, entry)}` : `Remove ${name} by hand.`;
    throw untouched(path, "is laid out in a way that Haft cannot change safely", byHand);
  }
  const oldLine = isTable(old) ? `${name}: ${inline(wordsOf(old))}` : undefined;
  const shown = [
    oldLine && marked("-", oldLine),
    entry && marked("+", snippet(client, name, entry)),
    ...(entry && isTable(old) ? surprises(old, entry) : []),
  ];
  return { path, before, after: file.toBytes(), shown: shown.filter(Boolean).join("\n") };
}
