/** An import names a folder, so a package can move, but only as a whole. */
import type { MovedFile, Mover, Moving } from "../shared/mover.ts";
import { importsIn, Unmendable } from "../shared/mover.ts";
import type { SourceFile } from "../shared/resolver.ts";
import { baseName, folderOf, isIn } from "../shared/resolver.ts";
import type { GoResolver } from "./resolve.ts";

const isGo = ({ path }: SourceFile): boolean => path.endsWith(".go");

const SYSTEMS =
  "aix android darwin dragonfly freebsd hurd illumos ios js linux nacl netbsd openbsd plan9 solaris wasip1 windows zos";
const PROCESSORS =
  "386 amd64 amd64p32 arm armbe arm64 arm64be loong64 mips mipsle mips64 mips64le mips64p32 mips64p32le ppc ppc64 ppc64le riscv riscv64 s390 s390x sparc sparc64 wasm";
const [SYSTEM, PROCESSOR] = [SYSTEMS, PROCESSORS].map((names) => `(_(${names.replaceAll(" ", "|")}))?`);
/** The parts of a file's name that say when it is built. */
const CONSTRAINTS = new RegExp(`^[_.]|${SYSTEM}${PROCESSOR}(_test)?\\.\\w+$`, "g");

function requireSameBuilds({ file, movedFile }: MovedFile): void {
  const [old, now] = [file, movedFile].map(({ path }) => baseName(path).match(CONSTRAINTS)?.join());
  if (old !== now) throw new Unmendable(1, `the name ${baseName(movedFile.path)} would change when Go builds it`);
}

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
    requireSameBuilds(file);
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
