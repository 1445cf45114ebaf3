// @module-tag slow
import fs from "node:fs";
import { dirname, join } from "node:path";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import * as jsonc from "jsonc-parser";
import * as toml from "smol-toml";
import { expect, test } from "vitest";
import * as yaml from "yaml";
import { snapshot, temporaryFolder, utf16le } from "../support/files.ts";
import { connectClient, HAFT, runHaft, runOnTerminal } from "../support/haft.ts";
import { LINUX, POSIX, testWithTerminal } from "../support/machine.ts";

function machine(homeFiles = {}, projectFiles = {}) {
  const [home, project] = [temporaryFolder(homeFiles), temporaryFolder({ "my app/a.txt": "A", ...projectFiles })];
  return {
    home,
    project,
    root: join(project, "my app"),
    install: (...args) => runHaft(["install", ...args], { cwd: project, env: { HOME: home, USERPROFILE: home } }),
    text: (name) => fs.readFileSync(join(home, name), "utf8"),
  };
}

const parse = (path) => ({ toml, yaml })[path.split(".").at(-1)] ?? jsonc;
const read = (path) => parse(path).parse(fs.readFileSync(path, "utf8"));

const CLIENTS = [
  ["claude-code", "mcpServers", ".claude.json", ".claude/skills", ".mcp.json"],
  ["claude-desktop", "mcpServers", ".config/Claude/claude_desktop_config.json"],
  ["codex", "mcp_servers", ".codex/config.toml", ".agents/skills", ".codex/config.toml"],
  ["cursor", "mcpServers", ".cursor/mcp.json", ".cursor/skills", ".cursor/mcp.json"],
  ["vscode", "servers", ".config/Code/User/mcp.json", ".copilot/skills", ".vscode/mcp.json"],
  ["visual-studio", "servers", ".mcp.json", ".copilot/skills", ".vs/mcp.json"],
  ["gemini", "mcpServers", ".gemini/settings.json", ".gemini/skills", ".gemini/settings.json"],
  ["hermes", "mcp_servers", ".hermes/config.yaml", ".hermes/skills"],
  ["opencode", "mcp", ".config/opencode/opencode.json", ".config/opencode/skills", "opencode.json"],
];

test.runIf(LINUX).each(CLIENTS)(
  "%s gets a command that works with no PATH",
  async (client, key, config, skills, projectConfig) => {
    const { home, project, root, install } = machine();
    const { status, stdout } = install(client, "my app", "--read-only");
    expect([status, stdout]).toEqual([0, expect.stringContaining(join(home, config))]);
    const entry = read(join(home, config))[key].haft;
    const [command, ...args] = [entry.command, entry.args ?? []].flat();
    const haft = await connectClient(
      new StdioClientTransport({ command, args, cwd: "/", env: { PATH: "", HOME: home } }),
      root,
    );
    expect(await haft.ok("search_text", { searchPattern: "A" })).toBe("a.txt\n1:A");
    await haft.refused("READ_ONLY", "delete", { paths: ["a.txt"] });
    if (skills) expect(fs.readFileSync(join(home, skills, "haft/SKILL.md"), "utf8")).toMatch(/^---\nname: haft/);

    const inProject = install(client, "--project");
    if (!projectConfig) return expect(inProject.stderr).toContain("Leave --project out");
    expect(Object.values(read(join(project, projectConfig))[key].haft).flat()).toContain("--walk-cwd");
  },
);

const JSON_CONFIG = `{
\t// mine
\t"mcpServers": {
\t\t"other": { "command": "x", "env": { "TOKEN": "hunter2" } }, /* kept */
\t},
\t"big": 12345678901234567890, "é": 1.0
}
`;
const TOML_CONFIG = `# mine\nmodel = 'é'  # kept\n\n[mcp_servers.other]\ncommand = "x"\nenv = { TOKEN = "hunter2" }\n`;
const YAML_CONFIG = `# mine\nmcp_servers:\n    other:   # kept\n        env: {TOKEN: hunter2}\nmodel: 'é'\n`;

