// Four servers on one tree and one SSH host, with outside edits, kills and dropped connections. Needs root and Node 24.
// SEED chooses the calls, though not how they interleave. MINUTES is 9 by default.
import fs from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { startProxy, startSshd, USER_ID } from "../test/support/sshd.js";
import { ACTIONS, picker } from "./soak/actions.js";
import { LAST_LINE, Ledger, PAIRS } from "./soak/ledger.js";
import { median, report } from "./support/measure.js";
import { childrenOf, connect, memoryOf, scratchFolder } from "./support/servers.js";

const PLACES = ["", "far:"];
const end = Date.now() + 60_000 * Math.min(Number(process.env.MINUTES ?? 9), 9);
const SOURCES = [...Array(40).keys()];

const [host, root, stateDir] = [await startSshd(), scratchFolder(), scratchFolder()];
const proxy = await startProxy(host.login.port);
const far = join(host.home, "tree");
const realPath = (path) => (path.startsWith("far:") ? join(far, path.slice(4)) : join(root, path));
const ledgerFiles = PLACES.flatMap((place) =>
  [...Array(PAIRS).keys()].flatMap((n) => [`${place}a${n}.txt`, `${place}b${n}.txt`]),
);
const writeSource = (n, version) =>
  fs.writeFileSync(
    join(root, `src/m${n}.ts`),
    `import { f0 } from "./m0";\nexport function f${n}(a${version}) { f0(); }\n`,
  );
for (const folder of [far, join(root, "src")]) fs.mkdirSync(folder);
for (const path of ledgerFiles) fs.writeFileSync(realPath(path), `${LAST_LINE}\n`);
for (const name of ["", ...fs.readdirSync(far)]) fs.chownSync(join(far, name), USER_ID, USER_ID);
for (const n of SOURCES) writeSource(n, 0);
const config = join(scratchFolder(), "config.json");
const hosts = { far: { ...host.login, port: proxy.port, roots: [far] } };
fs.writeFileSync(config, JSON.stringify({ hosts, shell: true, confirm: "never" }));

const start = () => connect("haft", [root, "--config", config], { stateDir });
const servers = await Promise.all([0, 1, 2, 3].map(start));
const ledger = new Ledger();
const tally = {};
const count = (what) => {
  tally[what] = (tally[what] ?? 0) + 1;
};
const surprises = [];
let serial = 0;

async function callOn(server, tool, args) {
  try {
    const text = await server.call(tool, args);
    count(text.startsWith("change") ? "changes" : "other answers");
    return { text };
  } catch ({ message }) {
    const kind = /^haft \w+: ([A-Z_]+)/.exec(message)?.[1] ?? "killed in a call";
    count(kind);
    if (!/^(killed|STALE|HOST_UNREACHABLE|TIMEOUT)/.test(kind)) surprises.push(message);
    return { isUnknown: /^(killed|HOST_)/.test(kind) };
  }
}

async function work(at, pick) {
  while (Date.now() < end) {
    const server = await servers[at];
    await pick(ACTIONS)({
      call: (...args) => callOn(server, ...args),
      places: PLACES,
      ledger,
      pick,
      unique: () => `t${serial++}`,
    });
  }
}

async function disturb(pick) {
  while (Date.now() < end) {
    await delay(pick([50, 200, 500]));
    writeSource(pick(SOURCES), serial);
    count("outside edits");
    const chance = pick([...Array(40).keys()]);
    if (chance === 0) {
      proxy.cut();
      count("dropped connections");
    } else if (chance < 3) {
      // The first server is never killed, so that a leak has time to show.
      const at = pick([1, 2, 3]);
      servers[at] = (await servers[at]).close("SIGKILL").then(start);
      count("kills");
    }
  }
}

const isIndexer = (pid) =>
  fs.existsSync(`/proc/${pid}`) && /indexer/.test(fs.readFileSync(`/proc/${pid}/cmdline`, "utf8"));
const samples = [];
async function watch({ pid }) {
  while (Date.now() < end) {
    await delay(1000);
    const indexer = childrenOf(pid).find(isIndexer);
    samples.push({
      "Memory, MB": memoryOf(pid, "VmRSS"),
      "Its indexer's memory, MB": indexer ? memoryOf(indexer, "VmRSS") : 0,
      Descriptors: fs.readdirSync(`/proc/${pid}/fd`).length,
      "Child processes": childrenOf(pid).length,
    });
  }
}

await Promise.all([
  ...[0, 1, 2, 3].flatMap((at) => [work(at, picker(2 * at)), work(at, picker(2 * at + 1))]),
  disturb(picker(8)),
  watch(servers[0]),
]);
for (const server of servers) await (await server).close();
// What a killed server left half done is rolled back by the next change.
const last = await start();
await last.call("create", { files: PLACES.map((place) => ({ path: `${place}last`, content: "" })) });
await last.close();
await delay(3000);

const strays = fs.readdirSync("/proc").filter((pid) => {
  try {
    return fs.readlinkSync(`/proc/${pid}/cwd`) === root;
  } catch {
    return false;
  }
});
const faults = [
  ...ledger.faults(realPath, [root, far]),
  ...surprises,
  ...strays.map((pid) => `process ${pid} is left`),
];
console.log(
  Object.entries(tally)
    .map(([what, times]) => `${times} ${what}`)
    .join(", "),
);
const quarter = (n, key) =>
  median(samples.slice((samples.length * (n - 1)) / 4, (samples.length * n) / 4).map((each) => each[key]));
for (const key of Object.keys(samples[0])) {
  const [early, late] = [quarter(2, key), quarter(4, key)];
  const most = 1.1 * early + 2;
  report(`${key}, in the last quarter`, "", { haft: late, "second quarter": early }, { most });
  if (late > most) process.exitCode = 1;
}
report("Lost or half-applied changes, unexpected errors and leftovers", "", { haft: faults.length }, { most: 0 });
for (const fault of faults.slice(0, 20)) console.error(fault);
if (faults.length > 0) process.exitCode = 1;
proxy.stop();
await host.stop();
