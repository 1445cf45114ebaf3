import { countTokens } from "gpt-tokenizer";
import { linuxTree } from "./support/fixtures.js";
import { median, report } from "./support/measure.js";
import { connect, PEERS } from "./support/servers.js";

const names = ["haft", ...PEERS];
const times = Object.fromEntries(names.map((name) => [name, []]));
const tokens = {};
for (let round = 0; round < 21; round++) {
  for (const name of names) {
    const server = await connect(name, name === "haft" ? ["--toolsets", "files", linuxTree()] : [linuxTree()]);
    times[name].push(server.launchMs);
    tokens[name] = countTokens(JSON.stringify(server.tools));
    await server.close();
  }
}
const launch = Object.fromEntries(names.map((name) => [name, median(times[name])]));
report("`tools/list`, the `files` toolset", "tokens", tokens, { most: 2400 });
report("Launch to answered `tools/list`", "ms", launch, { most: Math.min(...PEERS.map((name) => launch[name])) / 2 });
