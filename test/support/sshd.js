// A throw-away OpenSSH server on loopback, and a proxy that delays or cuts its traffic. The benchmarks use them too.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { rgPath } from "@vscode/ripgrep";

export const USER_ID = 4242;
export const PASSWORD = "rig-pass-hush";

async function listening(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

export async function freePort() {
  const server = createServer();
  const port = await listening(server);
  await once(server.close(), "close");
  return port;
}

/**
 * Its user exists only in a mount namespace of its own. `programs` is "ripgrep", "busybox" or "system"; `setup` is a script
 * for that namespace, `config` has further lines for sshd, and `prefix` is a command to start it under. `server` may be
 * "dropbear" or "rclone"; `sftp` is OpenSSH's subsystem, or false.
 */
export async function startSshd({
  programs = "system",
  setup = "",
  config = [],
  user = "rig",
  prefix = [],
  shell: loginShell = "/bin/bash",
  server = "openssh",
  sftp = "internal-sftp",
} = {}) {
  const dir = fs.mkdtempSync("/tmp/haft-sshd-");
  const [home, bin, port] = [join(dir, "home"), join(dir, "bin"), await freePort()];
  const run = (program, ...args) => String(execFileSync(program, args, { cwd: dir }));
  fs.chmodSync(dir, 0o755);
  for (const folder of [home, bin]) fs.mkdirSync(folder);
  fs.chownSync(home, USER_ID, USER_ID);
  for (const name of ["host", "key"]) run("ssh-keygen", "-qt", "ecdsa", "-N", "", "-f", name);
  if (programs === "ripgrep") fs.copyFileSync(rgPath, join(bin, "rg"));
  if (programs === "busybox") run("busybox", "--install", "-s", bin);
  const shell = programs === "busybox" ? join(bin, "sh") : loginShell;
  const system = fs
    .readFileSync("/etc/passwd", "utf8")
    .match(/^(root|sshd):.*\n/gm)
    .join("");
  fs.writeFileSync(join(dir, "passwd"), `${system}rig:x:${USER_ID}:${USER_ID}::${home}:${shell}\n`);
  fs.writeFileSync(
    join(dir, "shadow"),
    `root:*:20000::::::\nrig:${run("openssl", "passwd", "-6", PASSWORD).trim()}:20000::::::\n`,
  );
  const lines = [
    ...config,
    ...[`ListenAddress 127.0.0.1:${port}`, `HostKey ${dir}/host`, "PidFile none", `AuthorizedKeysFile ${dir}/key.pub`],
    ...[
      `AllowUsers ${user}`,
      "StrictModes no",
      "UsePAM no",
      "PermitOpen 127.0.0.1:*",
      sftp ? `Subsystem sftp ${sftp}` : "",
    ],
    `SetEnv PATH=${programs === "busybox" ? bin : `${bin}:/usr/sbin:/usr/bin:/bin`}`,
  ];
  fs.writeFileSync(join(dir, "config"), lines.join("\n"));
  if (server === "dropbear") {
    run("dropbearconvert", "openssh", "dropbear", "host", "host.db");
    run("install", "-D", "-o", String(USER_ID), "-m", "600", "key.pub", join(home, ".ssh/authorized_keys"));
  }
  if (server === "rclone") fs.chmodSync(join(dir, "host"), 0o644);
  const command = {
    openssh: `/usr/sbin/sshd -D -f ${dir}/config -E ${dir}/log`,
    dropbear: `/usr/sbin/dropbear -FE -r host.db -p 127.0.0.1:${port} -P pid 2>log`,
    rclone: `setpriv --reuid ${USER_ID} --regid ${USER_ID} --clear-groups env HOME=${home} rclone serve sftp / --addr 127.0.0.1:${port} --key host --authorized-keys key.pub --dir-cache-time 1s 2>log`,
  }[server];
  const script = `cd ${dir}; mount -B passwd /etc/passwd; mount -B shadow /etc/shadow
    ${prefix.length > 0 ? "" : "mount -t tmpfs -o mode=755 none /run"}; mkdir -p /run/sshd
    ${setup}
    exec ${command}`;
  const [program, ...args] = [...prefix, "unshare", "-m", "sh", "-ec", script.replace(/^\s*;/m, "")];
  const child = spawn(program, args, { stdio: ["ignore", "ignore", "inherit"] });
  const log = () => (fs.existsSync(join(dir, "log")) ? fs.readFileSync(join(dir, "log"), "utf8") : "");
  while (!/listening|Not backgrounding/.test(log())) {
    if (child.exitCode !== null) throw new Error(`sshd did not start: ${log()}`);
    await delay(10);
  }
  const [fingerprint] = /SHA256:\S+/.exec(run("ssh-keygen", "-lf", "host.pub"));
  return {
    dir,
    home,
    log,
    hostKey: fs.readFileSync(join(dir, "host.pub"), "utf8").split(" ", 2).join(" "),
    login: { address: "127.0.0.1", port, user, key: join(dir, "key"), hostKey: [fingerprint] },
    stop() {
      child.kill("SIGKILL");
      fs.rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

/** `onData(direction, length)` may cut the connections or set `isSilent`. */
export async function startProxy(target, roundTripMs = 0) {
  const sockets = new Set();
  const proxy = { isSilent: false, onData() {}, cut: () => sockets.forEach((socket) => void socket.destroy()) };
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ host: "127.0.0.1", port: target, noDelay: true });
    for (const [from, to, direction] of [
      [client, upstream, "up"],
      [upstream, client, "down"],
    ]) {
      const later = (action) => (roundTripMs ? setTimeout(action, roundTripMs / 2) : action());
      sockets.add(from);
      from.on("error", () => {}).on("close", () => sockets.delete(from) && later(() => to.destroy()));
      from.on("data", (chunk) => {
        proxy.onData(direction, chunk.length);
        if (!proxy.isSilent) later(() => to.write(chunk));
      });
    }
  });
  const port = await listening(server);
  return Object.assign(proxy, { port, count: () => sockets.size, stop: () => [proxy.cut(), server.close()] });
}
