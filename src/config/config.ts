/** Flags, variables and files become one validated value. A flag beats a variable, which beats a file; lists add up. */

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import paths from "node:path";
import { messageOf, ToolError } from "../base/errors.ts";
import { MASK, withoutValues } from "../base/format.ts";
import { lineage } from "../base/lineage.ts";
import { nearestName } from "../text/nearest.ts";
import type { ToolsetName } from "../tools/toolsets.ts";
import { fromAchetronic, isAchetronicFile } from "./achetronic.ts";
import { fromBroker, isBrokerFile } from "./broker.ts";
import {
  ConfigError,
  type Environment,
  expanded,
  readConfigFile,
  type Secrets,
  withBracedVariables,
} from "./config-file.ts";
import { withVariables } from "./hosts.ts";
import { fromMcpSsh, isMcpSshFile } from "./mcp-ssh.ts";
import { ALL_SETTINGS, flagOf, SETTINGS, type SettingKey, type Values } from "./settings.ts";
import { defaultStateDir } from "./state-dir.ts";
import type { Setting } from "./value-types.ts";

export interface Config extends Omit<Values, "toolsets"> {
  toolsets: ToolsetName[];
  stateDir: string;
  configFiles: string[];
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

interface Source {
  values: Record<string, unknown>;
  /** What relative paths start from. */
  base: string;
  label(key: SettingKey): string;
  /** Set for another program's file, whose values have been parsed already. */
  isForeign?: boolean;
}

const PROJECT_MARKERS = [".git", "package.json", "pyproject.toml"];
/** By profile: what its server reads, in the working folder, when no file is named. */
const USUAL_FILES = new Map<unknown, string>([
  ["mcp-ssh", "config.json"],
  ["achetronic", "config.yaml"],
]);

function variableSource(environment: Environment, base: string, warnings: string[]): Source {
  const values: Source["values"] = {};
  for (const [key, { variable, type, isLenient }] of ALL_SETTINGS) {
    const text = variable && environment[variable]?.trim();
    if (!text) continue;
    const raw = isLenient && type.placeholder !== "URL" ? text.toLowerCase() : text;
    try {
      if (isLenient) type.parse(raw, base);
      values[key] = (type.split ?? type.splitVariable)?.(raw) ?? raw;
    } catch (error) {
      warnings.push(`${variable} is ignored: ${messageOf(error)}.`);
    }
  }
  return { values, base, label: (key) => (SETTINGS[key] as Setting).variable as string };
}

async function fileSource(path: string, environment: Environment, secrets: Secrets): Promise<Source> {
  const raw = await readConfigFile(path);
  const expand = (value: unknown, key: string): unknown => expanded(value, key, path, environment, secrets);
  const where = { base: paths.dirname(path), label: (key: SettingKey) => `${key} in ${path}` };
  try {
    if (isMcpSshFile(raw)) return { ...where, values: fromMcpSsh(raw, where.base, expand), isForeign: true };
    if (isBrokerFile(raw)) return { ...where, values: fromBroker(expand(raw, ""), environment), isForeign: true };
    if (isAchetronicFile(raw)) {
      const expandAsGo = (value: unknown): unknown => expand(withBracedVariables(value, environment), "a value");
      return { ...where, values: fromAchetronic(raw, where.base, expandAsGo), isForeign: true };
    }
  } catch (error) {
    if (error instanceof ConfigError) throw error;
    throw new ConfigError(`${path}: ${messageOf(error).replace(/\.$/, "")}.`);
  }
  const { hosts, ...others } = raw;
  const values: Source["values"] = { ...(expand(others, "") as object), hosts: withVariables(hosts, expand) };
  const unknown = Object.keys(values).find(
    (key) => !Object.hasOwn(SETTINGS, key) && key !== "$schema" && key !== "configFiles",
  );
  if (unknown !== undefined) {
    const nearest = nearestName(unknown.replace(/[-_]/g, ""), Object.keys(SETTINGS), 4);
    throw new ConfigError(`Unknown key "${unknown}" in ${path}.${nearest ? ` Did you mean ${nearest}?` : ""}`);
  }
  return { ...where, values };
}

/** `sources` come strongest first. */
function settle(key: SettingKey, { type, fallback }: Setting, sources: readonly Source[]): unknown {
  const given = sources.flatMap(({ values, base, label, isForeign }) => {
    try {
      return values[key] === undefined || values[key] === null
        ? []
        : [isForeign ? values[key] : type.parse(values[key], base)];
    } catch (error) {
      throw new ConfigError(`${label(key)}: ${error instanceof ToolError ? error.problem : `${messageOf(error)}.`}`);
    }
  });
  if (type.accumulates) return [...new Set(given.flat())];
  return given[0] ?? (fallback === undefined ? type.unset : type.parse(fallback, ""));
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
  return [...(walkCwd ? [[...lineage(cwd, paths)].find(isProject) ?? cwd] : []), ...(allowCwd ? [cwd] : [])];
}

/** What a profile's server does with no flag for it. */
function withHabits(values: Values): Values {
  const { profile, baseDir } = values;
  const roots = [...(baseDir ? [baseDir] : []), ...values.roots];
  return {
    ...values,
    roots,
    allowCwd: values.allowCwd || (profile === "filescope" && roots.length === 0 && !values.walkCwd),
    index: values.index || profile === "filescope",
    shell: values.shell || profile === "achetronic",
    structured: values.structured || profile === "official",
    toolPrefix: profile === "achetronic" ? values.toolPrefix : "",
  };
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
): Promise<Loaded> {
  const secrets: Secrets = new Map();
  const configFiles = (flags.config ?? []).map((file) => SETTINGS.stateDir.type.parse(file, cwd));
  const files: Source[] = [];
  for (const file of configFiles) files.push(await fileSource(file, environment, secrets));
  const warnings: string[] = [];
  const named = environment.MCP_SSH_CONFIG || (files.length === 0 && USUAL_FILES.get(flags.profile));
  const theirs =
    named && !files.some(({ isForeign, values }) => isForeign && values.hosts) && paths.resolve(cwd, named);
  if (theirs && !existsSync(theirs))
    warnings.push(
      `${environment.MCP_SSH_CONFIG ? "MCP_SSH_CONFIG" : `--profile ${flags.profile}`} names ${theirs}, which does not exist.`,
    );
  else if (theirs) {
    configFiles.push(theirs);
    files.push(await fileSource(theirs, environment, secrets));
  }
  const direct = [
    { values: flags, base: cwd, label: (key: SettingKey) => (key === "roots" ? "A root" : flagOf(key)) },
    variableSource(environment, cwd, warnings),
  ];
  // A later file wins over an earlier one, but adds to the end of its lists.
  const entries = ALL_SETTINGS.map(([key, setting]) => [
    key,
    settle(key, setting, [...direct, ...(setting.type.accumulates ? files : files.toReversed())]),
  ]);
  const values = withHabits(Object.fromEntries(entries) as Values);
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
    (name) => /^(FS|HAFT)_.*(KEY|TOKEN|SECRET)$/.test(name) || isLlmKey(name),
  );
  const keys = ALL_SETTINGS.flatMap(([key, { secret }]) => (secret && (values[key] as string | undefined)) || []);
  const config = {
    ...settled,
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
