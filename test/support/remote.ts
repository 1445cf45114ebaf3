import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { snapshot, temporaryFolder, writeTree } from "./files.ts";
import { startHaft } from "./haft.ts";
import { startProxy, startSshd, USER_ID } from "./sshd.js";

export async function startServer(options) {
  const server = await startSshd(options);
  onTestFinished(server.stop);
  return {
    ...server,
    /** A new folder that its user owns. */
    folder(files = {}) {
      const folder = fs.mkdtempSync(join(server.dir, "files-"));
      writeTree(folder, files);
      execFileSync("chown", ["-hR", `${USER_ID}:${USER_ID}`, folder]);
      return folder;
    },
    async proxy(roundTripMs) {
      const proxy = await startProxy(server.login.port, roundTripMs);
      onTestFinished(proxy.stop);
      return proxy;
    },
  };
}

export function configFile(config) {
  return join(temporaryFolder({ "config.json": JSON.stringify(config) }), "config.json");
}

export function startWithHosts(hosts, { flags = [], env, ...rest } = {}) {
  const config = configFile({ hosts, shell: true, confirm: "never" });
  return startHaft({ ...rest, flags: ["--config", config, ...flags], env: { HOME: temporaryFolder(), ...env } });
}

/** A Haft whose host `prod` has the root `far`. */
export async function startRemote({ remoteFiles, server: serverOptions, host, proxied, ...rest } = {}) {
  const server = await startServer(serverOptions);
  const far = server.folder(remoteFiles);
  const proxy = proxied ? await server.proxy() : undefined;
  const hosts = { prod: { ...server.login, port: proxy?.port ?? server.login.port, roots: [far], ...host } };
  const haft = await startWithHosts(hosts, rest);
  return {
    ...haft,
    server,
    proxy,
    hosts,
    far,
    farTree: () => snapshot(far),
    farText: (name) => fs.readFileSync(join(far, name), "utf8"),
    run: (command, more) => haft.ok("exec", { command, host: "prod", ...more }),
  };
}

/** As `startRemote`, with short ways to run an operation on `prod`. */
export async function startOps(options) {
  const haft = await startRemote(options);
  return {
    ...haft,
    look: (op, args, more) => haft.ok("ops_inspect", { op, args, host: "prod", ...more }),
    change: (op, args, more) => haft.ok("ops_change", { op, args, host: "prod", ...more }),
    async refuses(code, op, args, more) {
      const before = haft.farTree();
      const text = await haft.refused(code, "ops_change", { op, args, host: "prod", ...more });
      expect(haft.farTree()).toEqual(before);
      return text;
    },
  };
}
