/** Owners, modes and extended attributes of this machine's files. On Linux, an ACL is such an attribute. */

import fs from "node:fs";
import { messageOf } from "../../base/errors.ts";
import { ACL_ATTRIBUTES, type Attributes, type ExtendedAttributes } from "../../base/plan.ts";
import { atEntry } from "./exact-path.ts";

type Library = typeof import("@napi-rs/xattr");

const GROUP_BITS = 0o070;
let loading: Promise<Library | undefined> | undefined;

/** An optional dependency, which Windows lacks. */
function library(): Promise<Library | undefined> {
  loading ??= import("@napi-rs/xattr").catch(() => undefined);
  return loading;
}

/** Undefined if they cannot be read. The library's errors have no code. */
function attributesAt(xattr: Library, pinned: string): ExtendedAttributes | undefined {
  const read = (name: string): string => xattr.getAttributeSync(pinned, name)?.toString("base64") ?? "";
  try {
    return Object.fromEntries(xattr.listAttributesSync(pinned).map((name) => [name, read(name)]));
  } catch (error) {
    return /not supported/.test(messageOf(error)) ? {} : undefined;
  }
}

export async function extendedAttributesOf(path: string): Promise<ExtendedAttributes | undefined> {
  const xattr = await library();
  return xattr && atEntry(path, (pinned) => attributesAt(xattr, pinned));
}

/** What a file's replacement must be given. Only on Linux does that cover the ACL; elsewhere it is written in place. */
export async function attributesToKeep(path: string): Promise<ExtendedAttributes | undefined> {
  return process.platform === "linux" ? extendedAttributesOf(path) : undefined;
}

/** Also drops an ACL that the entry has inherited from its folder. Returns the names that could not be set. */
async function setExtendedAttributes(path: string, wanted: ExtendedAttributes): Promise<string[]> {
  const xattr = await library();
  if (!xattr) return Object.keys(wanted);
  return atEntry(path, (pinned) => {
    const now = attributesAt(xattr, pinned) ?? {};
    // An ACL sets the mode, which may then forbid setting the others.
    const names = new Set([...Object.keys(wanted).filter((name) => !ACL_ATTRIBUTES.includes(name)), ...ACL_ATTRIBUTES]);
    return [...names].filter((name) => {
      const value = wanted[name];
      if (value === now[name]) return false;
      try {
        if (value === undefined) xattr.removeAttributeSync(pinned, name);
        else xattr.setAttributeSync(pinned, name, Buffer.from(value, "base64"));
        return false;
      } catch {
        return true;
      }
    });
  });
}

/** Returns whether all is now as asked. The mode comes last because a change of owner clears setuid. */
export async function setAttributes(
  path: string,
  descriptor: number,
  { mode, uid, gid, xattrs }: Attributes,
): Promise<boolean> {
  const now = fs.fstatSync(descriptor);
  let ownerKept = true;
  if (uid !== undefined && gid !== undefined && (uid !== now.uid || gid !== now.gid)) {
    try {
      fs.fchownSync(descriptor, uid, gid);
    } catch {
      ownerKept = false;
    }
  }
  const lost = xattrs ? await setExtendedAttributes(path, xattrs) : [];
  // With an ACL, the group's bits are a limit for others too. Without it, they would be the group's own.
  const mask = (ownerKept ? 0o7777 : 0o1777) & (lost.includes(ACL_ATTRIBUTES[0] as string) ? ~GROUP_BITS : ~0);
  if (mode !== undefined && (xattrs || mode !== (now.mode & 0o7777))) fs.fchmodSync(descriptor, mode & mask);
  return ownerKept && lost.length === 0;
}
