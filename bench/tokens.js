// What everyday jobs cost in calls and tokens. SHOW=1 prints every call and result, as the model reads them.
import { countTokens } from "gpt-tokenizer";
import { JOBS } from "./jobs/index.js";
import { report } from "./support/measure.js";
import { connect, PEERS } from "./support/servers.js";

async function cost(job, name) {
  const { root, flags = [], close, ...context } = await job.prepare();
  const server = await connect(name, [root, ...(name === "haft" ? flags : [])], { cwd: root });
  const spent = { calls: 0, sent: 0, received: 0 };
  const results = [];
  const call = async (tool, args = {}) => {
    // The place of the scratch folder is nobody's fault.
    const text = (await server.call(tool, args)).replaceAll(root, "/work/app");
    const request = `${tool} ${JSON.stringify(args)}`;
    if (process.env.SHOW) console.error(`\n[${job.name}: ${name}] ${request}\n${text}`);
    spent.calls++;
    spent.sent += countTokens(request);
    spent.received += countTokens(text);
    results.push(text);
    return text;
  };
  try {
    await job[name](call, context);
    await job.check({ seen: results.join("\n"), root, ...context });
  } finally {
    await server.close();
    await close?.();
  }
  return { ...spent, total: spent.sent + spent.received };
}

const told = ({ total, calls, sent, received }) => `${total} (${calls}: ${sent} + ${received})`;
const costs = [];
for (const job of JOBS.filter(({ name }) => name.includes(process.env.ONLY_JOB ?? ""))) {
  const own = await cost(job, "haft");
  const peers = {};
  for (const name of PEERS) if (job[name]) peers[name] = await cost(job, name);
  costs.push({ own, peers });
  const most = Math.floor(1.1 * Math.min(...Object.values(peers).map(({ total }) => total)));
  const beside = Object.entries(peers).map(([name, spent]) => `${name} ${told(spent)}`);
  const target = beside.length > 0 ? `≤ ${most}: ${own.total <= most ? "met" : "MISSED"}` : "";
  console.log(`| ${job.name} | ${told(own)} | ${beside.join(", ") || "no peer can"} | ${target} |`);
}
for (const name of PEERS) {
  const shared = costs.filter(({ peers }) => peers[name]);
  const sum = (pick) => shared.reduce((total, each) => total + pick(each).total, 0);
  const [haft, peer] = [sum(({ own }) => own), sum(({ peers }) => peers[name])];
  report(
    `The ${shared.length} jobs that ${name} can do`,
    "tokens",
    { haft, [name]: peer },
    { most: peer / (name === "j0hanz" ? 3 : 2) },
  );
}
