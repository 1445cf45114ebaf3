// Needs root, for the test servers.
import assert from "node:assert";
import fs from "node:fs";
import { join } from "node:path";
import { countTokens } from "gpt-tokenizer";
import { startProxy, startSshd } from "../test/support/sshd.js";
import { report, timed } from "./support/measure.js";
import { connect, scratchFolder } from "./support/servers.js";

const [HOSTS, ROUND_TRIP_MS] = [50, 50];
const root = scratchFolder();

for (const [what, flags, most] of [
  ["every toolset", ["--shell", "--ops"], 3700],
  ["the `ops` toolset", ["--toolsets", "ops"], 700],
]) {
  const haft = await connect("haft", [root, ...flags]);
  report(`\`tools/list\`, ${what}`, "tokens", { haft: countTokens(JSON.stringify(haft.tools)) }, { most });
  await haft.close();
}

const servers = await Promise.all(Array.from({ length: 5 }, () => startSshd()));
const proxies = await Promise.all(servers.map(({ login }) => startProxy(login.port, ROUND_TRIP_MS)));
const aliases = Array.from({ length: HOSTS }, (_, n) => `web${n}`);
const hosts = aliases.map((alias, n) => [alias, { ...servers[n % 5].login, port: proxies[n % 5].port }]);
const config = join(scratchFolder(), "config.json");
fs.writeFileSync(config, JSON.stringify({ hosts: Object.fromEntries(hosts) }));
const inspect = async (haft, where) =>
  assert.match(await haft.call("ops_inspect", { op: "id", ...where }), /^(==.*\n)?uid=.*$/);
const [together, single] = [
  await connect("haft", [root, "--config", config]),
  await connect("haft", [root, "--config", config]),
];
try {
  for (const state of ["not yet connected", "connected"]) {
    const haft = await timed(() => inspect(together, { hosts: ["web*"] }));
    const oneByOne = await timed(async () => {
      for (const host of aliases) await inspect(single, { host });
    });
    report(
      `One inspection of ${HOSTS} hosts, ${state}`,
      "ms",
      { haft, "one by one": oneByOne },
      { most: oneByOne / 5 },
    );
  }
} finally {
  await Promise.all([together.close(), single.close()]);
  for (const each of [...proxies, ...servers]) each.stop();
}
