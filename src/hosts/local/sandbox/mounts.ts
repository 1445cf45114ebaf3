/** Turns what may be seen, and what the guard refuses in it, into bubblewrap's arguments. */
import fs from "node:fs";
import paths, { basename, dirname } from "node:path";
import { ToolError } from "../../../base/errors.ts";
import { LIMITS } from "../../../base/limits.ts";
import { ancestors, isWithin } from "../../../base/paths.ts";
import type { Guard } from "../../../policy/guard.ts";
import type { Finding } from "./survey.ts";
import { realPath, SYSTEM } from "./toolchains.ts";

interface View {
  guard: Guard;
  readable: readonly string[];
  writable: readonly string[];
  findings: readonly Finding[];
  /** Sensitive files that stay readable: as they are, or through another file. */
  standIns: ReadonlyMap<string, string | undefined>;
}

export const isBelow = (path: string, folders: Iterable<string>): boolean =>
  [...folders].some((folder) => isWithin(path, folder, paths));

export function systemMounts(): string[] {
  const system = SYSTEM.flatMap((path) => {
    const stats = fs.lstatSync(path, { throwIfNoEntry: false });
    return !stats
      ? []
      : stats.isSymbolicLink()
        ? ["--symlink", fs.readlinkSync(path), path]
        : ["--ro-bind", path, path];
  });
  return [...system, "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"];
}

/** Those of `refused`, and of the sockets that programs listen on, that could be seen. */
export function hiddenElsewhere(refused: readonly string[], visible: readonly string[]): Finding[] {
  const sockets = fs.readFileSync("/proc/net/unix", "utf8").match(/(?<= )\/.*/g) ?? [];
  return [...new Set([...refused, ...sockets])].flatMap((given) => {
    const path = isBelow(given, visible) ? realPath(given) : undefined;
    return path && isBelow(path, visible)
      ? { path, refusal: "private", isFolder: fs.statSync(path).isDirectory() }
      : [];
  });
}

/** A folder that is a mount point cannot be renamed, which would take its content out from under a rule. */
function foldersToPin({ path, refusal }: Finding, { guard, writable }: View): string[] {
  const followsName = guard.refusesAnywhere(basename(path), "write");
  return refusal === "socket" || followsName
    ? []
    : [...ancestors(dirname(path), paths)].filter((folder) => isBelow(folder, writable));
}

function coverOf({ path, refusal, isFolder }: Finding, { standIns, writable }: View): string[] {
  const standIn = standIns.get(path);
  if (standIn) return ["--ro-bind", standIn, path];
  if (standIns.has(path)) return [];
  if (refusal === "protected") return isBelow(path, writable) ? ["--ro-bind", path, path] : [];
  // A device cannot be opened there. To git, an empty file or folder would be a change to commit.
  return isFolder ? ["--perms", "000", "--tmpfs", path, "--remount-ro", path] : ["--ro-bind", "/dev/null", path];
}

export function guardMounts(view: View): string[] {
  const { readable, writable } = view;
  const all = view.findings.filter(({ isLink }) => !isLink).sort((a, b) => a.path.length - b.path.length);
  const [closed, readOnly] = [new Set<string>(), new Set<string>()];
  const findings = all.filter(({ path, refusal }) => {
    const above = [...ancestors(path, paths)];
    if (above.some((each) => closed.has(each) || (refusal === "protected" && readOnly.has(each)))) return false;
    return (refusal === "protected" ? readOnly : closed).add(path);
  });
  const mounts = new Map<string, string[]>();
  for (const path of readable) if (!isBelow(path, writable)) mounts.set(path, ["--ro-bind-try", path, path]);
  for (const path of [...writable, ...findings.flatMap((finding) => foldersToPin(finding, view))])
    if (![...ancestors(path, paths)].some((each) => readOnly.has(each))) mounts.set(path, ["--bind", path, path]);
  for (const finding of findings) mounts.set(finding.path, coverOf(finding, view));
  if (mounts.size > LIMITS.sandboxMounts) {
    const problem = `The sandbox would have to hide or protect over ${LIMITS.sandboxMounts} paths.`;
    throw new ToolError("TOO_LARGE", problem, "The user can --deny their folder as a whole, or --allow it.");
  }
  const ordered = [...mounts].sort(([a], [b]) => a.length - b.length);
  // A root at the top of the disk would cover the private folders of the system's view.
  return ordered.flatMap(([path, args]) =>
    path === "/" ? [...args, "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/run"] : args,
  );
}
