/** For a server that renames a member in one class only: the same member in its bases, heirs and stubs. */

import { ToolError } from "../../base/errors.ts";
import type { LineFacts } from "../../index/queries/declarations.ts";
import type { Spot } from "../../lsp/document.ts";
import { Document, spotKey } from "../../lsp/document.ts";
import { ServerRefusal } from "../../lsp/server-process.ts";
import type { Turn } from "./server-access.ts";
import { definitionsAt, isInLibrary } from "./server-access.ts";

type Holder = { path: string; name: string; startLine: number; endLine: number };

/** Where a class's own lines declare a member: as a symbol, or by assigning to `self`. */
async function declaredIn(turn: Turn, holder: Holder, word: string): Promise<Spot[]> {
  const document = await turn.session.open(holder.path);
  if (!document) return [];
  const spots = document
    .spotsOf(word)
    .filter((spot) => document.lineOf(spot) >= holder.startLine && document.lineOf(spot) <= holder.endLine);
  const facts = await turn.index.ask(turn.project, "lineFacts", {
    lines: spots.map((spot) => ({ path: holder.path, line: document.lineOf(spot), word })),
  });
  return spots.filter((spot, at) => {
    const [offset, { declares, within = "" }] = [document.offsetOf(spot), facts[at] as LineFacts];
    const isFirst = spots[at - 1]?.line !== spot.line;
    const isOwn =
      within.startsWith(`${holder.name}.`) &&
      /\b(self|cls)\.$/.test(document.text.slice(Math.max(offset - 6, 0), offset));
    return (
      (isFirst && declares?.fullName === `${holder.name}.${word}`) ||
      (isOwn && /^\s*(:[^=\n]+)?=(?!=)/.test(document.text.substr(offset + word.length, 200)))
    );
  });
}

/** Where the server finds what a class inherits under a name. */
async function inheritedBy({ session }: Turn, holder: Holder, word: string): Promise<Spot[]> {
  const text = `${(await session.open(holder.path))?.text}${session.spec.inherited?.(holder.name, word)}`;
  await session.overlay(new Map([[holder.path, text]]));
  const found = await session.locations(
    "definition",
    new Document(holder.path, text).spotAt(text.length - word.length),
  );
  await session.overlay(new Map());
  return found;
}

/** The interfaces' methods that a method implements, their other implementations, and so on. */
async function implementationsAround(turn: Turn, origin: Spot, name: string): Promise<Spot[]> {
  const found = new Map([[spotKey(origin), origin]]);
  for (const spot of found.values()) {
    const related = await turn.session
      .locations("implementation", spot)
      .catch((error: unknown) => (error instanceof ServerRefusal ? [] : Promise.reject(error)));
    const isConcrete = (await turn.session.open(spot.path))?.lineText(spot).startsWith("func");
    // Nothing would tell that `String` is no longer called.
    if (
      isConcrete &&
      related.some((each) => isInLibrary(turn, each.path) && !/[\\/](internal|vendor)[\\/]/.test(each.path))
    )
      throw new ToolError(
        "INVALID_INPUT",
        `${name} implements a library's interface, which would no longer find it.`,
        "Keep its name.",
      );
    for (const each of related) if (!isInLibrary(turn, each.path)) found.set(spotKey(each), each);
  }
  return [...found.values()].slice(1);
}

/** Refuses where a library's class has the member, or where a related class has the new name. */
export async function overridesOf(turn: Turn, origin: Spot, name: string, newName: string): Promise<Spot[]> {
  const { session, index, project } = turn;
  if (session.spec.isStructural) return implementationsAround(turn, origin, name);
  const line = (await session.open(origin.path))?.lineOf(origin) ?? 0;
  const holders = session.spec.inherited
    ? await index.ask({ ...project, path: origin.path, isFolder: false }, "relatedClasses", { line, name })
    : [];
  const found: Spot[] = [];
  for (const holder of holders) {
    const own = await declaredIn(turn, holder, name);
    if (holder === holders[0] && !own.some((spot) => spot.line === origin.line)) return [];
    const taken = [
      ...(await declaredIn(turn, holder, newName)),
      ...(own.length > 0 ? await inheritedBy(turn, holder, newName) : []),
    ];
    if (taken.length > 0)
      throw new ToolError(
        "ALREADY_EXISTS",
        `${holder.name} has a member ${newName} already, or inherits one.`,
        "Choose another name.",
      );
    const inherited = own.length > 0 ? await inheritedBy(turn, holder, name) : [];
    if (inherited.some((spot) => isInLibrary(turn, spot.path)))
      throw new ToolError(
        "INVALID_INPUT",
        `${holder.name}.${name} overrides a member of a library's class, which would no longer find it.`,
        "Keep its name.",
      );
    found.push(...own, ...inherited);
  }
  return found;
}

/** The same parameter or field in the stub beside its module, which is all that other files see. */
export async function inStub(turn: Turn, origin: Spot, word: string, isMember: boolean): Promise<Spot[]> {
  const { session, index, project } = turn;
  const path = session.spec.stubOf?.(origin.path);
  const spots = (path && turn.reads(path) && (await session.open(path))?.spotsOf(word)) || [];
  if (spots.length === 0) return [];
  const lines = [origin, ...spots].map((spot) => ({ path: spot.path, line: spot.line + 1, word }));
  const [own, ...theirs] = await index.ask(project, "lineFacts", { lines });
  if (isMember) {
    const fullName = own?.declares?.fullName ?? own?.within?.replace(/[^.]*$/, word);
    return spots.filter((_, at) => fullName !== undefined && theirs[at]?.declares?.fullName === fullName);
  }
  const inFunction = spots.filter((_, at) => theirs[at]?.within === own?.within);
  const definitions = await definitionsAt(turn, inFunction);
  return inFunction.filter((spot) => definitions.get(spot)?.some((each) => spotKey(each) === spotKey(spot)));
}
