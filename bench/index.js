import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { countTokens } from "gpt-tokenizer";
import { linuxTree } from "./support/fixtures.js";
import { median, race, report, timed } from "./support/measure.js";
import { projects } from "./support/projects.js";
import { childrenOf, connect, scratchFolder } from "./support/servers.js";

const PARSE_ONLY = fileURLToPath(new URL("support/parse-only.js", import.meta.url));

/** A copy of the first files that fit, up to a number of lines. */
function sample(sources, pattern, lines) {
  const folder = scratchFolder();
  let count = 0;
  for (const source of sources)
    for (const name of fs.readdirSync(source, { recursive: true }).sort()) {
      const [from, to] = [join(source, name), join(folder, basename(source), name)];
      if (count >= lines || !new RegExp(pattern).test(name) || /(^|\/)\./.test(name) || !fs.lstatSync(from).isFile())
        continue;
      fs.cpSync(from, to);
      count += fs.readFileSync(to, "utf8").split("\n").length;
    }
  if (count < lines) throw new Error(`${sources} have only ${count} lines.`);
  return folder;
}

/** CPU seconds and peak memory of the server and its indexer together. */
function costs({ pid }) {
  const both = [pid, ...childrenOf(pid)];
  const sum = (file, read) =>
    both.reduce((total, id) => total + read(fs.readFileSync(`/proc/${id}/${file}`, "utf8")), 0);
  return {
    cpu: sum("stat", (text) => (Number(text.split(" ")[13]) + Number(text.split(" ")[14])) / 100),
    memory: sum("status", (text) => /VmHWM:\s*(\d+)/.exec(text)[1] / 1024),
  };
}

async function indexed(folder, stateDir = scratchFolder()) {
  const server = await connect("haft", [folder], { stateDir });
  while (!(await server.call("overview", {})).endsWith("up to date")) await delay(60_000);
  return server;
}

/** The medians of some runs in turn. The last server is left running. */
async function cold(what, folder, runs, most) {
  const times = { cpu: [], parsing: [] };
  let server;
  for (let run = 0; run < runs; run++) {
    await server?.close();
    server = await indexed(folder);
    times.cpu.push(costs(server).cpu);
    times.parsing.push(Number(execFileSync(process.execPath, [PARSE_ONLY, folder])));
  }
  const [cpu, parsing] = [median(times.cpu), median(times.parsing)];
  report(`Cold index, ${what}`, "CPU s", { haft: cpu, "parsing alone": parsing }, { most: most ?? 2 * parsing });
  return { server, cpu };
}

async function warm(what, server, folder, { file, name, definition }, targets) {
  const queries = {
    overview: ["overview", {}],
    "overview with a query": ["overview", { query: "read the message queue" }],
    outline: ["outline", { path: file }],
    definitions: ["find_symbol", { name }],
    callers: ["find_symbol", { name, show: "callers" }],
    importers: ["dependencies", { path: file, show: "importers", depth: 2 }],
  };
  const actions = Object.entries(queries).map(([label, call]) => [label, () => server.call(...call)]);
  const times = await race(Object.fromEntries(actions), 15, 3);
  report(`The slowest warm query, ${what}`, "ms", { haft: Math.max(...Object.values(times)), ...times }, targets[0]);

  const original = fs.readFileSync(join(folder, file));
  const added = join(folder, file.replace(/\w+(?=\.\w+$)/, "added"));
  for (const [how, path, before] of [
    ["edit", join(folder, file), original],
    ["new file", added, ""],
  ]) {
    const delays = [];
    for (let round = 0; round < 5; round++) {
      const shows = async () => {
        fs.writeFileSync(path, `${before}\n${definition.replace("NAME", `fresh${round}`)}\n`);
        while ((await server.call("find_symbol", { name: `fresh${round}` })).startsWith("No definition"));
      };
      delays.push(await timed(shows));
      if (before) fs.writeFileSync(path, before);
      else fs.rmSync(path);
      await server.call("overview", {});
    }
    report(`An outside ${how} showing, ${what}`, "ms", { haft: median(delays) }, targets[1]);
  }
  await server.close();
}

const folder = sample(
  [...projects(["tldraw", "lobe-chat"])].map(({ root }) => root),
  "\\.tsx?$",
  200_000,
);
const { server } = await cold("200,000 lines of TypeScript", folder, 5);
report(
  "`tools/list`, `files` and `code`",
  "tokens",
  { haft: countTokens(JSON.stringify(server.tools)) },
  { most: 3200 },
);
const inTypeScript = {
  file: "project-tldraw/src/lib/ui/context/events.tsx",
  name: "useUiEvents",
  definition: "export function NAME() {}",
};
await warm("there", server, folder, inTypeScript, [{ most: 50 }, { most: 1000 }]);

const drivers = [join(linuxTree(), "drivers")];
const small = await cold("200,000 lines of C", sample(drivers, "\\.c$", 200_000), 5);
const large = await cold("2,000,000 lines of C", sample(drivers, "\\.c$", 2_000_000), 1, 10 * small.cpu);
await Promise.all([small, large].map((each) => each.server.close()));

// It takes a quarter of an hour.
if (process.env.LINUX) {
  const linux = await indexed(linuxTree());
  report("Cold index, all of Linux", "CPU s", { haft: costs(linux).cpu });
  report("Its peak memory", "MB", { haft: costs(linux).memory }, { most: 2048 });
  await warm(
    "in Linux",
    linux,
    linuxTree(),
    { file: "lib/sort.c", name: "sort_r", definition: "void NAME(void) {}" },
    [],
  );
}
