// Runs in Windows' Node, with Haft's entry and a working folder as arguments. Prints each case's outcome as a line of JSON.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { localHost } from "../../src/hosts/local/local-host.ts";
import { PORTABLE_CASES } from "../hosts/contract-cases.ts";

const [entry, only = ""] = process.argv.slice(2);
const clients = [];

function folderWith(files) {
  fs.mkdirSync("C:\\Work", { recursive: true });
  const root = fs.mkdtempSync("C:\\Work\\My é");
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, name)), { recursive: true });
    fs.writeFileSync(join(root, name), text);
  }
  return root;
}

async function start(files, flags = [], root = folderWith(files), state = folderWith({})) {
  const client = new Client({ name: "test", version: "1" });
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [entry, root, "--state-dir", state, ...flags],
    stderr: "ignore",
  });
  await client.connect(transport);
  clients.push(client);
  return {
    ...{ root, state, client, pid: transport.pid },
    call: async (name, args = {}) => (await client.callTool({ name, arguments: args })).content[0].text,
    text: (name) => fs.readFileSync(join(root, name), "utf8"),
  };
}
const edit = (path, oldText, newText) => ({ path, edits: [{ oldText, newText }] });

const CASES = {
  ...Object.fromEntries(
    Object.entries(PORTABLE_CASES).map(([name, check]) => [
      name,
      () =>
        check((files) => {
          const root = folderWith(files);
          return { host: localHost, at: (path) => join(root, path) };
        }),
    ]),
  ),

  async "searches, edits and undoes, also past 260 characters"() {
    // With its root it has 263. Wine resolves no path of over 264.
    const deep = `${"folder-with-a-long-name/".repeat(9)}${"b".repeat(24)}.txt`;
    const { call, text } = await start({ "d/a.txt": "one\r\nGrüße\r\n", [deep]: "Grüße\n" });
    assert.match(await call("search_text", { searchPattern: "grüße" }), /2:Grüße\n.*b\.txt\n1:Grüße$/);
    assert.match(await call("replace_text", { searchPattern: "Grüße", replacement: "two" }), /^change 1/);
    assert.deepEqual([text("d/a.txt"), text(deep)], ["one\r\ntwo\r\n", "two\n"]);
    await call("undo");
    assert.deepEqual([text("d/a.txt"), text(deep)], ["one\r\nGrüße\r\n", "Grüße\n"]);
  },

  async "knows the spellings of a path"() {
    const { call, root } = await start({ "a.txt": "inside", ".env": "SECRET" });
    assert.match(await call("read", { path: `${root.toLowerCase().replaceAll("\\", "/")}/A.TXT` }), /inside/);
    for (const path of ["nul", ".env::$DATA", ".env.", ".ENV", ".env "])
      assert.match(await call("read", { path }), /^(ACCESS_DENIED|INVALID_INPUT)/, path);
  },

  async "edits a file that another program holds open"() {
    const { call, text, root } = await start({ "a.txt": "old" });
    const held = fs.openSync(join(root, "a.txt"), "r");
    assert.match(await call("edit", edit("a.txt", "old", "new")), /^change 1/);
    assert.equal(text("a.txt"), "new");
    assert.match(await call("undo"), /^undid/m);
    assert.equal(text("a.txt"), "old");
    fs.closeSync(held);
  },

  async "changes only the case of a name, and back"() {
    const { call, root } = await start({ "readme.md": "x" });
    assert.match(await call("move", { moves: [{ source: "readme.md", destination: "README.md" }] }), /^change 1/);
    assert.deepEqual(fs.readdirSync(root), ["README.md"]);
    assert.match(await call("undo"), /^undid/m);
    assert.deepEqual(fs.readdirSync(root), ["readme.md"]);
  },

  async "rolls back a change that a crash cut off"() {
    const names = Array.from({ length: 300 }, (_, at) => `${1000 + at}.txt`);
    const { call, text, root, state, pid } = await start(Object.fromEntries(names.map((name) => [name, "old"])));
    const replacing = call("replace_text", { searchPattern: "old", replacement: "new" }).catch(() => "cut off");
    while (!fs.readdirSync(root).some((name) => name.startsWith(".haft"))) await delay(2);
    process.kill(pid, "SIGKILL");
    assert.equal(await replacing, "cut off");
    await (await start({}, [], root, state)).call("undo", { list: true });
    assert.deepEqual([fs.readdirSync(root), new Set(names.map(text))], [names, new Set(["old"])]);
  },

  async "indexes code, and renames"() {
    const files = {
      "src/a.ts": "export function first() {}\n",
      "src/b.ts": 'import { first } from "./a";\nfirst();\n',
      "c.py": "def first():\n    pass\nfirst()\n",
    };
    const { call, text } = await start(files);
    assert.match(await call("dependencies", { path: "src/b.ts" }), /a\.ts/);
    for (const [path, user] of [
      ["c.py", "c.py"],
      ["src/a.ts", "src/b.ts"],
    ]) {
      assert.match(await call("rename", { path, symbol: "first", newName: "second" }), /^change/);
      assert.equal(text(user), files[user].replaceAll("first", "second"));
    }
  },

  async "runs commands, and goes back to a checkpoint"() {
    const { call, text, client, root } = await start({ "a.txt": "old" }, ["--shell"]);
    const run = (command, more) => call("exec", { command, ...more });
    assert.match((await client.listTools()).tools.find(({ name }) => name === "exec").description, /cmd\.exe/);
    assert.equal(await run("echo Grüße"), "Grüße\nexit 0");
    assert.equal(await run("echo one\necho Grüße\nexit 3"), "one\nGrüße\nexit 3");
    assert.equal(await run('echo "a & b" %V%& echo c^&d', { env: { V: "v" } }), '"a & b" v\nc&d\nexit 0');
    await call("checkpoint", { name: "start" });
    assert.match(await run("echo new>a.txt& echo x>b.txt"), /change \d/);
    assert.match(await call("undo", { since: "start" }), /^undid/m);
    assert.deepEqual([fs.readdirSync(root), text("a.txt")], [["a.txt"], "old"]);
  },

  async "exempts no command that cmd.exe would read as two"() {
    const { call, root } = await start({}, ["--shell", "--confirm", "changes", "--command-whitelist", "echo"]);
    assert.match(await call("exec", { command: "echo it's" }), /^it's\nexit 0/);
    assert.match(await call("exec", { command: "echo 'a & mkdir second & echo b'" }), /^CONFIRM/);
    assert.deepEqual(fs.readdirSync(root), []);
  },

  async "finds Claude Desktop from the Store"() {
    const config = "Packages/Claude_abc/LocalCache/Roaming/Claude/claude_desktop_config.json";
    const LOCALAPPDATA = folderWith({ [config]: "{}" });
    const args = [entry, "install", "claude-desktop", LOCALAPPDATA, "--yes"];
    await once(spawn(process.execPath, args, { env: { ...process.env, LOCALAPPDATA } }), "exit");
    assert(JSON.parse(fs.readFileSync(join(LOCALAPPDATA, config), "utf8")).mcpServers.haft.args.includes(LOCALAPPDATA));
  },
};

void (async () => {
  for (const [name, check] of Object.entries(CASES).filter(([each]) => each.includes(only))) {
    console.log(
      JSON.stringify([
        name,
        await check().then(
          () => "passed",
          (error) => error.message,
        ),
      ]),
    );
    for (const client of clients.splice(0)) await client.close();
  }
  console.log(JSON.stringify(["all have run", "passed"]));
  process.exit();
})();