test.each([
  ["cursor", ".cursor/mcp.json", JSON_CONFIG],
  ["cursor", ".cursor/mcp.json", `\uFEFF${JSON_CONFIG.replaceAll("\n", "\r\n")}`],
  ["cursor", ".cursor/mcp.json", utf16le(JSON_CONFIG)],
  ["codex", ".codex/config.toml", TOML_CONFIG],
  ["codex", ".codex/config.toml", TOML_CONFIG.replaceAll("\n", "\r\n")],
  ["hermes", ".hermes/config.yaml", YAML_CONFIG],
])("%s: installing can be repeated, and removing gives back every byte (%#)", (client, name, content) => {
  const { home, install } = machine({ [name]: { content, mode: 0o600 } });
  const before = snapshot(home);
  expect(install(client, ".", "--no-skill").stdout).toMatch(/^(?!.*hunter2).*\+ .*haft\.js/s);
  const installed = snapshot(home);
  expect(installed).not.toEqual(before);
  expect(install(client, ".", "--no-skill").stdout).toBe("All is in place already.\n");
  expect(snapshot(home)).toEqual(installed);
  expect(install(client, "my app", "--no-skill").stdout).toMatch(/^- haft: .*\+ .*my app/ms);
  expect(install(client, "--remove").status).toBe(0);
  expect(snapshot(home)).toEqual(before);
});

test.each([
  ["cursor", ".cursor/mcp.json", '{\n"a": 1\n"b": 2 }', "line 3"],
  ["cursor", ".cursor/mcp.json", '{ "mcpServers": [] }', "valid JSON"],
  ["codex", ".codex/config.toml", "a = \n", "line 1"],
  ["codex", ".codex/config.toml", "mcp_servers = { a = { command = 'x' } }\n", "Add this by hand"],
  ["hermes", ".hermes/config.yaml", "a: [\n", "valid YAML"],
  ["cursor", ".cursor/mcp.json", '{"mcpServers":{"haft":{"url":"http://localhost"}}}', "another --name"],
])("%s: a file that cannot be changed safely is left untouched (%#)", (client, name, content, why) => {
  const { home, install } = machine({ [name]: content });
  const before = snapshot(home);
  const { status, stderr } = install(client);
  expect([status, stderr]).toEqual([1, expect.stringContaining(why)]);
  expect(snapshot(home)).toEqual(before);
});

test("--name takes an old server's place, and keeps the rest of its entry", () => {
  const old = { command: "npx", args: ["-y", "@modelcontextprotocol/server-filesystem"], trust: true };
  const { home, root, install, text } = machine({
    ".gemini/settings.json": JSON.stringify({ mcpServers: { fs: old } }),
  });
  install("gemini", "my app", "--name", "fs", "--profile", "official");
  expect(JSON.parse(text(".gemini/settings.json")).mcpServers).toEqual({
    fs: { command: process.execPath, args: [HAFT, root, "--profile", "official"], trust: true },
  });
  expect(fs.readdirSync(join(home, ".gemini"))).toEqual(["settings.json"]);
});

test.runIf(POSIX)("a config that is a link stays one", () => {
  const { home, install, text } = machine({
    "dotfiles/mcp.json": "{}",
    ".cursor/mcp.json": { link: "../dotfiles/mcp.json" },
  });
  install("cursor");
  expect(fs.lstatSync(join(home, ".cursor/mcp.json")).isSymbolicLink()).toBe(true);
  expect(text("dotfiles/mcp.json")).toContain('"haft"');
});

test("any other client gets a snippet; a slip, a missing folder or a dry run writes nothing", () => {
  const { home, root, install } = machine();
  expect(JSON.parse(install("zed", "my app").stdout).mcpServers.haft.args).toEqual([HAFT, root]);
  expect(install("cursr").stderr).toContain("Did you mean cursor?");
  expect(install("cursor", "nowhere").stderr).toContain("nowhere does not exist");
  expect(install("cursor", "--dry-run").stdout).toContain("--walk-cwd");
  expect(snapshot(home)).toEqual({});
});

