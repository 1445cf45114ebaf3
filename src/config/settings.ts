import * as z from "zod";
import { hostsSchema } from "./hosts.ts";
import { languageServers } from "./language-servers.ts";
import { postgresUrl, SPLITTERS, SYNTAX, written } from "./schemas.ts";
/** Every setting, declared once. Its flag, variable, config key, help and documentation all come from here. */

import { GIB, KIB, MIB } from "../base/limits.ts";
import { LOG_LEVELS } from "../base/log.ts";
import { accessRule } from "./access.ts";
import { HTTP_SETTINGS } from "./http-settings.ts";
import { LLM_SETTINGS } from "./llm.ts";
import { operations } from "./operations.ts";
import { boolean, choice, duration, integer, listOf, path, pattern, regex, type Setting, size } from "./schemas.ts";

const TABLE = { noFlag: true, accumulates: true };

export const SETTINGS = {
  roots: {
    help: "Folders that agents may use. Relative paths start at the first.",
    type: listOf(path, "path"),
    variable: "FS_ALLOWED_DIRS",
    noFlag: true,
  },
  baseDir: { help: "A root that goes first, as FileScopeMCP names it.", type: path },
  allowCwd: { help: "Add the working folder as a root.", type: boolean },
  walkCwd: {
    help: "Add the nearest folder upwards that has .git, package.json or pyproject.toml.",
    type: boolean,
    variable: "FS_ALLOW_CWD_WALK",
    isLenient: true,
  },
  allowMissingRoots: {
    help: "Do not warn of roots that do not exist yet.",
    type: boolean,
    variable: "FS_ALLOW_MISSING_ROOTS",
    isLenient: true,
  },
  rootBoundary: {
    help: "Roots and grants must be below this folder; a client's roots count inside it.",
    // A flag names one, and a variable or a file may name several.
    type: written(listOf(path), { placeholder: "DIR", unset: [], splitVariable: SPLITTERS.path }),
    variable: "FS_ROOT_BOUNDARY",
  },
  readOnly: { help: "Offer no tool that changes files or runs commands.", type: boolean },
  deny: {
    help: "Block paths that match. Nothing lifts this.",
    type: listOf(pattern, "comma"),
    variable: "FS_DENYLIST",
  },
  allow: {
    help: "Exempt paths from the sensitive and write-protected lists.",
    type: listOf(pattern, "comma"),
    variable: "FS_ALLOWLIST",
  },
  allowSensitive: {
    help: "Drop the built-in list of sensitive files.",
    type: boolean,
    variable: "FS_ALLOW_SENSITIVE",
    isLenient: true,
  },
  confirm: { help: "When to ask the user first.", type: choice(["risky", "changes", "never"]), fallback: "risky" },
  toolsets: {
    help: "The groups of tools to offer.",
    type: listOf(choice(["files", "code", "shell", "scratch", "ops"]), "comma", { replaces: true }),
    fallback: "files,code",
  },
  shell: { help: "Add the shell toolset. Without --sandbox, its commands are bound by no path rule.", type: boolean },
  ops: { help: "Add the ops toolset, and let operations run on this machine.", type: boolean },
  profile: {
    help: "Offer another server's tools in place of Haft's own.",
    type: choice(["official", "achetronic", "extended", "filescope", "mcp-ssh"]),
    placeholder: "NAME",
  },
  toolPrefix: {
    help: "What the achetronic profile's tool names start with. It may be empty.",
    type: z.coerce.string(),
    placeholder: "TEXT",
    fallback: "filesystem_mcp_",
  },
  sandbox: { help: "Hold commands to the path rules, with bubblewrap. Linux only.", type: boolean },
  sandboxNetwork: { help: "Let sandboxed commands use the network.", type: boolean },
  sandboxRead: { help: "Further paths that sandboxed commands may read.", type: listOf(path, "path") },
  sandboxWrite: {
    help: "Further folders that sandboxed commands may write, such as caches.",
    type: listOf(path, "path"),
  },
  commandBlacklist: {
    help: "Refuse commands that match, also inside pipes and substitutions.",
    type: listOf(regex),
  },
  commandWhitelist: {
    help: "Do not ask about a single simple command that starts like this.",
    type: listOf(regex),
  },
  singleCommand: { help: "Accept nothing but one simple command in each call.", type: boolean },
  index: { help: "Build the code index at launch, not at the first question.", type: boolean },
  indexInProject: {
    help: "Keep each root's index, annotations and summaries in its own .haft folder, so that they move with it.",
    type: boolean,
    variable: "HAFT_INDEX_IN_PROJECT",
  },
  languageServers: {
    help: "By language, the command of its server, or false for none.",
    type: languageServers,
    ...TABLE,
  },
  languageServerMaxMemory: {
    help: "A language server that takes more is stopped.",
    type: size(MIB, 1024 * GIB),
    fallback: "4GB",
  },
  languageServerIdleTime: {
    help: "A language server that is unused for this long is stopped.",
    type: duration(100, 86_400_000),
    fallback: "10m",
  },
  hosts: { help: "SSH hosts, by alias.", type: z.lazy(hostsSchema), ...TABLE },
  operations: { help: "Your own operations, by name.", type: operations, ...TABLE },
  transferRoots: {
    help: "Local folders that only uploads and downloads may use.",
    type: listOf(path, "path"),
    noFlag: true,
  },
  logDir: { help: "A folder that gets a copy of the log.", type: path },
  maxFileSize: {
    help: "The largest file that can be edited. Larger ones can still be read and searched.",
    type: size(KIB, 100 * MIB),
    fallback: "10MB",
    variable: "FS_MAX_FILE_SIZE",
    isLenient: true,
  },
  maxMediaSize: { help: "The most image and audio bytes in one result.", type: size(0, 100 * MIB), fallback: "3.75MB" },
  maxResultTokens: {
    help: "The size at which a result is cut and continued: 8000, or less for a client that would cut it sooner.",
    type: integer(500, 1_000_000),
  },
  maxCallTime: {
    help: "After this, a call answers and its work goes on as a job.",
    type: duration(10, 3_600_000),
    fallback: "44s",
  },
  structured: { help: "Add outputSchema and structuredContent.", type: boolean },
  stateDir: {
    help: "Where the undo journal, indexes, annotations and summaries are kept.",
    type: path,
    variable: "HAFT_STATE_DIR",
  },
  store: {
    help: "A PostgreSQL database that holds all of that but the indexes, for replicas on several machines.",
    type: postgresUrl,
    variable: "HAFT_STORE",
    secret: true,
  },
  journalMaxAge: { help: "Changes older than this are pruned.", type: duration(1000, Infinity), fallback: "30d" },
  journalMaxSize: {
    help: "What the journal keeps for each project. A larger change needs confirmation, and is permanent.",
    type: size(KIB, 1024 * GIB),
    fallback: "1GB",
  },
  snapshotMaxSize: {
    help: "What snapshots keep for undoing commands and for checkpoints, compressed, over all projects.",
    type: size(KIB, 1024 * GIB),
    fallback: "2GB",
  },
  noCommandUndo: { help: "Take no snapshots for commands, which then cannot be undone.", type: boolean },
  logLevel: {
    help: "The least severe message that goes to stderr.",
    type: z.preprocess((level) => (level === "warn" ? "warning" : level), choice(LOG_LEVELS)),
    placeholder: "LEVEL",
    fallback: "info",
    variable: "FS_LOG_LEVEL",
    isLenient: true,
  },
  auditLog: { help: "Append one JSON line for each call to this file.", type: path, placeholder: "FILE" },
  accessRules: {
    help: "Who may read, write and run where. The first match wins.",
    type: listOf(accessRule),
    noFlag: true,
  },
  accessDefault: {
    help: "What holds where no access rule matches. With rules, deny by default.",
    type: choice(["deny", "allow"]),
  },
  maxWatchers: {
    help: "The most subscriptions to files.",
    type: integer(1, 4096),
    fallback: "256",
    variable: "FS_MAX_WATCHERS",
    isLenient: true,
  },
  ...LLM_SETTINGS,
  ...HTTP_SETTINGS,
} satisfies Record<string, Setting>;

export type SettingKey = keyof typeof SETTINGS;
type ValueOf<S extends Setting> = z.output<S["type"]>;

/** A setting is always present if it has a fallback, or is a list or a switch. */
export type Values = {
  [Key in SettingKey]: (typeof SETTINGS)[Key] extends { fallback: string }
    ? ValueOf<(typeof SETTINGS)[Key]>
    : ValueOf<(typeof SETTINGS)[Key]> extends boolean | unknown[]
      ? ValueOf<(typeof SETTINGS)[Key]>
      : ValueOf<(typeof SETTINGS)[Key]> | undefined;
};

export type ProfileName = NonNullable<Values["profile"]>;

export const ALL_SETTINGS = Object.entries<Setting>(SETTINGS).map(([key, setting]): [SettingKey, Setting] => [
  key as SettingKey,
  { ...SYNTAX.get(setting.type), ...setting },
]);

export function flagOf(key: string): string {
  return `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}
