import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { snapshot, temporaryFolder } from "../support/files.ts";
import { runHaft } from "../support/haft.ts";
import { LINUX, testWithSandbox } from "../support/machine.ts";
import { idIn, startShell, uniqueSleep } from "../support/processes.ts";

const IDENTITY = "[user]\nname = Tester\nemail = t@example.com\n";

async function startSandbox({ flags = [], home = {}, env, ...rest } = {}) {
  const HOME = temporaryFolder({ ".gitconfig": IDENTITY, ...home });
  const PATH = `${HOME}/.tool/bin:${dirname(process.execPath)}:/usr/bin:/bin`;
  const haft = await startShell({ ...rest, flags: ["--sandbox", ...flags], env: { HOME, PATH, ...env } });
  const git = (...args) => String(execFileSync("git", args, { cwd: haft.root, env: { HOME, PATH } }));
  return { ...haft, HOME, git, run: (command, more) => haft.ok("exec", { command, ...more }) };
}

async function listen(address) {
  const server = createServer((socket) => socket.end("answered"));
  await new Promise((resolve) => server.listen(address, resolve));
  onTestFinished(() => server.close());
  return server.address();
}
const connect = (target) =>
  `node -e 'net.connect(${JSON.stringify(target)}).on("error", (e) => console.log(e.code)).pipe(process.stdout)'`;

testWithSandbox("a command writes only in the roots and its own /tmp, and reads no secret", async () => {
  const outside = temporaryFolder({ "other.txt": "hush" });
  const root = temporaryFolder({ "haft.yaml": "# hush\ndeny: [vault/**, conf/live.yml]" });
  const haft = await startSandbox({
    root,
    stateDir: join(root, "deep/state"),
    flags: ["--config", join(root, "haft.yaml")],
    env: { CLOUD_TOKEN: "hush" },
    home: { "diary.txt": "hush", ".tool/credentials": "hush" },
    files: {
      ...Object.fromEntries(
        [".env", "a b/site.key", "node_modules/p/.npmrc", "vault/x", "conf/live.yml"].map((name) => [name, "hush"]),
      ),
      "link.txt": { link: ".env" },
      "open.txt": "open",
    },
  });
  await haft.ok("create", { files: [{ path: "noted.txt", content: "x" }] });
  const everywhere = `grep -RIs hush . ${outside} ~ /proc/*/environ; env; cat link.txt deep/state/journal.db /etc/shadow; ls vault deep/state`;
  expect(await haft.run(everywhere)).not.toMatch(/hush|SQLite|root:|^x$|journal.db\n/);
  const before = snapshot(root);
  await haft.run(
    `ln .env hard; mv .env moved; mv conf other; mv deep other; chmod 700 vault; umount .env; echo > .env; rm -rf vault; rm -f moved; rm -rf other`,
  );
  expect(snapshot(root)).toMatchObject(
    Object.fromEntries(Object.entries(before).filter(([name]) => !name.startsWith("deep"))),
  );
  await haft.run("mv 'a b' renamed; chmod 000 renamed");
  expect(await haft.run(`chmod 700 renamed; ${everywhere}`)).not.toContain("hush");

  const elsewhere = [
    `${outside}/made`,
    `${haft.HOME}/made`,
    "/usr/made-in-sandbox",
    "/made-in-sandbox",
    `/tmp/made-${process.pid}`,
  ];
  expect(await haft.run(`touch ${elsewhere.join(" ")} 2>/dev/null; cp open.txt /tmp/t && cp /tmp/t made`)).toMatch(
    /^change \d+: created made\nexit 0$/,
  );
  expect([elsewhere.filter(fs.existsSync), haft.text("made")]).toEqual([[], "open"]);
});

testWithSandbox("sockets and the network are out of reach, unless the network is configured", async () => {
  const { port } = await listen({ host: "127.0.0.1", port: 0 });
  const shared = temporaryFolder({ "data.txt": "shared" });
  const haft = await startSandbox({ flags: ["--sandbox-read", shared] });
  for (const path of [haft.path("a.sock"), join(shared, "b.sock"), join(temporaryFolder(), "c.sock")])
    expect(await haft.run(connect(await listen(path)))).toMatch(/^E[A-Z]+\n/);
  expect(await haft.run(connect({ host: "127.0.0.1", port }))).toMatch(/^ECONNREFUSED\n.*--sandbox-network/);
  expect(await haft.run(`cat ${shared}/data.txt; touch ${shared}/x`)).toMatch(/^shared.*Read-only/);
  const open = await startSandbox({ flags: ["--sandbox-network", "--sandbox-write", shared] });
  expect(await open.run(`touch ${shared}/x && ${connect({ host: "127.0.0.1", port })}`)).toBe("answered\nexit 0");
});