test("the block in a project's instructions comes on request, once, and goes without a trace", () => {
  const { project, install } = machine({}, { "AGENTS.md": "# Ours\r\n" });
  const text = () => fs.readFileSync(join(project, "AGENTS.md"), "utf8");
  install("codex");
  expect(text()).toBe("# Ours\r\n");
  for (const _ of [1, 2]) install("codex", "--instructions");
  expect(text()).toMatch(/^# Ours\r\n\r\n<!-- haft:start -->\r\n[^<]*<!-- haft:end -->\r\n$/);
  install("codex", "--instructions", "--remove");
  expect(text()).toBe("# Ours\r\n");
});

test("a skill stays if the user has edited it, or while another client uses it", () => {
  const { home, project, install, text } = machine();
  install("cursor");
  fs.appendFileSync(join(home, ".cursor/skills/haft/SKILL.md"), "Mine.\n");
  expect(install("cursor", "--remove").stdout).toContain("has been edited");
  expect(text(".cursor/skills/haft/SKILL.md")).toMatch(/Mine.\n$/);

  const skill = join(project, ".agents/skills/haft/SKILL.md");
  for (const client of ["cursor", "codex"]) install(client, "--project");
  install("cursor", "--project", "--remove");
  expect(fs.existsSync(skill)).toBe(true);
  install("codex", "--project", "--remove");
  expect(fs.existsSync(dirname(skill))).toBe(false);
});

testWithTerminal("on a terminal it asks first", () => {
  const home = temporaryFolder();
  const answer = (input) =>
    runOnTerminal(["install", "cursor"], { stateDir: temporaryFolder(), input, env: { HOME: home } });
  expect(answer("n\n")).toContain("Nothing was changed");
  expect(snapshot(home)).toEqual({});
  expect(answer("y\n")).toContain("Restart cursor");
});

test("a config's reach is not widened, a dropped folder is named, and another server is not removed", () => {
  const old = temporaryFolder();
  const servers = { files: { command: "npx", args: ["some-server", old], disabled: true }, memory: { command: "m" } };
  const { install, text } = machine(
    { ".cursor/mcp.json": JSON.stringify({ mcpServers: servers }) },
    { "haft.yaml": "roots: [my app]" },
  );
  const { stdout } = install("cursor", "--name", "files", "--config", "haft.yaml");
  expect(stdout).toContain(`It no longer names ${old}.`);
  expect(stdout).toContain("switched off");
  expect(install("cursor", "--remove", "--name", "memory").stderr).toContain("is not Haft");
  expect(install("cursor", "--instructions", "--profile", "official").stderr).toContain("Leave one of them out");
  expect(text(".cursor/mcp.json")).toContain('"memory"');
  expect(text(".cursor/mcp.json")).not.toContain("--walk-cwd");
  expect(install("cursor", "--remove", "--name", "files").status).toBe(0);
});

test.runIf(POSIX).for([
  [
    { command: "npx", args: ["-y", "@modelcontextprotocol/server-filesystem", "~/p", "/unplugged"] },
    ["~/p", "/unplugged"],
  ],
  [
    { command: "haft", args: ["${workspaceFolder}/docs", "lib", "--read-only"] },
    ["${workspaceFolder}/docs", "lib", "--read-only"],
  ],
  [{ command: "npx", args: ["their-server"], env: { FS_ALLOWED_DIRS: "/srv" } }, []],
  [{ command: "bash", args: ["-lc", "haft /p --read-only"] }, "cannot tell what it restricts"],
  [{ command: "docker", args: ["run", "-v", "/p:/p:ro", "mcp/filesystem", "/p"] }, "cannot tell what it restricts"],
])("the entry in place of %j reaches no further", ([old, expected]) => {
  const { home, install } = machine({ ".cursor/mcp.json": JSON.stringify({ mcpServers: { old } }) });
  const { stderr } = install("cursor", "--name", "old");
  const now = read(join(home, ".cursor/mcp.json")).mcpServers.old;
  if (Array.isArray(expected)) expect(now.args.slice(1)).toEqual(expected);
  else expect([now, stderr]).toEqual([old, expect.stringContaining(expected)]);
});

test.runIf(POSIX)("an entry keeps the restrictions and folders of the one that it replaces", () => {
  const served = temporaryFolder();
  const args = [
    "-y",
    "their-server",
    "--read-only",
    served,
    "--deny",
    "*.sql",
    "--deny=dump/**",
    "--root-boundary",
    "/",
  ];
  const { home, install } = machine({
    ".cursor/mcp.json": JSON.stringify({ mcpServers: { old: { command: "npx", args } } }),
  });
  const kept = ["--read-only", "--deny", "dump/**", "--root-boundary", "/"];
  for (let round = 0; round < 2; round++) {
    expect(install("cursor", "--name", "old", "--deny", "*.sql").stdout).toContain(
      `Kept from the old entry: ${kept.join(" ")}`,
    );
    expect(read(join(home, ".cursor/mcp.json")).mcpServers.old.args.slice(1)).toEqual([
      served,
      "--deny",
      "*.sql",
      ...kept,
    ]);
  }
});

test.runIf(LINUX)("a client's own variables stay as typed, and Codex passes on those that Haft needs", () => {
  const { home, install } = machine(
    { ".codex/config.toml": '[mcp_servers.haft]\ncommand = "haft"\nenv_vars = ["MINE"]\n' },
    { "c.yaml": `hosts: { prod: { address: a.example, password: "\${PW}" } }` },
  );
  const folder = `\${workspaceFolder}/src`;
  expect([install("cursor", folder).status, install("codex", "--config", "c.yaml").status]).toEqual([0, 0]);
  expect(read(join(home, ".cursor/mcp.json")).mcpServers.haft.args.slice(1)).toEqual([folder]);
  expect(read(join(home, ".codex/config.toml")).mcp_servers.haft.env_vars).toEqual(["MINE", "SSH_AUTH_SOCK", "PW"]);
});
