// Needs root, for the test server.

import assert from "node:assert";
import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { startProxy, startSshd, USER_ID } from "../test/support/sshd.js";
import { race, report, timed } from "./support/measure.js";
import { projects } from "./support/projects.js";
import { connect, scratchFolder } from "./support/servers.js";

const ROUND_TRIP_MS = 50;
const run = promisify(execFile);
const [server, root, aside] = [await startSshd({ programs: "ripgrep" }), scratchFolder(), scratchFolder()];
const proxy = await startProxy(server.login.port, ROUND_TRIP_MS);
const hosts = { near: server.login, far: { ...server.login, port: proxy.port } };
fs.writeFileSync(join(aside, "config.json"), JSON.stringify({ hosts, shell: true, confirm: "never" }));
fs.writeFileSync(join(aside, "known"), `* ${server.hostKey}\n`);
const small = join(server.home, "app.conf");
fs.writeFileSync(small, `count = 0\n${"a line of settings\n".repeat(100)}`);
fs.chownSync(small, USER_ID, USER_ID);
const settings = {
  Port: server.login.port,
  User: "rig",
  IdentityFile: server.login.key,
  UserKnownHostsFile: join(aside, "known"),
  ControlPath: join(server.dir, "control"),
};
const options = ["-F", "none", ...Object.entries(settings).map(([key, value]) => `-o${key}=${value}`)];
const ssh = (...args) => run("ssh", [...options, ...args]);
const haft = await connect("haft", [root, "--config", join(aside, "config.json")]);

/** The peers log in each time, as they do for a person. Haft's connection is open already. */
async function compareDeploys() {
  const farSsh = ["ssh", `-p${proxy.port}`, "-oControlPath=none", ...options].join(" ");
  const sh = (script) => run("sh", ["-c", script], { cwd: root });
  const write = (n, text) =>
    fs.writeFileSync(join(root, `site/d${n % 20}/${n}.html`), `<p>${text} ${n}</p>\n`.repeat(100));
  for (let n = 0; n < 20; n++) fs.mkdirSync(join(root, `site/d${n}`), { recursive: true });
  for (let n = 0; n < 500; n++) write(n, "page");
  const deploy = (name) =>
    haft.call("move", { moves: [{ source: "site", destination: `far:~/${name}` }], copy: true, overwrite: true });
  let round = 0;
  const uploads = await race(
    {
      haft: () => deploy(`own${++round}`),
      "tar and ssh": () => sh(`tar c site | ${farSsh} 127.0.0.1 'mkdir tar${round} && tar xC tar${round}'`),
    },
    3,
    0,
  );
  report("500 small files to there", "ms", uploads, { most: 3 * uploads["tar and ssh"] });
  report("Undoing that", "ms", { haft: await timed(() => haft.call("undo", {})) });
  const change = () => [1, 2, 3].map((n) => write(n, `version ${++round}`));
  const updates = await race(
    {
      haft: () => change() && deploy("own1"),
      rsync: () => sh(`rsync -a --delete -e '${farSsh}' site/ 127.0.0.1:tar1/site`),
    },
    5,
  );
  await sh(`diff -r site ${server.home}/own1`);
  report("Three changes among them", "ms", updates, { most: 3 * updates.rsync });
  const searches = await race(
    {
      haft: async () =>
        assert.match(
          await haft.call("search_text", { path: "far:~/own1", searchPattern: "page 499", maxResults: 1 }),
          /499.html/,
        ),
      "ssh and rg": () => sh(`${farSsh} 127.0.0.1 "rg -i 'page 499' own1"`),
    },
    5,
  );
  report("A search in them", "ms", searches, { most: 3 * searches["ssh and rg"] });

  const [{ root: project }] = projects(["rxjs"]);
  fs.cpSync(project, join(server.home, "code"), { recursive: true });
  const ask = () => haft.call("find_symbol", { path: "far:~/code", name: "executeSchedule" });
  report("The first question on RxJS's code there", "ms", { haft: await timed(ask) });
  report("A later one", "round trips", { haft: (await race({ ask }, 5, 2)).ask / ROUND_TRIP_MS });
}

try {
  await ssh("-MNf", "-E", "/dev/null", "127.0.0.1");
  const execs = await race(
    { haft: () => haft.call("exec", { command: "true", host: "near" }), ssh: () => ssh("127.0.0.1", "true") },
    100,
    10,
  );
  report("A warm remote `exec`", "ms", execs, { most: 1.2 * execs.ssh });
  const reads = await race(
    { haft: () => haft.call("read", { path: `near:${small}` }), ssh: () => ssh("127.0.0.1", `cat ${small}`) },
    100,
    10,
  );
  report("A small remote `read`", "ms", reads, { most: reads.ssh });

  const calls = Array.from({ length: 200 }, (_, n) =>
    haft.call("exec", { command: `echo ${n}`, host: "near" }).then((text) => assert.equal(text, `${n}\nexit 0`)),
  );
  const failures = (await Promise.allSettled(calls)).filter(({ status }) => status === "rejected");
  report("Of 200 parallel commands", "failed", { haft: failures.length }, { most: 0 });

  let count = 0;
  const edits = () => [{ oldText: `count = ${count}`, newText: `count = ${++count}` }];
  const far = await race(
    {
      read: () => haft.call("read", { path: `far:${small}` }),
      edit: () => haft.call("edit", { path: `far:${small}`, edits: edits() }),
    },
    9,
  );
  report("A small `read` at a distance of 50 ms", "round trips", { haft: far.read / ROUND_TRIP_MS }, { most: 3 });
  report("An `edit` there", "round trips", { haft: far.edit / ROUND_TRIP_MS }, { most: 6 });

  const [big, remote, back] = [join(root, "big"), join(server.home, "big"), join(root, "back")];
  for (let part = 0; part < 16; part++) fs.appendFileSync(big, randomBytes(64 * 1024 ** 2));
  for (const [what, source, destination, target] of [
    ["upload", big, remote, remote],
    ["download", remote, back, back],
  ]) {
    const address = (path, host) => (path === remote ? `${host}:${path}` : path);
    // scp speaks SFTP.
    const sftp = await timed(() =>
      run("scp", [...options, address(source, "127.0.0.1"), address(destination, "127.0.0.1")]),
    );
    fs.rmSync(target);
    const moves = [{ source: address(source, "near"), destination: address(destination, "near") }];
    const own = await timed(() => haft.call("move", { moves, copy: true }));
    report(`A 1 GB ${what}`, "s", { haft: own / 1000, sftp: sftp / 1000 }, { most: (2 * sftp) / 1000 });
  }
  report("Peak memory through all that", "MB", { haft: haft.memory() }, { most: 200 });
  await compareDeploys();
} finally {
  await Promise.all([ssh("-O", "exit", "127.0.0.1"), haft.close()]);
  proxy.stop();
  server.stop();
}
