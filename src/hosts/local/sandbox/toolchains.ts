/** What a sandboxed command may read beside its roots: the system, and the toolchains on the search path. */
import fs from "node:fs";
import paths, { basename, dirname, join } from "node:path";
import { isWithin } from "../../../base/paths.ts";

export const SYSTEM =
  "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /nix/store /snap /sys/devices/system/cpu".split(" ");

/** What lies beside a toolchain's `bin`. The folder as a whole may also hold credentials. */
const TOOLCHAIN_PART =
  /^(s?bin|lib(32|64|exec)?|include|share|shims|versions?|installs|plugins|toolchains|registry|tools|pkg|jmods|conf|release|ssl|pyvenv\.cfg|go\.env|VERSION|.*-linux-(gnu|musl))$/;

const VERSION_FILES = [".tool-versions", ".python-version", ".ruby-version", ".node-version", ".java-version"];

export function realPath(path: string): string | undefined {
  try {
    return fs.realpathSync.native(path);
  } catch {
    return undefined;
  }
}

export function entriesOf(folder: string): fs.Dirent[] {
  try {
    return fs.readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

function partsBeside(bin: string, home: string): string[] {
  const prefix = dirname(bin);
  if (basename(prefix) === "node_modules") return [prefix];
  if (!/^(s?bin|shims)$/.test(basename(bin)) || prefix === home) return [];
  if (prefix === join(home, ".local")) return [join(prefix, "lib")];
  const names = entriesOf(prefix).map(({ name }) => name);
  const isPart = (name: string): boolean => TOOLCHAIN_PART.test(name) || (name === "src" && names.includes("go.env"));
  const rustup = basename(prefix) === ".cargo" ? [join(prefix, "../.rustup")] : [];
  // A shim picks its version by the user's defaults.
  const defaults = basename(bin) === "shims" ? VERSION_FILES.map((name) => join(home, name)).filter(fs.existsSync) : [];
  return [...names.filter(isPart).map((name) => join(prefix, name)), ...rustup, ...defaults];
}

/** Nothing in `writable` is followed: a command could have put a link there. */
export function toolchainPaths(searchPath: string, home: string, writable: readonly string[]): string[] {
  const isOutside = (path: string): boolean =>
    [path, realPath(path) ?? "/"].every(
      (each) => !isWithin(home, each, paths) && !writable.some((folder) => isWithin(each, folder, paths)),
    );
  const isNew = (path: string): boolean => isOutside(path) && !SYSTEM.some((folder) => isWithin(path, folder, paths));
  const folders = searchPath
    .split(":")
    .filter((folder) => paths.isAbsolute(folder))
    .map((folder) => paths.resolve(folder));
  // A program on the path is often a link into its own installation.
  const linked = folders
    .filter(isOutside)
    .flatMap((folder) =>
      entriesOf(folder).flatMap((entry) => (entry.isSymbolicLink() && realPath(join(folder, entry.name))) || []),
    )
    .map((target) => (basename(dirname(target)) === "bin" ? dirname(target) : target));
  const bins = [...new Set([...folders, ...linked])].filter(isNew);
  const all = [...new Set(bins.flatMap((bin) => [bin, ...partsBeside(bin, home)]))].filter(isNew);
  return all.filter((path) => !all.some((other) => other !== path && isWithin(path, other, paths)));
}

/** What only privileged accounts can read in a folder, such as password hashes and host keys in `/etc`. */
export function privilegedIn(folder: string): string[] {
  return entriesOf(folder).flatMap((entry) => {
    const path = join(folder, entry.name);
    const mode = entry.isSymbolicLink() ? undefined : fs.lstatSync(path, { throwIfNoEntry: false })?.mode;
    if (mode === undefined) return [];
    return (mode & 0o004) === 0 ? path : entry.isDirectory() ? privilegedIn(path) : [];
  });
}
