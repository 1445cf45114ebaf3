import * as z from "zod";
import { counted } from "../../base/format.ts";
import { groupBy } from "../../base/group-by.ts";
import type { Outside } from "../../index/queries/dependencies.ts";
import type { Scope } from "../../index/worker/messages.ts";
import { codeLanguageOf, isProgramText } from "../../languages/languages.ts";
import { escapeUnprintable } from "../../policy/path-syntax.ts";
import { optionalText } from "../arguments.ts";
import type { CodeIndexReader } from "../capabilities.ts";
import { readingTool } from "../tool.ts";

/** Where all of a project's groups are listed. */
const NAMED_MEMBERS = 8;

const output = z.object({
  files: z.array(z.object({ path: z.string(), depth: z.int(), kind: z.enum(["import", "use"]) })).optional(),
  packages: z.array(z.object({ name: z.string(), files: z.int() })).optional(),
  unresolved: z.array(z.object({ path: z.string(), line: z.int(), source: z.string() })).optional(),
  groups: z
    .array(z.object({ size: z.int(), files: z.array(z.string()), loop: z.array(z.string()).optional() }))
    .optional(),
  instead: optionalText,
});
type Data = z.output<typeof output>;

/** The most used package first. */
export function outsideData(
  index: CodeIndexReader,
  answers: readonly Outside[],
): Required<Pick<Data, "packages" | "unresolved">> {
  const uses = index.visible(answers.flatMap(({ packages }) => packages));
  return {
    packages: [...groupBy(uses, ({ name }) => escapeUnprintable(name))]
      .map(([name, { length }]) => ({ name, files: length }))
      .sort((a, b) => b.files - a.files),
    unresolved: index
      .visible(answers.flatMap(({ unresolved }) => unresolved))
      .map((each) => ({ ...each, source: escapeUnprintable(each.source) })),
  };
}

async function gathered<T>(answers: AsyncIterable<[number, T]>): Promise<T[]> {
  const all: T[] = [];
  for await (const [, answer] of answers) all.push(answer);
  return all;
}

async function groupsIn(index: CodeIndexReader, scopes: Scope[], show: "cycles" | "clusters"): Promise<Data> {
  const shown = (paths: string[]): string[] => paths.flatMap((path) => index.shown(path) ?? []);
  const most = show === "clusters" && scopes[0]?.isFolder ? NAMED_MEMBERS : Infinity;
  const groups = (await gathered(index.askEach(scopes, "groups", () => ({ show })))).flat().map(({ files, loop }) => {
    const members = shown(files);
    const isWhole = loop && shown(loop).length === loop.length;
    return { size: members.length, files: members.slice(0, most), loop: isWhole ? shown(loop) : undefined };
  });
  return { groups: groups.filter(({ size }) => size > 1) };
}

function groupText({ size, files, loop }: NonNullable<Data["groups"]>[number]): string {
  if (!loop) return `${counted(size, "file")}: ${files.join(", ")}${size > files.length ? ", …" : ""}`;
  const inLoop = new Set(loop);
  const others = files.filter((path) => !inLoop.has(path));
  return (
    [...loop, loop[0]].join(" -> ") +
    (others.length > 0 ? `\n ${others.length} more in its tangle: ${others.join(", ")}` : "")
  );
}

export const dependencies = readingTool({
  name: "dependencies",
  description:
    "What a file or folder imports (default), or who imports it and so may break, to depth; or its outside packages, import cycles or clusters.",
  uses: ["workspace", "codeIndex"],
  input: z.strictObject({
    path: optionalText,
    show: z.enum(["imports", "importers", "packages", "cycles", "clusters"]).optional(),
    depth: z.int().min(1).optional(),
    cursor: optionalText,
  }),
  output,

  async run({ path, show = "imports", depth = 1 }, { workspace, codeIndex: index }) {
    const scopes = await index.scopes(path);
    const data: Data = show === "cycles" || show === "clusters" ? await groupsIn(index, scopes, show) : {};
    if (show === "imports" || show === "importers")
      data.files = index.visible(
        (await gathered(index.askEach(scopes, "dependencies", () => ({ show, depth })))).flat(),
      );
    if (show === "imports" || show === "packages")
      Object.assign(data, outsideData(index, await gathered(index.askEach(scopes, "outside", () => ({ depth })))));
    await workspace.showedSites(data.unresolved ?? []);
    const known = (data.files ?? []).map(({ path: shown }) => shown);
    const imported = scopes.map((scope) => scope.path);
    const unparsed = show === "importers" ? await index.mentionNotes(scopes, { imported }, known) : [];
    const isEmpty = Object.values(data).every(({ length }) => length === 0);
    const isRoot = show.startsWith("import") && scopes.every((scope) => scope.path === scope.root);
    const name = scopes[0]?.isFolder === false ? workspace.paths.basename(scopes[0].path) : undefined;
    const isOther = isEmpty && name !== undefined && !codeLanguageOf(name);
    const isUnknown = isOther && show !== "importers" && isProgramText(name);
    if (isUnknown) data.instead = "Unknown: Haft cannot parse its language. Read its imports.";
    else if (isEmpty && unparsed.length > 0) data.instead = "None for certain.";
    const hint =
      isOther && !isProgramText(name)
        ? ["It is not a source file."]
        : isRoot
          ? ["Files are listed only across the edge of path; pass a file or folder."]
          : [];
    return { data, notes: [...hint, ...unparsed, ...index.notes(isEmpty ? "all" : "gaps")] };
  },

  render({ files = [], packages = [], unresolved = [], groups = [], instead = "None." }) {
    const names = packages.map(({ name, files: count }) => (count > 1 ? `${name} (${count})` : name));
    const lines = [
      ...files.flatMap(({ path, depth, kind }, at) => [
        ...(depth > (files[at - 1]?.depth ?? 1) ? [`depth ${depth}:`] : []),
        kind === "use" ? `${path} (no import)` : path,
      ]),
      ...(names.length > 0 ? [`packages: ${names.join(", ")}`] : []),
      ...unresolved.map(({ path, line, source }) => `unresolved: ${source} at ${path}:${line}`),
      ...groups.map(groupText),
    ];
    return lines.join("\n") || instead;
  },
});
