import { execFile } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect } from "vitest";
import { temporaryFolder } from "../support/files.ts";
import { HAFT, replace, startHaft } from "../support/haft.ts";
import { NODE_24, testWithClients } from "../support/machine.ts";

const MODEL = fileURLToPath(new URL("../support/scripted-model.js", import.meta.url));
/** Each conversation has a network of its own. */
const ADDRESS = "http://127.0.0.1:8080";
const CLIENTS = {
  "claude-code": {
    command: ["claude", "-p", "Go", "--allowedTools", "mcp__haft"],
    env: {
      ANTHROPIC_BASE_URL: ADDRESS,
      ANTHROPIC_API_KEY: "x",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      ENABLE_TOOL_SEARCH: "false",
    },
  },
  codex: {
    command: [
      ...[
        "codex",
        "exec",
        "--skip-git-repo-check",
        "--dangerously-bypass-approvals-and-sandbox",
        "--dangerously-bypass-hook-trust",
        "-m",
        "unknown",
      ],
      ...["-c", "mcp_servers.haft.required=true", "-c", 'model_provider="local"'],
      ...["-c", `model_providers.local={name="local",base_url="${ADDRESS}/v1",wire_api="responses"}`, "Go"],
    ],
  },
  gemini: {
    command: ["gemini", "-p", "Go", "--yolo", "-m", "gemini-2.5-flash"],
    env: { GOOGLE_GEMINI_BASE_URL: ADDRESS, GEMINI_API_KEY: "x", GEMINI_CLI_TRUST_WORKSPACE: "true" },
    home: { ".gemini/settings.json": '{"security":{"auth":{"selectedType":"gemini-api-key"}}}' },
    // It offers the model this argument on every tool.
    added: { wait_for_previous: true },
  },
  opencode: {
    command: ["opencode", "run", "--title", "Go", "-m", "local/m", "Go"],
    env: { OPENCODE_DISABLE_MODELS_FETCH: "1", OPENCODE_DISABLE_DEFAULT_PLUGINS: "1" },
    home: {
      ".config/opencode/opencode.json": JSON.stringify({
        provider: {
          local: { npm: "@ai-sdk/openai-compatible", options: { baseURL: `${ADDRESS}/v1` }, models: { m: {} } },
        },
      }),
    },
    hasNoHooks: true,
  },
};
const prose = (at) =>
  `        Understanding international organizations requires considerable patience, number ${at}.\n`;
const FILES = {
  "a.ts": "export const retries = 3;\n",
  "keep.txt": "keep\n",
  "prose.txt": Array.from({ length: 3000 }, (_, at) => prose(at)).join(""),
  "short.txt": "x\n".repeat(20_000),
};
const SCRIPT = [
  ["search_text", { searchPattern: "retries" }],
  ["edit", replace("a.ts", "= 3", "= 5")],
  ["exec", { command: "cat a.ts; echo $SSH_AUTH_SOCK" }],
  ["delete", { paths: ["keep.txt"], permanent: true }],
  ["undo", {}],
  ["read", { path: "prose.txt" }],
  ["read", { path: "short.txt", lineNumbers: false }],
];

for (const [name, { command, env: own, home, hasNoHooks, added = {} }] of Object.entries(CLIENTS))
  testWithClients(`${name} gives its model every tool and whole results, and deletes nothing unasked`, async () => {
    const [cwd, HOME] = [temporaryFolder(FILES), temporaryFolder(home)];
    const env = { HOME, PATH: `${join(NODE_24, "..")}:${process.env.PATH}`, SSH_AUTH_SOCK: "/run/agent", ...own };
    const run = (program, ...args) => promisify(execFile)(program, args, { cwd, env });
    await run(process.execPath, HAFT, "install", name, cwd, "--shell", "--yes", ...(hasNoHooks ? [] : ["--hooks"]));
    const { stdout, stderr } = await run(
      ...["unshare", "-n", "sh", "-c", 'ip link set lo up; exec "$@"', "sh"],
      ...[
        process.execPath,
        MODEL,
        "8080",
        JSON.stringify(SCRIPT.map(([tool, args]) => [tool, { ...args, ...added }])),
        ...command,
      ],
    );
    const { tools, results } = JSON.parse(stdout);
    const offered = (await (await startHaft({ flags: ["--shell"] })).client.listTools()).tools;
    const shape = (all) =>
      Object.fromEntries(
        all.map(([tool, { properties = {} }]) => [tool, Object.keys({ ...properties, ...added }).sort()]),
      );
    expect(shape(tools.map((tool) => [tool.own, tool.schema])), stderr).toEqual(
      shape(offered.map((tool) => [tool.name, tool.inputSchema])),
    );

    const [found, edited, ran, asked, undone, long, short] = results;
    expect(found, stderr).toContain("a.ts\n1:export const retries = 3;");
    expect(edited).toContain("edited a.ts");
    expect(ran).toContain("retries = 5;\n/run/agent\nexit 0");
    expect(asked).toContain("haft approve");
    expect(undone).toContain("undid");
    for (const file of Object.keys(FILES)) expect(fs.readFileSync(join(cwd, file), "utf8")).toBe(FILES[file]);
    const shownLines = (page) => Number(/lines 1-(\d+) of[\s\S]*\nmore: \{.*\}/.exec(page)[1]);
    expect([long.match(/number \d+\.$/gm).length, short.match(/^x$/gm).length]).toEqual([long, short].map(shownLines));
    if (!hasNoHooks) expect((await run(process.execPath, HAFT, "checkpoint")).stdout).toMatch(/prompt/);
  });
