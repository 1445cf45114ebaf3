/** Where each MCP client keeps its servers and skills, and how it spells an entry. */

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { storePackageFolder } from "../config/windows-store.ts";
import type { Format } from "./formats/format.ts";
import { JSONC } from "./formats/json.ts";
import { TOML } from "./formats/toml.ts";
import { YAML } from "./formats/yaml.ts";

/** The project's are relative to its folder. */
interface Places {
  config: string;
  skills?: string;
  /** Where it keeps hooks, in JSON. */
  hooks?: string;
}

export interface Client {
  format: Format;
  /** What holds the servers. */
  key: string;
  entry(command: string, args: string[]): Record<string, unknown>;
  /** For a client that starts servers with few variables: what to add to an entry so that it passes these on too. */
  passing?(names: string[], old: Record<string, unknown>): Record<string, unknown>;
  user: Places;
  project?: Places;
  /** The project file that it reads instructions from. */
  instructions: string;
  /** The hook that runs before each prompt. */
  promptEvent?: string;
  /** What the user must still do after a restart. */
  next?: string;
}

const { env, platform } = process;
const home = homedir();
const xdg = env.XDG_CONFIG_HOME || join(home, ".config");
const appData =
  platform === "darwin"
    ? join(home, "Library", "Application Support")
    : platform === "win32"
      ? env.APPDATA || join(home, "AppData", "Roaming")
      : xdg;

const USUAL = {
  format: JSONC,
  key: "mcpServers",
  entry: (command: string, args: string[]) => ({ command, args }),
  instructions: "AGENTS.md",
};
const typed: Client["entry"] = (command, args) => ({ type: "stdio", command, args });
const inProject = (config: string): Places => ({ config, skills: ".agents/skills" });
const inFolder = (folder: string, config: string): Places => ({
  config: join(folder, config),
  skills: join(folder, "skills"),
});
const opencodeFile = (folder: string): string =>
  existsSync(join(folder, "opencode.jsonc")) ? "opencode.jsonc" : "opencode.json";

const geminiUser = inFolder(join(env.GEMINI_CLI_HOME || home, ".gemini"), "settings.json");

export const CLIENTS: Record<string, Client> = {
  "claude-code": {
    ...USUAL,
    entry: typed,
    user: {
      config: join(env.CLAUDE_CONFIG_DIR || home, ".claude.json"),
      skills: join(env.CLAUDE_CONFIG_DIR || join(home, ".claude"), "skills"),
      hooks: join(env.CLAUDE_CONFIG_DIR || join(home, ".claude"), "settings.json"),
    },
    project: { config: ".mcp.json", skills: ".claude/skills", hooks: ".claude/settings.local.json" },
    promptEvent: "UserPromptSubmit",
    instructions: "CLAUDE.md",
  },
  "claude-desktop": {
    ...USUAL,
    user: { config: join(storePackageFolder("Claude", "Roaming") ?? appData, "Claude", "claude_desktop_config.json") },
    instructions: "CLAUDE.md",
  },
  codex: {
    ...USUAL,
    format: TOML,
    key: "mcp_servers",
    passing: (names, old) => ({ env_vars: [...new Set([old.env_vars ?? [], names].flat())] }),
    user: {
      config: join(env.CODEX_HOME || join(home, ".codex"), "config.toml"),
      skills: join(home, ".agents", "skills"),
      hooks: join(env.CODEX_HOME || join(home, ".codex"), "hooks.json"),
    },
    project: { ...inProject(".codex/config.toml"), hooks: ".codex/hooks.json" },
    promptEvent: "UserPromptSubmit",
  },
  cursor: { ...USUAL, user: inFolder(join(home, ".cursor"), "mcp.json"), project: inProject(".cursor/mcp.json") },
  vscode: {
    ...USUAL,
    key: "servers",
    entry: typed,
    user: { config: join(appData, "Code", "User", "mcp.json"), skills: join(home, ".copilot", "skills") },
    project: inProject(".vscode/mcp.json"),
  },
  "visual-studio": {
    ...USUAL,
    key: "servers",
    entry: typed,
    user: { config: join(home, ".mcp.json"), skills: join(home, ".copilot", "skills") },
    // Its other place, .mcp.json, is Claude Code's too, under another key.
    project: inProject(".vs/mcp.json"),
    next: "tick Haft's tools in the chat's tool picker",
  },
  gemini: {
    ...USUAL,
    passing: (names, old) => ({
      env: { ...Object.fromEntries(names.map((name) => [name, `$${name}`])), ...(old.env as object) },
    }),
    user: { ...geminiUser, hooks: geminiUser.config },
    project: { ...inProject(".gemini/settings.json"), hooks: ".gemini/settings.json" },
    promptEvent: "BeforeAgent",
  },
  hermes: {
    ...USUAL,
    format: YAML,
    key: "mcp_servers",
    user: inFolder(env.HERMES_HOME || join(home, ".hermes"), "config.yaml"),
  },
  opencode: {
    ...USUAL,
    key: "mcp",
    entry: (command, args) => ({ type: "local", command: [command, ...args] }),
    user: inFolder(join(xdg, "opencode"), opencodeFile(join(xdg, "opencode"))),
    project: inProject(opencodeFile(".")),
  },
};

/** For a client that Haft does not know. */
export const ANY_CLIENT = USUAL;

const letters = (name: string): string => name.toLowerCase().replace(/[^a-z]/g, "");
const OTHER_NAMES = new Map([
  ["claude", "claude-code"],
  ["geminicli", "gemini"],
  ["code", "vscode"],
  ["vs", "visual-studio"],
]);

export function clientNamed(typedName: string): Client | undefined {
  const wanted = letters(OTHER_NAMES.get(letters(typedName)) ?? typedName);
  return Object.entries(CLIENTS).find(([name]) => letters(name) === wanted)?.[1];
}
