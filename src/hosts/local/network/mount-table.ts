/** Tells which paths lie on a disk that can stop answering. Only Linux lists its mounts without touching them. */
import fs from "node:fs";
import paths from "node:path";
import { isWithin } from "../../../base/paths.ts";

const TABLE = "/proc/self/mountinfo";
const NETWORK_TYPE = /^(nfs4?|cifs|smb3|ceph|glusterfs|lustre|afs|davfs|fuse(\.(?!fuse-overlayfs|lxcfs|snapfuse).+)?)$/;
const REFRESH_MS = 1000;
const MAX_LINK_HOPS = 40;

const hasTable = process.platform === "linux" && fs.existsSync(TABLE);
let known = { at: -Infinity, mounts: [] as string[] };

/** The innermost first. If the top of the disk stops answering, Haft's own files do too. */
function networkMounts(): string[] {
  if (!hasTable || Math.abs(Date.now() - known.at) < REFRESH_MS) return known.mounts;
  const rows = fs.readFileSync(TABLE, "utf8").matchAll(/^(?:\S+ ){4}(\S+) .* - (\S+) /gm);
  const mounts = [...rows].flatMap(([, path = "/", type = ""]) =>
    path !== "/" && NETWORK_TYPE.test(type)
      ? path.replace(/\\(\d{3})/g, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8)))
      : [],
  );
  known = { at: Date.now(), mounts: mounts.sort((a, b) => b.length - a.length) };
  return known.mounts;
}

/** For a path whose links are resolved. */
export function networkMountOf(path: string): string | undefined {
  return networkMounts().find((mount) => isWithin(path, mount, paths));
}

export function parentsOfNetworkMounts(): string[] {
  return networkMounts().map(paths.dirname);
}

/** Follows a path's links one at a time, and stops before it would touch such a mount. */
export function networkMountBehind(path: string): string | undefined {
  if (networkMounts().length === 0) return undefined;
  const names = path.split("/");
  for (let [folder, hops] = ["/", 0]; names.length > 0 && hops < MAX_LINK_HOPS; ) {
    const entry = paths.join(folder, names.shift() as string);
    const mount = networkMountOf(entry);
    if (mount) return mount;
    try {
      if (!fs.lstatSync(entry).isSymbolicLink()) folder = entry;
      else {
        const target = fs.readlinkSync(entry);
        names.unshift(...target.split("/"));
        [folder, hops] = [target[0] === "/" ? "/" : folder, hops + 1];
      }
    } catch {
      return undefined;
    }
  }
  return undefined;
}
