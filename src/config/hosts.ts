/** The `hosts` of a config file. */

import type { Login } from "../hosts/ssh/endpoint.ts";
import type { HostRules } from "../policy/host-rules.ts";
import { unsetIn } from "./config-file.ts";
import {
  boolean,
  choice,
  duration,
  either,
  fields,
  integer,
  listOf,
  mapOf,
  path,
  regex,
  text,
  type ValueType,
} from "./value-types.ts";

export interface HostConfig {
  login: Login;
  /** `shell` is left open where `--shell` decides. */
  rules: Omit<HostRules, "shell"> & { shell?: boolean };
}

const fingerprint: ValueType<string> = {
  parse(raw, base) {
    if (/^(SHA256:)?[\w+/]{43}=?$/.test(text.parse(raw, base))) return raw as string;
    throw new Error("expected a fingerprint, SHA256:…, as ssh-keygen -l prints it");
  },
};
const regexes = listOf(regex, "none");
const remotePath: ValueType<string> = {
  parse(raw, base) {
    if (/^(\/|~$|~\/)/.test(text.parse(raw, base))) return raw as string;
    throw new Error("expected a path that starts with / or ~");
  },
};
const LOGIN = {
  sshConfig: text,
  address: text,
  port: integer(1, 65_535),
  user: text,
  password: text,
  key: path,
  passphrase: text,
  agent: boolean,
  hostKey: listOf(fingerprint, "none"),
  knownHosts: listOf(path, "none"),
  checkHostKey: boolean,
  connectTimeout: duration(100, 40_000),
};
const HOST = fields({
  ...LOGIN,
  jump: listOf(either(text, fields(LOGIN)), "none"),
  description: text,
  directories: mapOf(either(remotePath, fields({ path: remotePath, description: text }, ["path"]))),
  roots: listOf(remotePath, "none"),
  readOnly: boolean,
  confirm: choice(["risky", "changes", "never"]),
  shell: boolean,
  sudo: boolean,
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

const UNUSABLE = Symbol();

/** Fills in the variables of a file's `hosts`. One that is not set puts its own host out of use, and no other. */
export function withVariables(raw: unknown, expand: (value: unknown, key: string) => unknown): unknown {
  if (!raw || typeof raw !== "object" || Array.isArray(raw)) return raw;
  const filled = Object.entries(raw).map(([alias, host]: [string, unknown]) => {
    const unusable = unsetIn(host, alias, expand);
    if (!unusable) return [alias, expand(host, alias)];
    const rest = Object.entries(host as object).filter(([key, value]) => !unsetIn(value, key, expand));
    return [alias, { ...(expand(Object.fromEntries(rest), alias) as object), [UNUSABLE]: unusable }];
  });
  return Object.fromEntries(filled);
}

export const hosts: ValueType<HostConfig[]> = {
  schema: mapOf(HOST).schema,
  unset: [],
  accumulates: true,
  parse(raw, base) {
    const all = mapOf(HOST).parse(raw, base);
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
      const unusable = host && (raw as Record<string, { [UNUSABLE]?: string } | null>)[name]?.[UNUSABLE];
      return { ...login, unusable, sshConfig: login.sshConfig ?? (login.address ? undefined : name), jump };
    };
    return Object.entries(all).map(([alias, host]) => ({
      login: loginOf(alias, 0),
      rules: {
        alias: checkedAlias(alias),
        description: host.description,
        directories: Object.fromEntries(
          Object.entries(host.directories ?? {}).map(([name, each]) => [
            name,
            typeof each === "string" ? { path: each } : (each as { path: string }),
          ]),
        ),
        roots: host.roots ?? [],
        readOnly: host.readOnly ?? false,
        confirm: host.confirm,
        shell: host.shell,
        sudo: host.sudo,
        commands: {
          blacklist: host.commandBlacklist ?? [],
          whitelist: host.commandWhitelist ?? [],
          singleCommand: host.singleCommand ?? false,
        },
        timeoutMs: host.timeout,
      },
    }));
  },
};
