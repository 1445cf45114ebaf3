/** The config file of jadchene/mcp-ssh, with the meaning that it has there. Unknown keys are ignored, unless misspelt. */

import paths from "node:path";
import type { Login } from "../hosts/ssh/endpoint.ts";
import { unsetIn } from "./config-file.ts";
import { checkedAlias, type HostConfig } from "./hosts.ts";
import { boolean, fields, integer, listOf, mapOf, path, regex, text, type ValueType } from "./value-types.ts";

const DEFAULT_TIMEOUT_MS = 60_000;
/** Its built-in list. Without `rm`, deleting is left to the tool that `allowedRemoteRoots` binds. */
const BLACKLIST = [String.raw`^(rm|shutdown|reboot)(\s|$)`, "^mkfs", String.raw`^dd\s.*\bif=`];
const NEVER_DELETED = /^\/(etc|usr|bin|sbin|var|root|home|boot|dev|proc|sys)?\/*$/;

const EXPANDED = ["host", "username", "password", "privateKeyPath", "passphrase"];

function unlessOff<Server>(server: ValueType<Server>): ValueType<Server | undefined> {
  const switches = fields({ enable: boolean, enabled: boolean, disabled: boolean }, [], "ignore");
  return {
    parse(raw, base) {
      const { enable = true, enabled = true, disabled = false } = switches.parse(raw, base);
      return enable && enabled && !disabled ? server.parse(raw, base) : undefined;
    },
  };
}

export function isMcpSshFile(values: Record<string, unknown>): boolean {
  return Object.hasOwn(values, "servers");
}

/** `expand` fills in variables, for the key that it is given. */
export function fromMcpSsh(
  values: Record<string, unknown>,
  folder: string,
  expand: (value: unknown, key: string) => unknown,
): { hosts: HostConfig[]; transferRoots?: string[]; logDir?: string } {
  const filled = (key: string, type: ValueType<string> = text): ValueType<string | undefined> => ({
    parse: (raw, base) => (raw === "" ? undefined : type.parse(expand(raw, key), base)),
  });
  /** A variable that is not set puts only its server out of use. */
  const ofServer = (key: string, type?: ValueType<string>): ValueType<string | undefined> => ({
    parse: (raw, base) => (unsetIn(raw, key, expand) ? String(raw) : filled(key, type).parse(raw, base)),
  });
  const anyText: ValueType<string> = { parse: (raw) => String(raw) };
  const connection = {
    host: ofServer("host"),
    port: integer(1, 65_535),
    username: ofServer("username"),
    password: ofServer("password", anyText),
    privateKeyPath: ofServer("path", path),
    privateKey: anyText,
    passphrase: ofServer("passphrase", anyText),
    strictHostKeyChecking: boolean,
    hostKeySha256: listOf(text, "none"),
  };
  const hop = fields(connection, ["host", "username"], "ignore");
  const server = {
    ...connection,
    proxyJump: hop,
    readOnly: boolean,
    desc: anyText,
    allowedRemoteRoots: listOf(text, "none"),
    workingDirectories: mapOf(fields({ path: text, desc: anyText }, ["path"], "ignore")),
  };
  const top = {
    servers: mapOf(unlessOff(fields(server, ["host", "username"], "ignore"))),
    logDir: filled("logDir"),
    defaultTimeout: integer(100, 3_600_000),
    allowedLocalRoots: listOf(filled("allowedLocalRoots", path), "none"),
    commandBlacklist: listOf(regex, "none"),
    commandWhitelist: listOf(regex, "none"),
  };
  const file = fields(top, ["servers"], "ignore").parse(values, folder);
  const loginOf = (given: ReturnType<typeof hop.parse>): Login => ({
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
            { path: each.path as string, description: each.desc },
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
