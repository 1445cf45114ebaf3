import type * as z from "zod";
import type { Expand } from "./config-file.ts";
import { hostsSchema } from "./hosts.ts";
import { parseValue, path } from "./schemas.ts";
/** Flags, variables and files become one validated value. A flag beats a variable, which beats a file; lists add up. */

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import paths from "node:path";
import { messageOf } from "../base/errors.ts";
import { MASK, withoutValues } from "../base/format.ts";
import { ancestors } from "../base/paths.ts";
import { nearestName } from "../text/nearest.ts";
import type { ToolsetName } from "../tools/toolsets.ts";
import { ConfigError, type Environment, expanded, readConfigFile, type Secrets } from "./config-file.ts";
import { withVariables } from "./hosts.ts";
import type { Setting } from "./schemas.ts";
import { ALL_SETTINGS, flagOf, SETTINGS, type SettingKey, type Values } from "./settings.ts";
import { defaultStateDir } from "./state-dir.ts";

export interface Config extends Omit<Values, "toolsets"> {
  toolsets: ToolsetName[];
  stateDir: string;
  configFiles: string[];
  /** Those that the config files name. */
  configVariables: string[];
  /** Kept from commands. */
  secretVariables: string[];
  /** Kept from logs. */
  secretValues: string[];
}

export interface Loaded {
  config: Config;
  warnings: string[];
  /** The config as JSON, with secrets masked. */
  print(): string;
}

interface ConfigFile {
  values: Partial<Values>;
  isForeign?: boolean;
}

/** How the configs of other servers are read. `compat/` has the one implementation. */
export interface OtherServers {
  /** Undefined for a file that is none of theirs. */
  read(
    raw: Record<string, unknown>,
    folder: string,
    expand: Expand,
    environment: Environment,
  ): Partial<Values> | undefined;
  /** The file that such a server would read besides those that are given. */
  impliedFile(
    profile: unknown,
    environment: Environment,
    given: readonly ConfigFile[],
  ): { name: string; namedBy: string } | undefined;
  withHabits(values: Values): Values;
}

const PROJECT_MARKERS = [".git", "package.json", "pyproject.toml"];

/** `label` names the place of a mistake. */
function parsed(type: z.ZodType, raw: unknown, base: string, label: string): unknown {
  try {
    return raw === undefined || raw === null ? undefined : parseValue(type, raw, base);
  } catch (error) {
    throw new ConfigError(`${label}: ${messageOf(error)}.`);
  }
}

function eachSetting(read: (key: SettingKey, setting: Setting) => unknown): Partial<Values> {
  return Object.fromEntries(ALL_SETTINGS.map(([key, setting]) => [key, read(key, setting)]));
}

function fromVariables(environment: Environment, base: string, warnings: string[]): Partial<Values> {
  return eachSetting((_, { variable, type, isLenient, placeholder, split, splitVariable }) => {
    const text = variable && environment[variable]?.trim();
    if (!text) return undefined;
    const raw = isLenient && placeholder !== "URL" ? text.toLowerCase() : text;
    try {
      return parsed(
        type,
        (split ?? splitVariable)?.(raw) ?? raw,
        base,
        isLenient ? `${variable} is ignored` : variable,
      );
    } catch (error) {
      if (!isLenient) throw error;
      return void warnings.push(messageOf(error));
    }
  });
}

async function fromFile(
  path: string,
  environment: Environment,
  secrets: Secrets,
  others: OtherServers,
): Promise<ConfigFile> {
  const [raw, folder] = [await readConfigFile(path), paths.dirname(path)];
  const expand: Expand = (value, key) => expanded(value, key, path, environment, secrets);
  try {
    const values = others.read(raw, folder, expand, environment);
    if (values) return { values, isForeign: true };
  } catch (error) {
    throw error instanceof ConfigError ? error : new ConfigError(`${path}: ${messageOf(error).replace(/\.$/, "")}.`);
  }
  const [{ hosts, ...rest }, unusable] = [raw, new Map<string, string>()];
  const values: typeof raw = { ...(expand(rest, "") as object), hosts: withVariables(hosts, expand, unusable) };
  const unknown = Object.keys(values).find(
    (key) => !Object.hasOwn(SETTINGS, key) && key !== "$schema" && key !== "configFiles",
  );
  if (unknown !== undefined) {
    const nearest = nearestName(unknown.replace(/[-_]/g, ""), Object.keys(SETTINGS), 4);
    throw new ConfigError(`Unknown key "${unknown}" in ${path}.${nearest ? ` Did you mean ${nearest}?` : ""}`);
  }
  const read = (key: SettingKey, { type }: Setting): unknown =>
    parsed(key === "hosts" ? hostsSchema(unusable) : type, values[key], folder, `${key} in ${path}`);
  return { values: eachSetting(read) };
}

