import { execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { temporaryFolder } from "../support/files.ts";
import { runHaft } from "../support/haft.ts";
import { testWithSshd } from "../support/machine.ts";
import { configFile, startRemote, startServer, startWithHosts } from "../support/remote.ts";
import { freePort, PASSWORD } from "../support/sshd.js";

const whoami = (haft, host) => haft.call("exec", { command: "id -un", host });

testWithSshd(
  "passwords, keys, passphrases and agents log in, and a wrong one is named without being shown",
  async () => {
    const { login, dir } = await startServer();
    const [locked, socket] = [join(dir, "locked"), join(dir, "agent")];
    fs.copyFileSync(login.key, locked);
    execFileSync("ssh-keygen", ["-qp", "-a", "1", "-N", "hush phrase", "-f", locked]);
    const agent = spawn("ssh-agent", ["-D", "-a", socket], { stdio: "ignore" });
    onTestFinished(() => agent.kill());
    await expect.poll(() => fs.existsSync(socket)).toBe(true);
    execFileSync("ssh-add", ["-q", login.key], { env: { ...process.env, SSH_AUTH_SOCK: socket } });
    const bare = { ...login, key: undefined };
    const good = {
      password: { ...bare, password: "${RIG}" },
      phrase: { ...bare, key: locked, passphrase: "hush phrase" },
      agent: bare,
    };
    const bad = {
      "refused the login": { ...bare, password: "wrong hush" },
      passphrase: { ...bare, key: locked, passphrase: "wrong hush" },
      "cannot be read": { ...bare, key: join(dir, "gone") },
    };
    const haft = await startWithHosts(
      { ...good, ...bad },
      { roots: [dir], env: { SSH_AUTH_SOCK: socket, RIG: PASSWORD } },
    );
    for (const host of Object.keys(good)) expect(await whoami(haft, host)).toBe("rig\nexit 0");
    for (const host of Object.keys(bad)) {
      const text = await whoami(haft, host);
      expect(text.replace(host, "")).toMatch(new RegExp(`^ACCESS_DENIED.*${host}`));
      expect(text + haft.stderr()).not.toContain("hush");
    }
    expect(await haft.ok("exec", { command: "env" })).not.toContain("hush");
    await haft.refused("ACCESS_DENIED", "read", { path: locked });
  },
);

testWithSshd("a host key is checked before any credential is sent, at a jump host too", async () => {
  const [server, other] = [await startServer(), await startServer()];
  const name = `[127.0.0.1]:${server.login.port}`;
  const file = (text) => join(temporaryFolder({ known: text }), "known");
  const hashed = file(`${name} ${server.hostKey}\n`);
  execFileSync("ssh-keygen", ["-Hf", hashed], { stdio: "ignore" });
  const bare = { ...server.login, hostKey: undefined, password: PASSWORD };
  const bad = {
    unknown: bare,
    pinned: { ...bare, hostKey: other.login.hostKey },
    changed: { ...bare, knownHosts: file(`${name} ${other.hostKey}\n`) },
    revoked: { ...bare, knownHosts: file(`${name} ${server.hostKey}\n@revoked * ${server.hostKey}\n`) },
    negated: { ...bare, knownHosts: file(`*,!${name} ${server.hostKey}\n`) },
    behind: { ...other.login, jump: bare },
  };
  const good = {
    hashed: { ...bare, knownHosts: hashed },
    saved: { ...bare, knownHosts: file(`\uFEFF# mine\r\nother,${name} ${server.hostKey}\r\n`) },
    unchecked: { ...bare, checkHostKey: false },
    twice: { ...other.login, jump: ["hashed", other.login] },
  };
  const haft = await startWithHosts({ ...bad, ...good });
  for (const host of Object.keys(bad))
    expect(await haft.refused("HOST_KEY", "list", { path: `${host}:/` })).toContain(server.login.hostKey[0]);
  expect(server.log() + other.log()).not.toMatch(/Accepted|Failed|authenticating/);
  for (const host of Object.keys(good)) expect(await whoami(haft, host)).toBe("rig\nexit 0");
});

testWithSshd("an alias takes its settings and its jump host from ~/.ssh/config", async () => {
  const [target, jump] = [await startServer(), await startServer()];
  const HOME = temporaryFolder();
  const entry = (name, { login }) =>
    `Host ${name}\n HostName 127.0.0.1\n Port ${login.port}\n User rig\n IdentityFile ${login.key}\n UserKnownHostsFile ${HOME}/known\n`;
  fs.mkdirSync(join(HOME, ".ssh"));
  fs.writeFileSync(join(HOME, ".ssh/config"), `${entry("gate", jump)}${entry("prod", target)} ProxyJump gate\n`);
  fs.writeFileSync(
    join(HOME, "known"),
    [target, jump].map(({ login, hostKey }) => `[127.0.0.1]:${login.port} ${hostKey}\n`).join(""),
  );
  expect(await whoami(await startWithHosts({ prod: null }, { env: { HOME } }), "prod")).toBe("rig\nexit 0");
  expect(jump.log()).toContain("Accepted");
});

testWithSshd("a dead or silent host is named in time, holds up nothing else, and is reached again later", async () => {
  const server = await startServer();
  const proxy = await server.proxy();
  const haft = await startWithHosts(
    {
      prod: { ...server.login, port: proxy.port, connectTimeout: "2s" },
      dead: { ...server.login, port: await freePort() },
    },
    { files: { a: "here" } },
  );
  expect(await haft.ok("read", { paths: ["dead:/a", "a"] })).toMatch(/HOST_UNREACHABLE.*ECONNREFUSED.*here/s);
  for (let round = 0; round < 2; round++) {
    proxy.isSilent = true;
    await haft.refused("HOST_UNREACHABLE", "list", { path: "prod:~" });
    proxy.isSilent = false;
    expect(await whoami(haft, "prod")).toBe("rig\nexit 0");
  }
  proxy.cut();
  expect(await whoami(haft, "prod")).toBe("rig\nexit 0");
});

testWithSshd("a banner and a chatty profile show in no result", async () => {
  const setup = "echo Welcome > banner; echo 'echo chatter; printf \"more\" >&2' > home/.bashrc";
  const haft = await startRemote({
    server: { setup, programs: "ripgrep", config: ["Banner banner"] },
    remoteFiles: { a: "text" },
  });
  expect([await haft.run("echo a"), await haft.run("echo a", { tty: true })]).toEqual(["a\nexit 0", "a\nexit 0"]);
  expect(await haft.ok("search_text", { path: "prod:", searchPattern: "text" })).toBe(`prod:${haft.far}/a\n1:text`);
  expect(await haft.ok("system_info", { host: "prod" })).toMatch(
    /^platform: Linux.*\nuser: rig\nshell: \/bin\/bash\ncwd: prod:/s,
  );
});

testWithSshd("parallel calls share a few connections, also where the server allows few sessions", async () => {
  const haft = await startRemote({ server: { config: ["MaxSessions 4"] }, remoteFiles: { a: "text" } });
  const numbers = Array.from({ length: 60 }, (_, n) => n);
  const answers = await Promise.all(
    numbers.flatMap((n) => [haft.run(`echo ${n}`), haft.ok("read", { path: "prod:a" })]),
  );
  expect(answers.filter((_, at) => at % 2 === 0)).toEqual(numbers.map((n) => `${n}\nexit 0`));
  expect(haft.server.log().match(/Accepted/g).length).toBeLessThan(25);
});

test.for([
  [{ hosts: { prod: { adress: "a" } } }, 'prod: unknown key "adress"; did you mean address'],
  [{ hosts: { prod: { port: "ssh" } } }, "prod: port: expected a whole number"],
  [{ hosts: { "a/b": {} } }, "cannot name a host"],
  [{ hosts: { aa: { jump: "bb" }, bb: { jump: "aa" } } }, "circle"],
  [{ servers: { prod: { host: "a" } } }, "servers: prod: username is missing"],
])("a wrong host is named at start: %j", ([config, words]) => {
  expect(runHaft(["--config", configFile(config)])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(words),
  });
});
