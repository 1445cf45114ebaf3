import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { startPodman, startSystemd, whereIs } from "../support/engines.ts";
import { testWithContainers, testWithSystemd } from "../support/machine.ts";
import { startOps } from "../support/remote.ts";
import { freePort } from "../support/sshd.js";

const COMPOSE = `name: shop
services:
  web: {image: localhost/box, network_mode: none, init: true, environment: {DB_PASSWORD: hush one, MODE: live}}
`;

testWithContainers("Docker and Compose operations drive a real engine", async () => {
  const engine = await startPodman();
  const closed = `127.0.0.1:${await freePort()}`;
  const { look, change, refuses, server, farText } = await startOps({
    remoteFiles: {
      "shop/compose.yaml": COMPOSE,
      "far/compose.yaml": `services: {web: {image: "${closed}/box"}}`,
      "img/Dockerfile": "FROM localhost/box\nARG V\nLABEL v=$V\n",
      "in.txt": "carried\n",
    },
  });
  const docker = (script) =>
    fs.writeFileSync(join(server.dir, "bin/docker"), `#!/bin/sh\nexec ${script} "$@"\n`, { mode: 0o755 });
  docker(`env DOCKER_HOST=${engine} DOCKER_BUILDKIT=0 ${whereIs("docker")}`);
  execFileSync("install", ["-d", "-o", "4242", join(server.home, ".docker"), join(server.home, ".docker/cli-plugins")]);
  fs.symlinkSync(whereIs("docker-compose"), join(server.home, ".docker/cli-plugins/docker-compose"));
  const done = async (op, args) => {
    const text = await change(op, args);
    expect(text, op).not.toMatch(/exit \d+$/);
    return text;
  };
  const [shop, web] = [{ cwd: "shop" }, { container: "shop-web-1" }];

  await done("docker_compose_up", shop);
  expect(await look("docker_compose_ps", { ...shop, service: "web" })).toContain("shop-web-1");
  await expect.poll(() => look("docker_compose_logs", shop)).toContain("box is up");
  expect(await look("docker_compose_config", shop)).toMatch(/DB_PASSWORD: \*\*\*\n +MODE: live/);
  expect(await done("docker_compose_exec", { ...shop, service: "web", command: "echo", args: ["-n", "a; b"] })).toBe(
    "a; b",
  );
  expect(await look("docker_ps", { grep: "shop" })).toContain("Up");
  expect(await look("docker_logs", { ...web, lines: 1 })).toBe("box is up");
  expect(await look("docker_stats", web)).toContain("CPU %");
  const settings = await look("docker_inspect", { target: web.container });
  expect(settings).toContain('"DB_PASSWORD=***"');
  expect(settings).not.toContain("hush");
  const format = '{{range .Config.Env}}{{index (split . "=") 1}} {{end}}';
  const values = await look("docker_inspect", { target: web.container, format });
  expect([values.includes("***"), values.includes("hush")]).toEqual([true, false]);
  await done("docker_cp", { source: "in.txt", destination: "shop-web-1:/bin/in.txt" });
  expect(await done("docker_exec", { ...web, command: "cat", args: ["in.txt"], workdir: "/bin", user: "0" })).toBe(
    "carried",
  );
  await done("docker_cp", { source: "shop-web-1:/bin/in.txt", destination: "back.txt" });
  expect(farText("back.txt")).toBe("carried\n");
  await refuses("ACCESS_DENIED", "docker_cp", { source: "shop-web-1:/.bashrc", destination: "." });
  for (const op of ["docker_restart", "docker_stop", "docker_start"]) await done(op, web);
  for (const op of ["docker_compose_restart", "docker_compose_stop"]) await done(op, shop);
  expect(await look("docker_ps", { all: true })).toContain("Exited");

  await done("docker_build", { context: "img", tag: "built", buildArgs: ["V=a b"], noCache: true, networkHost: true });
  expect(await look("docker_inspect", { target: "built", format: "{{.Config.Labels.v}}" })).toBe("a b");
  await done("docker_save", { image: "built", path: "built.tar" });
  await done("docker_rmi", { image: "built" });
  expect(await look("docker_images")).not.toContain("built");
  await done("docker_load", { path: "built.tar" });
  expect(await look("docker_images")).toContain("built");
  // There is no registry: the engine must have tried the named one.
  expect(await change("docker_pull", { image: `${closed}/box` })).toContain("connection refused");
  expect(await change("docker_compose_pull", { cwd: "far" })).toContain("connection refused");
  await done("docker_compose_down", shop);
  expect(await look("docker_ps", { all: true })).not.toContain("shop");

  // Podman 4 does not understand the commit request of Docker's client.
  await done("docker_compose_up", shop);
  await done("docker_stop", web);
  docker(`podman --url ${engine}`);
  await done("docker_commit", { ...web, repository: "kept" });
  await done("docker_rm", web);
  expect(await look("docker_images")).toContain("localhost/kept");
});

testWithSystemd("service operations drive a real systemd", async () => {
  const prefix = await startSystemd({
    demo: 'ExecStart=sh -c "echo demo says hello; exec sleep 600"\nExecReload=true',
    broken: "Type=oneshot\nExecStart=false",
  });
  const { look, change, refuses } = await startOps({ server: { prefix, user: "root" }, host: { timeout: "2s" } });
  const demo = { service: "demo" };
  for (const verb of ["start", "restart", "reload"]) expect(await change(`systemctl_${verb}`, demo)).toBe("ok");
  expect(await change("systemctl_daemon_reload")).toBe("ok");
  expect(await change("systemctl_enable", demo)).toContain("Created symlink");
  expect(await look("systemctl_status", demo)).toContain("active (running)");
  expect(await look("systemctl_list", { grep: "^demo" })).toContain("running");
  await expect
    .poll(() => look("journalctl", { since: "-1h", priority: 6, grep: "demo says" }))
    .toContain("demo says hello");
  expect(await look("journalctl", { follow: true })).toMatch(/demo says hello[\s\S]*watched for 2 s$/);
  expect(await change("systemctl_start", { service: "broken" })).toMatch(/exit 1$/);
  expect(await look("systemctl_failed")).toMatch(/^broken\.service/);
  expect(await change("systemctl_disable", demo)).toContain("Removed");
  await change("systemctl_stop", demo);
  expect(await look("systemctl_status", demo)).toMatch(/exit 3$/);
  for (const service of ["reboot.target", "*", "-Hhost"])
    await refuses("INVALID_INPUT", "systemctl_start", { service });
});