/** Desktop apps start servers in `/` or the home folder, which nobody means to hand over by a flag like this. */
function workingRoots({ allowCwd, walkCwd }: Values, cwd: string, warnings: string[]): string[] {
  const isTooWide = (folder: string): boolean => folder === homedir() || folder === paths.dirname(folder);
  const isProject = (folder: string): boolean =>
    !isTooWide(folder) && PROJECT_MARKERS.some((marker) => existsSync(paths.join(folder, marker)));
  if ((allowCwd || walkCwd) && isTooWide(cwd)) {
    warnings.push(`${allowCwd ? "--allow-cwd" : "--walk-cwd"} does not add ${cwd}; name it as a root if you mean it.`);
    return [];
  }
  return [...(walkCwd ? [[...ancestors(cwd, paths)].find(isProject) ?? cwd] : []), ...(allowCwd ? [cwd] : [])];
}

function toolsetsOf({ toolsets, shell, ops, hosts }: Values): ToolsetName[] {
  const chosen = new Set<ToolsetName>(toolsets);
  if (shell) chosen.add("shell");
  else if (hosts.some(({ rules }) => rules.shell)) chosen.add("hostShell");
  if (ops || hosts.length > 0) chosen.add("ops");
  return [...chosen];
}

export async function loadConfig(
  flags: Record<string, unknown> & { config?: string[] },
  environment: Environment,
  cwd: string,
  others: OtherServers,
): Promise<Loaded> {
  const secrets: Secrets = new Map();
  const configFiles = (flags.config ?? []).map((file) => parsed(path, file, cwd, "--config") as string);
  const files: ConfigFile[] = [];
  const named = new Set<string>();
  const noting = new Proxy(environment, { get: (all, name: string) => named.add(name) && all[name] });
  for (const file of configFiles) files.push(await fromFile(file, noting, secrets, others));
  const warnings: string[] = [];
  const implied = others.impliedFile(flags.profile, environment, files);
  const theirs = implied && paths.resolve(cwd, implied.name);
  if (theirs && !existsSync(theirs)) warnings.push(`${implied.namedBy} names ${theirs}, which does not exist.`);
  else if (theirs && configFiles.push(theirs)) files.push(await fromFile(theirs, environment, secrets, others));
  const direct = [
    eachSetting((key, { type }) => parsed(type, flags[key], cwd, key === "roots" ? "A root" : flagOf(key))),
    fromVariables(environment, cwd, warnings),
  ];
  const merged = eachSetting((key, { type, fallback, accumulates, unset }) => {
    // A later file wins over an earlier one, but adds to the end of its lists.
    const sources = [...direct, ...(accumulates ? files : files.toReversed()).map(({ values }) => values)];
    const given = sources.map((source): unknown => source[key]).filter((value) => value !== undefined);
    return accumulates ? [...new Set(given.flat())] : (given[0] ?? parsed(type, fallback, "", key) ?? unset);
  });
  const values = others.withHabits(merged as Values);
  const roots = [...new Set([...values.roots, ...workingRoots(values, cwd, warnings)])];
  const hosts = [...new Map(values.hosts.map((host) => [host.rules.alias, host])).values()];
  for (const { rules, login } of hosts)
    if (login.unusable) warnings.push(`host ${rules.alias} is off: ${login.unusable}`);
  const operations = [...new Map(values.operations.map((each) => [each.name, each])).values()];
  const shell = values.shell || values.toolsets.includes("shell");
  const toolsets = toolsetsOf({ ...values, hosts, shell });
  const settled = {
    ...values,
    roots,
    hosts,
    operations,
    shell,
    toolsets,
    stateDir: values.stateDir ?? defaultStateDir(),
    configFiles,
  };
  const isLlmKey = (name: string): boolean => name === "ANTHROPIC_API_KEY" && environment[name] === values.llmApiKey;
  const own = Object.keys(environment).filter(
    (name) =>
      /^(FS|HAFT)_.*(KEY|TOKEN|SECRET)$/.test(name) ||
      isLlmKey(name) ||
      (values.store && /^(HAFT_STORE|PGPASSWORD)$/.test(name)),
  );
  const keys = ALL_SETTINGS.flatMap(([key, { secret }]) => (secret && (values[key] as string | undefined)) || []);
  if (values.store && values.indexInProject)
    throw new ConfigError("--store holds the notes, so --index-in-project cannot. Leave that out.");
  const config = {
    ...settled,
    configVariables: [...named],
    secretVariables: [...secrets.keys(), ...own],
    secretValues: [...secrets.values(), ...keys],
  };

  const masked = (key: string, value: unknown): unknown => {
    if (typeof value !== "string") return value;
    return (SETTINGS as Record<string, Setting>)[key]?.secret || /^(password|passphrase|privateKey)$/.test(key)
      ? MASK
      : withoutValues(value, [...secrets.values()]);
  };
  return { config, warnings, print: () => JSON.stringify(settled, masked, 2) };
}
