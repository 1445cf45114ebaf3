/** What kind of change lies between two versions of a file. */

/** A symbol, or a name that is passed on. The numbers are hashes. */
export interface Part {
  name: string;
  code: number;
  /** Of what other files can rely on. Absent if they cannot see it. */
  surface?: number;
  signature?: string;
  isType?: boolean;
}

export interface Shape {
  code: number;
  parts: Part[];
}

/** `comments` covers formatting too. */
export type ChangeKind = "exports" | "types" | "body" | "comments";

export interface Delta {
  kind: ChangeKind;
  /** Names on the surface. A member goes without saying where its holder is in the same list. */
  removed: string[];
  changed: string[];
  added: string[];
  /** Of the changed ones, those that it only passes on. */
  passedOn: string[];
  /** The innermost symbols whose code differs, though not their surface. */
  bodies: string[];
  /** The names whose users may break. */
  broken: string[];
}

export const NO_FILE: Shape = { code: 0, parts: [] };

function holderOf(name: string): string {
  return name.slice(0, Math.max(name.lastIndexOf("."), 0));
}

function outermost(parts: readonly Part[]): string[] {
  const names = new Set(parts.map(({ name }) => name));
  return [...names].filter((name) => !names.has(holderOf(name)));
}

export function deltaOf(before: Shape, after: Shape): Delta {
  const [old, now] = [before, after].map(({ parts }) => new Map(parts.map((part) => [part.name, part]))) as [
    Map<string, Part>,
    Map<string, Part>,
  ];
  const leftIn = (shape: Shape, other: Map<string, Part>): Part[] =>
    shape.parts.filter(({ name, surface }) => surface !== undefined && other.get(name)?.surface === undefined);
  const [removed, added] = [leftIn(before, now), leftIn(after, old)];
  const changed = after.parts.filter(({ name, surface }) => {
    const was = old.get(name)?.surface;
    return surface !== undefined && was !== undefined && was !== surface;
  });
  const onSurface = [...removed, ...changed, ...added];
  const differing = [
    ...after.parts.filter(({ name, code }) => old.get(name)?.code !== code),
    ...before.parts.filter(({ name }) => !now.has(name)),
  ];
  const told = new Set([...onSurface.map(({ name }) => name), ...differing.map(({ name }) => holderOf(name))]);
  // Whoever implements or builds a type must follow its members.
  const holders = onSurface.flatMap(({ name, isType }) => (isType && old.has(holderOf(name)) ? holderOf(name) : []));
  const isOfTypes = onSurface.every(({ isType }) => isType);
  return {
    kind: onSurface.length > 0 ? (isOfTypes ? "types" : "exports") : before.code === after.code ? "comments" : "body",
    removed: outermost(removed),
    changed: changed.map(({ name }) => name),
    added: outermost(added),
    passedOn: changed.filter(({ signature }) => signature === undefined).map(({ name }) => name),
    bodies: differing.map(({ name }) => name).filter((name) => !told.has(name)),
    broken: [...new Set([...outermost(removed), ...changed.map(({ name }) => name), ...holders])],
  };
}
