// nginx in front of replicas, for tests and benchmarks.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { freePort } from "./sshd.js";

/** Runs the Compose file's own config on loopback. `upstreams` are each `HOST:PORT`. */
export async function startNginx(upstreams) {
  const [folder, port] = [fs.mkdtempSync(join(tmpdir(), "haft-nginx-")), await freePort()];
  const site = fs
    .readFileSync(new URL("../../compose/nginx.conf", import.meta.url), "utf8")
    .replace(/( *server haft\d.*\n)+/, upstreams.map((each) => `server ${each};`).join(" "))
    .replace("listen 8080", `listen 127.0.0.1:${port}`);
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((each) => `${each}_temp_path ${each};`);
  fs.writeFileSync(
    join(folder, "nginx.conf"),
    `daemon off; master_process off; pid pid; events {} http { access_log off; ${temporary.join(" ")} ${site} }`,
  );
  const nginx = spawn("/usr/sbin/nginx", ["-p", folder, "-c", "nginx.conf", "-e", "stderr"], { stdio: "ignore" });
  const exited = once(nginx, "exit").then(() => fs.rmSync(folder, { recursive: true }));
  while (!(await fetch(`http://127.0.0.1:${port}/healthz`).catch(() => {})))
    if (await delay(50).then(() => nginx.exitCode !== null)) throw new Error("nginx has not started");
  return { url: `http://127.0.0.1:${port}/mcp`, stop: () => nginx.kill() && exited };
}
