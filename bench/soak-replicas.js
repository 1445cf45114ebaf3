// Three replicas in network namespaces of their own, behind nginx, with kills, pauses, cut links and database crashes.
// Needs root and Node 24, and a network namespace of its own, which `npm run soak:replicas` makes. MINUTES is 10 by default.
import { execSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { startNginx } from "../test/support/nginx.js";
import { startPostgres } from "../test/support/postgres.js";
import { ACTIONS, picker } from "./soak/actions.js";
import { LAST_LINE, Ledger, PAIRS } from "./soak/ledger.js";
import { report } from "./support/measure.js";
import { callOver, startReplica } from "./support/replicas.js";
import { scratchFolder } from "./support/servers.js";

const CALLERS = 12;
const REPLICAS = [1, 2, 3];
const spaceOf = (n) => `haft-soak-${process.pid}-${n}`;
execSync("ip link set lo up; ip link add hub type bridge; ip address add 192.0.2.9/24 dev hub; ip link set hub up");
process.on("exit", () => REPLICAS.map((n) => execSync(`ip netns delete ${spaceOf(n)}`)));
for (const n of REPLICAS)
  execSync(`set -e; ip netns add ${spaceOf(n)}; ip link add link${n} up master hub type veth peer name eth0 netns ${spaceOf(n)}
    ip -n ${spaceOf(n)} address add 192.0.2.${n}/24 dev eth0; ip -n ${spaceOf(n)} link set eth0 up`);

const [root, postgres] = [scratchFolder(), await startPostgres({ address: "192.0.2.9", network: "192.0.2.0/24" })];
fs.mkdirSync(join(root, "src"));
fs.writeFileSync(join(root, "src/m0.ts"), "export function f0() { f0(); }\n");
for (let pair = 0; pair < PAIRS; pair++)
  for (const side of "ab") fs.writeFileSync(join(root, `${side}${pair}.txt`), `${LAST_LINE}\n`);
const start = (n) =>
  startReplica([root, "--shell", "--confirm", "never"], {
    store: postgres.url,
    address: `192.0.2.${n}`,
    port: 8080,
    within: ["ip", "netns", "exec", spaceOf(n)],
  });
const replicas = await Promise.all(REPLICAS.map(start));
const nginx = await startNginx(replicas.map(({ host }) => host));

const end = Date.now() + 60_000 * Number(process.env.MINUTES ?? 10);
const [ledger, tally, surprises] = [new Ledger(), {}, []];
const count = (what) => (tally[what] = (tally[what] ?? 0) + 1);
let serial = 0;

async function call(tool, args) {
  try {
    const text = await callOver(nginx.url, tool, args);
    count(text.startsWith("change") ? "changes" : "other answers");
    return { text };
  } catch ({ message }) {
    const kind = /^haft \w+: ([A-Z_]+)/.exec(message)?.[1] ?? "no answer";
    count(kind);
    if (!/^(no answer|STALE|TIMEOUT|UNAVAILABLE)/.test(kind)) surprises.push(message);
    if (/^(no answer|UNAVAILABLE)/.test(kind)) await delay(200);
    return { isUnknown: kind === "no answer" || /will be whole|came late/.test(message) };
  }
}

async function work(pick) {
  while (Date.now() < end) await pick(ACTIONS)({ call, ledger, pick, places: [""], unique: () => `t${serial++}` });
}

/** Each lasts for `ms`: some less than a lease, and some more. */
const FAULTS = {
  async kills(n, ms) {
    await replicas[n - 1].stop("SIGKILL");
    await delay(ms / 4);
    replicas[n - 1] = await start(n);
  },
  async pauses(n, ms) {
    replicas[n - 1].child.kill("SIGSTOP");
    await delay(ms);
    replicas[n - 1].child.kill("SIGCONT");
  },
  async "cut links"(n, ms) {
    execSync(`ip link set link${n} down`);
    await delay(ms);
    execSync(`ip link set link${n} up`);
  },
  async "database crashes"(_, ms) {
    postgres.crash();
    await delay(ms / 4);
    postgres.start();
  },
};

async function disturb(pick) {
  while (Date.now() < end) {
    await delay(pick([2000, 5000, 9000]));
    const name = pick(Object.keys(FAULTS));
    count(name);
    await FAULTS[name](pick(REPLICAS), pick([1000, 4000, 14_000]));
  }
}

await Promise.all([...Array.from({ length: CALLERS }, (_, at) => work(picker(at))), disturb(picker(CALLERS))]);
// Once the last leases have run out, each replica must make a change again, with no restart.
await delay(12_000);
for (const { host } of replicas)
  await callOver(`http://${host}/mcp`, "create", { files: [{ path: host.replace(/\W/g, ""), content: "" }] });
const locks = Number(postgres.sql("SELECT count(*) FROM haft.locks"));
const faults = [
  ...ledger.faults((path) => join(root, path), [root]),
  ...surprises,
  ...(locks > 0 ? [`${locks} locks are left`] : []),
];
console.log(
  Object.entries(tally)
    .map(([what, times]) => `${times} ${what}`)
    .join(", "),
);
report("Lost or half-applied changes, unexpected errors and leftovers", "", { haft: faults.length }, { most: 0 });
for (const fault of faults.slice(0, 30)) console.error(fault);
await Promise.all([nginx.stop(), ...replicas.map(({ stop }) => stop())]);
postgres.stop();
process.exitCode = faults.length > 0 ? 1 : 0;
