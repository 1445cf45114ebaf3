import { execFileSync, spawn, spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { temporaryFolder } from "../support/files.ts";
import { replace } from "../support/haft.ts";
import { testWithOtherServers } from "../support/machine.ts";
import { startServer, startWithHosts } from "../support/remote.ts";
import { PASSWORD } from "../support/sshd.js";

function homeWith(entries) {
  const HOME = temporaryFolder({ ".ssh/": "" });
  const text = Object.entries(entries(HOME)).map(([name, lines]) => `Host ${name}\n${lines.join("\n")}\n`);
  fs.writeFileSync(
    join(HOME, ".ssh/config"),
    `${text.join("")}Host *\nHostName 127.0.0.1\nUser rig\nUserKnownHostsFile ${HOME}/known\n`,
  );
  return HOME;
}

function started(program, args) {
  const child = spawn(program, args, { stdio: "ignore" });
  onTestFinished(() => child.kill());
}

const known = ({ login, hostKey }) => `[127.0.0.1]:${login.port} ${hostKey}\n`;
const direct = ({ login }) => [`Port ${login.port}`, `IdentityFile ${login.key}`];

testWithOtherServers(
  "Haft logs in wherever ssh does with no prompt, and nowhere else",
  { timeout: 120_000 },
  async () => {
    const keys = temporaryFolder();
    const keygen = (...args) => execFileSync("ssh-keygen", ["-q", ...args], { cwd: keys });
    const spare = Array.from({ length: 8 }, (_, n) => `spare${n}`);
    for (const name of ["ca", "user", "host", ...spare]) keygen("-t", "ed25519", "-N", "", "-f", name);
    keygen("-s", "ca", "-I", "user", "-n", "rig", "user.pub");
    keygen("-s", "ca", "-I", "host", "-h", "-n", "127.0.0.1", "host.pub");
    const [plain, stranger] = [await startServer(), await startServer()];
    const signed = await startServer({
      config: [`TrustedUserCAKeys ${keys}/ca.pub`, `HostKey ${keys}/host`, `HostCertificate ${keys}/host-cert.pub`],
    });
    const quantum = await startServer({ config: ["KexAlgorithms sntrup761x25519-sha512@openssh.com"] });
    const [crowded, single] = [join(keys, "crowded"), join(keys, "single")];
    for (const [socket, files] of [
      [crowded, spare],
      [single, [plain.login.key]],
    ]) {
      started("ssh-agent", ["-Da", socket]);
      await vi.waitFor(() =>
        execFileSync("ssh-add", ["-q", ...files], {
          cwd: keys,
          env: { ...process.env, SSH_AUTH_SOCK: socket },
          stdio: "ignore",
        }),
      );
    }
    fs.copyFileSync(plain.login.key, join(keys, "rig@127.0.0.1"));
    const port = `Port ${plain.login.port}`;
    const entries = (home) => ({
      proxied: [...direct(plain), "ProxyCommand nc %h %p"],
      certificates: [`Port ${signed.login.port}`, `IdentityFile ${keys}/user`],
      tokens: [port, `IdentityFile ${keys}/%r@%h`],
      fresh: [...direct(stranger), "StrictHostKeyChecking accept-new", `UserKnownHostsFile ${home}/new`],
      only: [...direct(plain), `IdentityAgent ${crowded}`, "IdentitiesOnly yes"],
      agent: [port, `IdentityAgent ${single}`],
      quantum: direct(quantum),
      shared: [port, `ControlPath ${keys}/master`],
      tmux: [...direct(plain), "RequestTTY force", "LocalForward 1 127.0.0.1:1"],
      unknown: direct(stranger),
      keyless: [port],
      crowded: [...direct(plain), `IdentityAgent ${crowded}`],
      broken: [...direct(plain), "ProxyCommand false"],
    });
    const HOME = homeWith(entries);
    const authority = `@cert-authority * ${fs.readFileSync(join(keys, "ca.pub"))}`;
    fs.writeFileSync(join(HOME, "known"), known(plain) + known(quantum) + authority);
    const config = ["-F", join(HOME, ".ssh/config"), "-oBatchMode=yes", "-oClearAllForwardings=yes"];
    started("ssh", [...config, "-MN", "-i", plain.login.key, "shared"]);
    await vi.waitFor(() => fs.statSync(join(keys, "master")), { timeout: 10_000 });

    const names = Object.keys(entries(HOME));
    const haft = await startWithHosts(Object.fromEntries(names.map((name) => [name, null])), { env: { HOME } });
    const refusals = [];
    for (const host of names) {
      const answer = await haft.call("exec", { host, command: "id -un" });
      const { status } = spawnSync("ssh", [...config, host, "true"]);
      expect(answer === "rig\nexit 0", `${host}: ${answer}`).toBe(status === 0);
      if (status !== 0) refusals.push(answer.split(":")[0]);
    }
    expect(refusals).toEqual(["HOST_KEY", "ACCESS_DENIED", "ACCESS_DENIED", "HOST_UNREACHABLE"]);
  },
);

testWithOtherServers("through ssh, pins hold, files and terminals work, and nothing outlives Haft", async () => {
  const [server, other] = [await startServer(), await startServer()];
  const proxy = await server.proxy();
  const HOME = homeWith(() => ({
    prod: [`Port ${proxy.port}`, `IdentityFile ${server.login.key}`, "StrictHostKeyChecking no"],
  }));
  const far = server.folder({ a: "old\n" });
  const hosts = {
    prod: { hostKey: server.login.hostKey, roots: [far] },
    wrong: { sshConfig: "prod", hostKey: other.login.hostKey },
    behind: { ...other.login, key: undefined, password: PASSWORD, jump: "prod" },
  };
  const haft = await startWithHosts(hosts, { env: { HOME } });
  await haft.refused("HOST_KEY", "list", { path: "wrong:/" });
  expect(server.log()).not.toContain("Accepted");
  await haft.ok("edit", replace("prod:a", "old", "new"));
  expect(await haft.ok("search_text", { path: "prod:", searchPattern: "new" })).toContain("1:new");
  expect(await haft.ok("exec", { host: "prod", command: "stty size; exit 3", tty: true })).toMatch(
    /^\d\d \d\d+\nexit 3$/,
  );
  const ends = [
    ["process_status", { input: "\u0003", waitMs: 5000 }, 130],
    ["process_kill", {}, 143],
  ];
  for (const [tool, more, code] of ends) {
    const started = await haft.ok("exec", { host: "prod", command: "printf 'Go? '; sleep 99", tty: true });
    expect(await haft.ok(tool, { id: /p\d+$/.exec(started)[0], ...more })).toContain(`exit ${code}`);
  }
  expect(await haft.ok("exec", { host: "behind", command: "id -un" })).toBe("rig\nexit 0");
  proxy.cut();
  await vi.waitFor(() => haft.ok("undo"), { timeout: 10_000 });
  expect(fs.readFileSync(join(far, "a"), "utf8")).toBe("old\n");

  const clients = () =>
    spawnSync("grep", ["-lsa", HOME, ...fs.readdirSync("/proc").map((id) => `/proc/${id}/environ`)]).stdout.toString();
  expect(clients()).not.toBe("");
  process.kill(haft.pid, "SIGKILL");
  await vi.waitFor(() => expect([clients(), proxy.count()]).toEqual(["", 0]), { timeout: 15_000 });
});

testWithOtherServers("through ssh, a folder goes to Dropbear and is taken back", { timeout: 120_000 }, async () => {
  const server = await startServer({ server: "dropbear" });
  const HOME = homeWith(() => ({
    prod: [`Port ${server.login.port}`, `IdentityFile ${server.login.key}`, "StrictHostKeyChecking no"],
  }));
  const [far, files] = [server.folder(), Array.from({ length: 30 }, (_, at) => [`site/${at} é`, `${at}`])];
  const haft = await startWithHosts({ prod: { roots: [far] } }, { env: { HOME }, files: Object.fromEntries(files) });
  for (let round = 0; round < 6; round++) {
    await haft.ok("move", { moves: [{ source: "site", destination: "prod:site" }], copy: true });
    await haft.ok("undo");
    expect(fs.readdirSync(far)).toEqual([]);
  }
});
