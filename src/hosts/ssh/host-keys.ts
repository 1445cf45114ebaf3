/** Decides whether a host's key is the one expected. */
import { createHash, createHmac } from "node:crypto";
import fs from "node:fs";
import { ToolError } from "../../base/errors.ts";
import { decodeFile } from "../../text/encoding/codec.ts";
import type { Endpoint } from "./endpoint.ts";

export interface KnownKey {
  type: string;
  key: string;
  isRevoked: boolean;
}

function names(patterns: string, host: string): boolean {
  const [, salt, hash] = /^\|1\|(.+)\|(.+)$/.exec(patterns) ?? [];
  if (salt) return createHmac("sha1", Buffer.from(salt, "base64")).update(host).digest("base64") === hash;
  const fitting = patterns.split(",").filter((pattern) => {
    const source = pattern.replace(/^!/, "").replace(/[^\w*?]/g, "\\$&");
    return new RegExp(`^${source.replaceAll("*", ".*").replaceAll("?", ".")}$`, "i").test(host);
  });
  return fitting.length > 0 && !fitting.some((pattern) => pattern[0] === "!");
}

export async function knownKeys({ knownHosts, knownAs }: Endpoint): Promise<KnownKey[]> {
  const texts = await Promise.all(knownHosts.map((path) => fs.promises.readFile(path).then(decodeFile, () => "")));
  return [...texts.join("\n").matchAll(/^[ \t]*(@revoked[ \t]+)?([^\s@#]\S*)[ \t]+(\S+)[ \t]+(\S+)/gm)]
    .filter(([, , patterns = ""]) => names(patterns, knownAs.toLowerCase()))
    .map(([, revoked, , type = "", key = ""]) => ({ type, key, isRevoked: revoked !== undefined }));
}

export function asFingerprint(pin: string): string {
  return pin
    .trim()
    .replace(/^(SHA256:)?/i, "SHA256:")
    .replace(/=+$/, "");
}

/** Undefined if the key is right. */
export function keyRefusal(endpoint: Endpoint, known: readonly KnownKey[], key: Buffer): ToolError | undefined {
  const { label, hostKey = [], checkHostKey = true } = endpoint;
  const fingerprint = `SHA256:${createHash("sha256").update(key).digest("base64").replace(/=+$/, "")}`;
  const listed = known.filter((each) => each.key === key.toString("base64"));
  const isRevoked = listed.some((each) => each.isRevoked);
  const isPinned = hostKey.map(asFingerprint).includes(fingerprint);
  if (!checkHostKey || (!isRevoked && (hostKey.length > 0 ? isPinned : listed.length > 0))) return undefined;
  const hasChanged = hostKey.length > 0 || known.some((each) => !each.isRevoked);
  const verdict = isRevoked ? "is revoked" : hasChanged ? "is not the one expected" : "is unknown";
  return new ToolError(
    "HOST_KEY",
    `The key of ${label} ${verdict}: ${fingerprint}. No credential was sent.`,
    `The user must check it with the host's owner, then pin it in the config or ${hasChanged ? "mend" : "add it to"} known_hosts.`,
  );
}
