/** Flags, variables and files become one validated value. A flag beats a variable, which beats a file; lists add up. */
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import paths from "node:path";
import { messageOf, ToolError } from "../base/errors.ts";
import { lineage } from "../base/lineage.ts";
import { nearestName } from "../text/nearest.ts";
import { ConfigError, type Environment, readConfigFile, type Secrets } from "./config-file.ts";
import { ALL_SETTINGS, flagOf, SETTINGS, type Setting, type SettingKey, type Values } from "./settings.ts";
import { defaultStateDir } from "./state-dir.ts";

export interface Config extends Values {
  stateDir: string;
  configFiles: string[];
  /** Kept from commands. */
  secretVariables: string[];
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
}

const PROJECT_MARKERS = [".git", "package.json", "pyproject.toml"];
const MASK = "***";

function variableSource(environment: Environment, base: string): Source {
  const values: Source["values"] = {};
  for (const [key, { variable, type }] of ALL_SETTINGS) {
    const text = variable && environment[variable];
    if (text) values[key] = type.split?.(text) ?? text;
  }
  return { values, base, label: (key) => (SETTINGS[key] as Setting).variable as string };
}

async function fileSource(path: string, environment: Environment, secrets: Secrets): Promise<Source> {
  const values = await readConfigFile(path, environment, secrets);
  const unknown = Object.keys(values).find(
    (key) => !Object.hasOwn(SETTINGS, key) && key !== "$schema" && key !== "configFiles",
  );
  if (unknown !== undefined) {
    const nearest = nearestName(unknown.replace(/[-_]/g, ""), Object.keys(SETTINGS), 4);
    throw new ConfigError(`Unknown key "${unknown}" in ${path}.${nearest ? ` Did you mean ${nearest}?` : ""}`);
  }
  return { values, base: paths.dirname(path), label: (key) => `${key} in ${path}` };
}

/** `sources` come strongest first. */
function settle(key: SettingKey, { type, fallback }: Setting, sources: readonly Source[]): unknown {
  const given = sources.flatMap(({ values, base, label }) => {
    try {
      return values[key] === undefined || values[key] === null ? [] : [type.parse(values[key], base)];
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

export async function loadConfig(
  flags: Record<string, unknown> & { config?: string[] },
  environment: Environment,
  cwd: string,
): Promise<Loaded> {
  const secrets: Secrets = new Map();
  const configFiles = (flags.config ?? []).map((file) => SETTINGS.stateDir.type.parse(file, cwd));
  const files: Source[] = [];
  for (const file of configFiles) files.push(await fileSource(file, environment, secrets));
  const direct = [
    { values: flags, base: cwd, label: (key: SettingKey) => (key === "roots" ? "A root" : flagOf(key)) },
    variableSource(environment, cwd),
  ];
  // A later file wins over an earlier one, but adds to the end of its lists.
  const entries = ALL_SETTINGS.map(([key, setting]) => [
    key,
    settle(key, setting, [...direct, ...(setting.type.accumulates ? files : files.toReversed())]),
  ]);
  const values = Object.fromEntries(entries) as Values;
  const warnings: string[] = [];
  const roots = [...new Set([...values.roots, ...workingRoots(values, cwd, warnings)])];
  const toolsets = [...new Set([...values.toolsets, ...(values.shell ? (["shell"] as const) : [])])];
  const settled = { ...values, roots, toolsets, stateDir: values.stateDir ?? defaultStateDir(), configFiles };
  const own = Object.keys(environment).filter((name) => /^(FS|HAFT)_.*(KEY|TOKEN|SECRET)$/.test(name));
  const config = { ...settled, secretVariables: [...secrets.keys(), ...own] };

  const masked = (key: string, value: unknown): unknown => {
    if (typeof value !== "string") return value;
    return (SETTINGS as Record<string, Setting>)[key]?.secret
      ? MASK
      : [...secrets.values()].reduce((text, secret) => text.replaceAll(secret, MASK), value);
  };
  return { config, warnings, print: () => JSON.stringify(settled, masked, 2) };
}
