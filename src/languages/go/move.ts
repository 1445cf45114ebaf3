/** An import names a folder, so a package can move, but only as a whole. */
import type { MovedFile, Mover, Moving } from "../shared/mover.ts";
import { importsIn, Unmendable } from "../shared/mover.ts";
import type { SourceFile } from "../shared/resolver.ts";
import { folderOf, isIn } from "../shared/resolver.ts";
import type { GoResolver } from "./resolve.ts";

const isGo = ({ path }: SourceFile): boolean => path.endsWith(".go");

function requireWholePackage({ file, movedFile }: MovedFile, { before, after, moved }: Moving): void {
  const [from, to] = [folderOf(file.path), folderOf(movedFile.path)];
  if (from === to) return;
  const mates = before.project.sources.filter((other) => isGo(other) && folderOf(other.path) === from);
  const staying = mates.find(({ path }) => folderOf(moved(path)) !== to);
  const there = after.project.sources.filter((other) => isGo(other) && folderOf(other.path) === to);
  if (staying)
    throw new Unmendable(1, `it would leave its package, where ${staying.path} stays; move the whole folder`);
  if (there.length > mates.length) throw new Unmendable(1, `it would join the package in ${to || "."}`);
}

export const MOVER: Mover = {
  mend(file, moving) {
    const { before, after, moved } = moving;
    requireWholePackage(file, moving);
    const [old, now] = [before.resolver as GoResolver, after.resolver as GoResolver];
    return importsIn(file).flatMap(({ wanted: { source, line }, node }) => {
      const folder = old.folderFor(file.file.path, source);
      const member = before.project.sources.find(({ path }) => folderOf(path) === folder);
      if (!member) return [];
      const destination = folderOf(moved(member.path));
      const owner = /^(.*?)(?:^|\/)internal(?:\/|$)/.exec(destination)?.[1];
      if (owner !== undefined && !isIn(file.movedFile.path, owner))
        throw new Unmendable(line, `${destination} would be internal to ${owner}`);
      const text = [source, ...now.importPathsOf(destination)].find(
        (each) => now.folderFor(file.movedFile.path, each) === destination,
      );
      if (text === undefined) throw new Unmendable(line, `${destination} would be in no module`);
      const start = node.start + node.text.lastIndexOf(source);
      return text === source ? [] : { start, end: start + source.length, text };
    });
  },
};