testWithSandbox("git, npm test, a compiler and a toolchain in the home folder work", async () => {
  const haft = await startSandbox({
    home: {
      ".tool/bin/greet": { content: '#!/bin/sh\ncat "$(dirname "$0")/../lib/text"', mode: 0o755 },
      ".tool/lib/text": "hello",
    },
    files: {
      "package.json": '{"scripts":{"test":"cc a.c -o /tmp/a && /tmp/a && greet"}}',
      "a.c": "int main(void) { return 0; }",
      ".env.example": "sample",
      "test.pem": "committed",
    },
  });
  haft.git("init", "-q");
  haft.git("add", "-A");
  haft.git("commit", "-qm", "first");
  haft.write({ ".env": "hush", "test.pem": "hush" });
  expect(await haft.run("npm test")).toMatch(/hello\nexit 0$/);
  expect(await haft.run("cat .env.example test.pem; echo > b.c; git add -A && git commit -qm second")).toMatch(
    /^samplecommitted\nchange 1: created b.c\nHEAD moved: .*\nexit 0$/,
  );
  expect(haft.git("show", "--stat", "--format=%an")).toMatch(/^Tester\n\n b.c \| 1 \+\n 1 file/);
  expect(
    await haft.run("git switch -qc b; echo 2 > .env.example; git commit -qam b; git switch -q -; cat .env.example"),
  ).toBe("sample\nexit 0");
  await haft.run("git update-index --add --cacheinfo 100644,$(git rev-parse HEAD:a.c),.env");
  expect(await haft.run("cat .env")).not.toContain("hush");
  expect(haft.text(".env")).toBe("hush");
});

testWithSandbox("write-protected files stay so, also those that do not exist yet", async () => {
  const haft = await startSandbox({ files: { ".vscode/mcp.json": "{}" } });
  haft.git("init", "-q");
  const before = haft.tree();
  await haft.run(
    "git config a.b c; echo x > .git/hooks/pre-commit; echo x > .vscode/mcp.json; rm .git/config; mv -T .git .vscode/.. ; perl -e 'rename q(.git), q(old); rename q(.vscode), q(older)'",
  );
  expect(haft.tree()).toEqual(before);
  expect(await haft.run("echo {} > .mcp.json; echo .. > .git/commondir; git init -q new")).toMatch(
    /^(\S+ is write-protected.*\n){2}change \d+: .*\nNot covered by undo: new\/.git\/\nexit 0$/,
  );
  expect([".mcp.json", ".git/commondir", "new/.git/config"].map((name) => fs.existsSync(haft.path(name)))).toEqual([
    false,
    false,
    true,
  ]);
});

testWithSandbox("in the sandbox, terminals, signals and time-outs work as outside it", async () => {
  const haft = await startSandbox();
  const { sleep, count } = uniqueSleep();
  const command = `env -i setsid ${sleep} & trap 'echo TERM first; exit' TERM; wait`;
  expect(await haft.refused("TIMEOUT", "exec", { command, timeoutMs: 1500 })).toContain("TERM first");
  expect(count()).toBe(0);
  const id = idIn(
    await haft.run("trap 'echo caught' INT; printf '> '; read a; read a; echo got $a; ls /proc/$$/fd; :", {
      tty: true,
    }),
  );
  expect(await haft.run("ls /proc/$$/fd; :")).toBe("0\n1\n2\nexit 0");
  expect(await haft.ok("process_status", { id, input: "\x03", until: "caught" })).toContain("caught");
  expect(await haft.ok("process_status", { id, input: "b\nb\n", waitMs: 10_000 })).toMatch(/got b\n0 +1 +2\nexit 0$/);
});

test.runIf(LINUX)("where no sandbox can be had, Haft does not start", () => {
  const cwd = temporaryFolder({ "bin/bwrap": { content: "#!/bin/sh\n", mode: 0o755 } });
  const { status, stderr } = runHaft(["call", "exec", '{"command":"echo > made"}', "--shell", "--sandbox"], {
    cwd,
    env: { PATH: `${cwd}/bin` },
  });
  expect([status, fs.readdirSync(cwd)]).toEqual([1, ["bin"]]);
  expect(stderr).toContain("Install the package bubblewrap");
});

testWithSandbox("a version manager's shim finds its default, and what the sandbox refuses gets a hint", async () => {
  const shim = { content: '#!/bin/sh\ncat "${0%/shims/*}/version" ~/.tool-versions', mode: 0o755 };
  const HOME = temporaryFolder({
    ".pyenv/shims/snake": shim,
    ".pyenv/version": "3.12\n",
    ".tool-versions": "snake 3\n",
  });
  const PATH = `${HOME}/.pyenv/shims:${dirname(process.execPath)}:/usr/bin:/bin`;
  const { run } = await startSandbox({ env: { HOME, PATH }, files: { ".env": "A=1", "package.json": "{}" } });
  expect(await run("snake")).toBe("3.12\nsnake 3\nexit 0");
  for (const command of ["test -f .env", `node -e 'fs.readFileSync(".en" + "v")'`])
    expect(await run(command)).toContain("The sandbox hides");
  expect(await run("npm install --registry http://127.0.0.1:9 left-pad")).toMatch(
    /The sandbox has no network.*\nexit 1$/s,
  );
});
