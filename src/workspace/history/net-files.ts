/** What a run of steps comes to for each path, by the journal alone. */

import type { PlatformPath } from "node:path";
import { ancestors, isWithin } from "../../base/paths.ts";
import { type Item, modeOf, type Step, sameItem, tailOf } from "../../base/plan.ts";

export interface NetFile extends Pick<Step, "path" | "source" | "before" | "after"> {
  /** Where it was at first, also if only a folder above it has moved. */
  origin: string;
  /** What has moved to its name, if it is gone. */
  successor?: Item;
  /** What has moved away from its name, if it is new. */
  predecessor?: Item;
  /** What it was between the steps. */
  between: (Item | undefined)[];
  /** Whether something else changed it between two of them. */
  isMixed: boolean;
  /** The paths that its steps named. */
  names: Set<string>;
}

function isUnchanged({ path, source = path, before, after }: NetFile): boolean {
  return (
    source === path &&
    sameItem(before, after) &&
    (modeOf(before) ?? modeOf(after)) === (modeOf(after) ?? modeOf(before))
  );
}

/** `path` under the other name of the nearest folder above it that has one. */
function renamed(path: string, otherName: (folder: string) => string | undefined, paths: PlatformPath): string {
  const folder = [...ancestors(paths.dirname(path), paths)].find(otherName);
  return folder ? otherName(folder) + path.slice(folder.length) : path;
}

/** Follows each entry through its moves, to its end. */
function follow(steps: readonly Step[], paths: PlatformPath): NetFile[] {
  /** By path; and those that have been deleted, by origin. */
  const [present, gone] = [new Map<string, NetFile>(), new Map<string, NetFile>()];
  const all = new Set<NetFile>();
  const entryAt = (path: string, item: Item | undefined): NetFile => {
    const origin = renamed(path, (folder) => present.get(folder)?.origin, paths);
    const known = present.get(path) ?? (item && gone.get(origin));
    return known ?? { path, origin, before: item, after: item, between: [], isMixed: false, names: new Set() };
  };
  for (const step of steps) {
    const { path, source = path, before, after } = step;
    if (tailOf(step)) {
      all.add({ path, origin: path, before, after, between: [], isMixed: false, names: new Set([path]) });
      continue;
    }
    const isMove = source !== path;
    const found = isMove ? after : before;
    const file = entryAt(source, found);
    const isAsLeft = sameItem(file.after, found);
    file.isMixed ||= !isAsLeft;
    // A move may record no hash, which the next edit then supplies.
    if (file.before === file.after && isAsLeft && !isMove) file.before = before;
    if (!isMove) file.between.push(before);
    if (!isMove || !isAsLeft) file.after = after;
    const inside =
      isMove && after?.kind === "folder"
        ? [...present.values()].filter((each) => each !== file && isWithin(each.path, source, paths))
        : [];
    all.add(Object.assign(file, { path: source }));
    for (const each of [file, ...inside]) {
      present.delete(each.path);
      each.names.add(each.path);
      each.path = path + each.path.slice(source.length);
      each.names.add(each.path);
      if (after) present.set(each.path, each);
      else if (each.before) gone.set(each.origin, each);
    }
  }
  return [...all].filter(({ before, after }) => before ?? after);
}

/** A file that has become a folder, or the like, is one deleted and one made. */
function byKind(file: NetFile): NetFile[] {
  const { path, source, before, after } = file;
  if (!before || !after || before.kind === after.kind) return [file];
  return [
    { ...file, path: source ?? path, source: undefined, after: undefined, successor: source ? undefined : after },
    { ...file, source: undefined, before: undefined, predecessor: source ? undefined : before },
  ];
}

/** An entry of a folder that has moved is under the folder's last name. */
export function netFiles(steps: readonly Step[], paths: PlatformPath): NetFile[] {
  const all = follow(steps, paths);
  const lasting = new Map(all.flatMap(({ origin, path, before, after }) => (before && after ? [[origin, path]] : [])));
  const present = new Map(all.flatMap((file) => (file.after ? [[file.path, file]] : [])));
  const kept = all
    .filter(({ before }) => before)
    .map((file): NetFile => {
      const home = renamed(file.origin, (folder) => lasting.get(folder), paths);
      if (file.after) return { ...file, source: home === file.path ? undefined : home };
      const successor = present.get(home);
      if (!successor || successor.before) return { ...file, path: home, successor: successor?.after };
      // A file that is deleted and made anew has been edited.
      present.delete(home);
      const [between, names] = [[...file.between, ...successor.between], new Set([...file.names, ...successor.names])];
      return {
        ...file,
        path: home,
        after: successor.after,
        between,
        names,
        isMixed: file.isMixed || successor.isMixed,
      };
    });
  const vacated = new Map(kept.map(({ source, before }) => [source, before]));
  const made = [...present.values()].flatMap((file) =>
    file.before ? [] : { ...file, predecessor: vacated.get(file.path) },
  );
  return [...kept, ...made].filter((file) => tailOf(file) || !isUnchanged(file)).flatMap(byKind);
}

/** Without the folders that only came or went with what is in them. */
export function withoutHolders<File extends NetFile>(files: readonly File[], paths: PlatformPath): File[] {
  const holders = new Set(files.flatMap(({ path }) => [...ancestors(paths.dirname(path), paths)]));
  return files.filter(
    ({ path, source, before, after }) =>
      source || (before && after) || (before ?? after)?.kind !== "folder" || !holders.has(path),
  );
}
