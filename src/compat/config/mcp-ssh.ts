/** The config file of jadchene/mcp-ssh, with the meaning that it has there. Unknown keys are ignored, unless misspelt. */

import paths from "node:path";
import * as z from "zod";
import type { Expand } from "../../config/config-file.ts";
import { unsetIn } from "../../config/config-file.ts";
import { checkedAlias, type HostConfig } from "../../config/hosts.ts";
import {
  boolean,
  converted,
  fields,
  integer,
  listOf,
  mapOf,
  parseValue,
  path,
  regex,
  text,
} from "../../config/schemas.ts";
import type { Login } from "../../hosts/ssh/endpoint.ts";

const DEFAULT_TIMEOUT_MS = 60_000;
/** Its built-in list. Without `rm`, deleting is left to the tool that `allowedRemoteRoots` binds. */
const BLACKLIST = [String.raw`^(rm|shutdown|reboot)(\s|$)`, "^mkfs", String.raw`^dd\s.*\bif=`];
const NEVER_DELETED = /^\/(etc|usr|bin|sbin|var|root|home|boot|dev|proc|sys)?\/*$/;

const EXPANDED = ["host", "username", "password", "privateKeyPath", "passphrase"];

function unlessOff<Server>(server: z.ZodType<Server>): z.ZodType<Server | undefined> {
  const switches = fields({ enable: boolean, enabled: boolean, disabled: boolean }, [], "ignore");
  return converted(z.unknown(), (raw, base) => {
    const { enable = true, enabled = true, disabled = false } = parseValue(switches, raw, base);
    return enable && enabled && !disabled ? parseValue(server, raw, base) : undefined;
  });
}

export function isMcpSshFile(values: Record<string, unknown>): boolean {
  return Object.hasOwn(values, "servers");
}

export function fromMcpSsh(
  values: Record<string, unknown>,
  folder: string,
  expand: Expand,
): { hosts: HostConfig[]; transferRoots?: string[]; logDir?: string } {
  const filled = (key: string, type: z.ZodType<string> = text): z.ZodType<string | undefined> =>
    converted(z.unknown(), (raw, base) => (raw === "" ? undefined : parseValue(type, expand(raw, key), base)));
  /** A variable that is not set puts only its server out of use. */
  const ofServer = (key: string, type?: z.ZodType<string>): z.ZodType<string | undefined> =>
    converted(z.unknown(), (raw, base) =>
      unsetIn(raw, key, expand) ? String(raw) : parseValue(filled(key, type), raw, base),
    );
  const anyText = z.coerce.string();
  const connection = {
    host: ofServer("host"),
    port: integer(1, 65_535),
    username: ofServer("username"),
    password: ofServer("password", anyText),
    privateKeyPath: ofServer("path", path),
    privateKey: anyText,
    passphrase: ofServer("passphrase", anyText),
    strictHostKeyChecking: boolean,
    hostKeySha256: listOf(text),
  };
  const hop = fields(connection, ["host", "username"], "ignore");
  const server = {
    ...connection,
    proxyJump: hop,
    readOnly: boolean,
    desc: anyText,
    allowedRemoteRoots: listOf(text),
    workingDirectories: mapOf(fields({ path: text, desc: anyText }, ["path"], "ignore")),
  };
  const top = {
    servers: mapOf(unlessOff(fields(server, ["host", "username"], "ignore"))),
    logDir: filled("logDir"),
    defaultTimeout: integer(100, 3_600_000),
    allowedLocalRoots: listOf(filled("allowedLocalRoots", path)),
    commandBlacklist: listOf(regex),
    commandWhitelist: listOf(regex),
  };
  const file = parseValue(fields(top, ["servers"], "ignore"), values, folder);
  const loginOf = (given: z.output<typeof hop>): Login => ({
    address: given.host,
    port: given.port,
    user: given.username,
    password: given.privateKeyPath || given.privateKey ? undefined : given.password,
    key: given.privateKeyPath,
    privateKey: given.privateKey || undefined,
    passphrase: given.passphrase,
    hostKey: given.hostKeySha256,
    checkHostKey: given.strictHostKeyChecking,
  });
  const unsetFor = (alias: string): string | undefined => {
    type Raw = Record<string, Record<string, unknown> | undefined>;
    const raw = (values.servers as Record<string, Raw>)[alias] as Raw;
    return EXPANDED.map((key) => unsetIn([raw[key], raw.proxyJump?.[key]], key, expand)).find(Boolean);
  };
  const servers = Object.entries(file.servers ?? {}).flatMap(([alias, given]) => (given ? [{ alias, given }] : []));
  return {
    hosts: servers.map(({ alias, given }) => ({
      login: { ...loginOf(given), unusable: unsetFor(alias), jump: given.proxyJump && [loginOf(given.proxyJump)] },
      rules: {
        alias: checkedAlias(alias),
        description: given.desc,
        directories: Object.fromEntries(
          Object.entries(given.workingDirectories ?? {}).map(([name, each]) => [
            name,
            { path: each.path, description: each.desc },
          ]),
        ),
        roots: [],
        deleteRoots: (given.allowedRemoteRoots ?? []).filter((root) => root[0] === "/" && !NEVER_DELETED.test(root)),
        readOnly: given.readOnly ?? false,
        shell: true,
        commands: {
          blacklist: [...BLACKLIST, ...(file.commandBlacklist ?? [])],
          whitelist: [],
          looseWhitelist: file.commandWhitelist,
          singleCommand: true,
        },
        timeoutMs: file.defaultTimeout ?? DEFAULT_TIMEOUT_MS,
      },
    })),
    transferRoots: file.allowedLocalRoots?.flatMap((root) => root ?? []),
    logDir: file.logDir && paths.resolve(file.logDir),
  };
}
