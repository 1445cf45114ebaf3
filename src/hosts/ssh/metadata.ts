/** Scripts for a host's extended attributes and ACLs, which SFTP knows nothing of. `name` is quoted. */
import { ACL_ATTRIBUTES, type ExtendedAttributes } from "../../base/plan.ts";
import { quoted } from "../../text/shell-words.ts";

/** Stands for the ACL on a host that has `getfacl` but no `getfattr`. A real attribute's name has a dot. */
const ACL_AS_TEXT = "acl";

const has = (program: string): string => `command -v ${program} >/dev/null`;

export function readAttributesScript(name: string): string {
  const asText = `printf '${ACL_AS_TEXT}=0s'; getfacl -cnE ${name} | base64 | tr -d '\\n'`;
  return `if ${has("getfattr")}; then getfattr -h -d -m - -e base64 ${name}; elif ${has("getfacl")}; then ${asText}; fi 2>/dev/null || :`;
}

export function parseAttributes(output: string): ExtendedAttributes {
  const rows = [...output.matchAll(/^([^#=\n][^=\n]*)(?:=(?:0s)?([\w+/=]*).*)?$/gm)];
  return Object.fromEntries(rows.map(([, name, value = ""]) => [name, value]));
}

/** Names stay as `getfattr` escaped them, which `setfattr` reads back. */
export function writeAttributesScript(name: string, wanted: ExtendedAttributes): string {
  const isAcl = (key: string): number => Number(ACL_ATTRIBUTES.includes(key));
  const commands = Object.entries(wanted)
    .sort(([a], [b]) => isAcl(a) - isAcl(b))
    .map(([key, value]) =>
      key === ACL_AS_TEXT
        ? `printf %s ${quoted(Buffer.from(value, "base64").toString())} | setfacl --set-file=- ${name}`
        : `setfattr -h -n ${quoted(key)} ${value ? `-v 0s${value} ` : ""}${name}`,
    );
  const inherited = ACL_ATTRIBUTES.map((key) => `setfattr -h -x ${key} ${name}`).join("; ");
  return `{ if ${has("setfattr")}; then ${inherited}; else setfacl -k ${name}; fi; ${commands.join("; ") || ":"}; } 2>/dev/null || :`;
}

/** Prints `copied` if it worked, which takes GNU's `cp`. */
export function copyAttributesScript(from: string, name: string): string {
  return `{ cp -P --attributes-only --preserve=mode,ownership,xattr ${from} ${name} 2>/dev/null && echo copied; :; }`;
}
