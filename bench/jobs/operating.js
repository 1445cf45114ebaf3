// Neither peer runs commands or reaches another host. The remote job needs root and nginx.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { startSshd, USER_ID } from "../../test/support/sshd.js";
import { cached } from "../support/fixtures.js";
import { deb } from "../support/projects.js";
import { scratchFolder } from "../support/servers.js";
import { assertHolds, copied, textOf } from "./support.js";

function brokenLibrary() {
  const { root } = copied(cached("simplejson", deb("usr/lib/python3/dist-packages/simplejson", "python3-simplejson")));
  const path = "simplejson/errors.py";
  fs.writeFileSync(join(root, path), textOf(root, path).replace("0, pos) + 1", "0, pos) + 2"));
  return { root, flags: ["--shell"] };
}

const NGINX = "/usr/sbin/nginx -p . -c nginx.conf -e error.log";

async function remoteSite() {
  const [server, root] = [await startSshd(), scratchFolder()];
  const socket = join(server.home, "site.sock");
  const folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) => `  ${name}_temp_path tmp;\n`);
  const site = `  server {\n    listen unix:${socket};\n    return 200 "closed";\n  }\n`;
  fs.writeFileSync(
    join(server.home, "nginx.conf"),
    `pid nginx.pid;\nevents {}\nhttp {\n  access_log off;\n${folders.join("")}${site}}\n`,
  );
  fs.chownSync(join(server.home, "nginx.conf"), USER_ID, USER_ID);
  const config = join(scratchFolder(), "config.json");
  fs.writeFileSync(config, JSON.stringify({ hosts: { web: server.login }, shell: true, confirm: "never" }));
  execFileSync("sh", ["-c", NGINX], { cwd: server.home, uid: USER_ID, gid: USER_ID });
  const close = () => {
    process.kill(Number(textOf(server.home, "nginx.pid")));
    return server.stop();
  };
  return { root, socket, flags: ["--config", config], close };
}

export const OPERATING = [
  {
    name: "Run simplejson's failing tests, and find the fault",
    prepare: brokenLibrary,
    async haft(call) {
      await call("exec", { command: "python3 -m unittest simplejson.tests.test_errors" });
      await call("search_text", { searchPattern: "lineno =" });
    },
    check: ({ seen }) => assertHolds(seen, "FAIL: test_decode_error", "err.lineno", "0, pos) + 2"),
  },
  {
    name: "Change a remote nginx config, and restart it",
    prepare: remoteSite,
    async haft(call) {
      await call("read", { path: "web:nginx.conf" });
      await call("edit", { path: "web:nginx.conf", edits: [{ oldText: "closed", newText: "open" }] });
      await call("exec", { host: "web", command: `${NGINX} -s stop && sleep 1 && ${NGINX}` });
    },
    check: ({ socket }) =>
      assertHolds(String(execFileSync("curl", ["-s", "--unix-socket", socket, "http://site/"])), "open"),
  },
];
