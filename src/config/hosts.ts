/** The `hosts` of a config file. */
import * as z from "zod";
import type { Login } from "../hosts/ssh/endpoint.ts";
import type { HostRules } from "../policy/host-rules.ts";
import type { Expand } from "./config-file.ts";
import { unsetIn } from "./config-file.ts";
import { boolean, choice, converted, duration, fields, integer, listOf, mapOf, path, regex, text } from "./schemas.ts";

export interface HostConfig {
  login: Login;
  /** `shell` is left open where `--shell` decides. */
  rules: Omit<HostRules, "shell"> & { shell?: boolean };
}

const fingerprint = text.regex(
  /^(SHA256:)?[\w+/]{43}=?$/,
  "expected a fingerprint, SHA256:…, as ssh-keygen -l prints it",
);
const regexes = listOf(regex);
const remotePath = text.regex(/^(\/|~$|~\/)/, "expected a path that starts with / or ~");
const LOGIN = {
  sshConfig: text,
  address: text,
  port: integer(1, 65_535),
  user: text,
  password: text,
  key: path,
  passphrase: text,
  agent: boolean,
  hostKey: listOf(fingerprint),
  knownHosts: listOf(path),
  checkHostKey: boolean,
  connectTimeout: duration(100, 40_000),
};
const HOST = fields({
  ...LOGIN,
  jump: listOf(z.union([text, fields(LOGIN)])),
  description: text,
  directories: mapOf(
    z.union([remotePath.transform((path) => ({ path })), fields({ path: remotePath, description: text }, ["path"])]),
  ),
  roots: listOf(remotePath),
  readOnly: boolean,
  confirm: choice(["risky", "changes", "never"]),
  shell: boolean,
  sudo: boolean,
  sudoFiles: listOf(text.regex(/^\//, "expected a glob that starts with /")),
  commandBlacklist: regexes,
  commandWhitelist: regexes,
  singleCommand: boolean,
  timeout: duration(100, 2 ** 31 - 1),
});

export function checkedAlias(alias: string): string {
  if (
    /^[^/\\:~.\p{Cc}][^/\\:\p{Cc}]{0,127}$/u.test(alias) &&
    !/^(local|file)$/.test(alias) &&
    (alias.length > 1 || process.platform !== "win32")
  )
    return alias;
  throw new Error(`"${alias}" cannot name a host: it must not be local or file, start with . or ~, or hold / \\ or :`);
}

/** Fills in the variables of a file's `hosts`. One that is not set puts its own host out of use, and no other. */
export function withVariables(raw: unknown, expand: Expand, unusable: Map<string, string>): unknown {
  if (!raw || typeof raw !== "object" || Array.isArray(raw)) return raw;
  const filled = Object.entries(raw).map(([alias, host]: [string, unknown]) => {
    const why = unsetIn(host, alias, expand);
    if (why) unusable.set(alias, why);
    const rest = why && Object.entries(host as object).filter(([key, value]) => !unsetIn(value, key, expand));
    return [alias, expand(rest ? Object.fromEntries(rest) : host, alias)];
  });
  return Object.fromEntries(filled);
}

export function hostsSchema(unusable = new Map<string, string>()): z.ZodType<HostConfig[]> {
  return converted(mapOf(HOST), (all) => {
    /** A jump host given by name is another entry, or else one of `~/.ssh/config`. */
    const loginOf = (name: string, depth: number): Login => {
      if (depth > Object.keys(all).length) throw new Error(`the jump hosts of ${name} lead in a circle`);
      const host = Object.hasOwn(all, name) ? all[name] : undefined;
      const login: Login = Object.fromEntries(Object.entries(host ?? {}).filter(([key]) => key in LOGIN));
      const jump = host?.jump?.map((hop) => {
        if (typeof hop === "string") return loginOf(hop, depth + 1);
        if (!hop.address && !hop.sshConfig) throw new Error(`${name}.jump needs an address`);
        return hop;
      });
      return {
        ...login,
        unusable: unusable.get(name),
        sshConfig: login.sshConfig ?? (login.address ? undefined : name),
        jump,
      };
    };
    return Object.entries(all).map(([alias, host]) => ({
      login: loginOf(alias, 0),
      rules: {
        alias: checkedAlias(alias),
        description: host.description,
        directories: host.directories ?? {},
        roots: host.roots ?? [],
        readOnly: host.readOnly ?? false,
        confirm: host.confirm,
        shell: host.shell,
        sudo: host.sudo,
        sudoFiles: host.sudoFiles,
        commands: {
          blacklist: host.commandBlacklist ?? [],
          whitelist: host.commandWhitelist ?? [],
          singleCommand: host.singleCommand ?? false,
        },
        timeoutMs: host.timeout,
      },
    }));
  });
}
