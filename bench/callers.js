// Callers against TypeScript's checker. ONLY=name[,name] picks projects; VERBOSE=1 lists each fault.

import { createHash } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { haft, list, percent } from "./oracles/compare.js";
import { remembered } from "./oracles/sources.js";
import { typescriptCalls } from "./oracles/typescript.js";
import { report } from "./support/measure.js";
import { projects } from "./support/projects.js";
import { connect, scratchFolder } from "./support/servers.js";

/** The projects, each with the packages whose types it needs. */
const PACKAGES = { rxjs: undefined, tldraw: ["tldraw@3.15.1", "@types/react@18.3.12"], babel: undefined };
const SAMPLE = 1500;

function sample(declarations) {
  const rank = ({ path, name }) => createHash("sha1").update(`${path} ${name}`).digest().readUInt32BE();
  return declarations.toSorted((a, b) => rank(a) - rank(b)).slice(0, SAMPLE);
}

/** Each `path:line` that Haft names, and whether it is a guess. */
async function callers(server, { name, path }) {
  const sites = new Map();
  const question = { name, path, show: "callers" };
  for (let args = question; args; ) {
    const { rows, more } = await server.data("find_symbol", args);
    for (const { path: file, line, lines = [line], isGuess = false } of rows)
      for (const each of lines) sites.set(`${file}:${each}`, isGuess);
    args = more;
  }
  return sites;
}

// This measures the index alone.
const config = join(scratchFolder(), "haft.json");
fs.writeFileSync(config, JSON.stringify({ languageServers: { typescript: false } }));

for (const project of projects(Object.keys(PACKAGES))) {
  const truth = await remembered(`callers-${project.name}`, () => typescriptCalls(project, PACKAGES[project.name]));
  const [files, unknown] = [new Set(truth.files), new Set(truth.unknown)];
  const stateDir = scratchFolder();
  haft(stateDir, "index", project.root);
  const server = await connect("haft", [project.root, "--structured", "--config", config], { stateDir });
  const asked = sample(truth.declarations);
  const refused = [];
  const calls = [];
  for (const declaration of asked) {
    const { path, name, kind } = declaration;
    const found = await callers(server, declaration).catch((error) => {
      refused.push(`${kind} ${path} ${name}: ${error.message.split("\n")[0]}`);
      return new Map();
    });
    const real = new Set(declaration.calls);
    for (const site of new Set([...real, ...found.keys()])) {
      const judged = files.has(site.replace(/:\d+$/, "")) && !unknown.has(`${site} ${name.split(".").at(-1)}`);
      if (!real.has(site) && !judged) continue;
      const text = `${site} -> ${kind} ${name} in ${path}`;
      calls.push({ text, kind, real: real.has(site), found: found.has(site), sure: found.get(site) === false });
    }
  }
  await server.close();

  const row = (what, label, among, good, least, beside) => {
    const faults = among.filter((call) => !call[good]);
    const figures = { haft: percent(among.length - faults.length, among.length), [label]: faults.length };
    report(`Callers in ${project.name}: ${what}`, "%", { ...figures, of: among.length, ...beside }, { least });
    list(
      `${label} (${what})`,
      faults.map(({ text }) => text),
    );
  };
  const real = calls.filter((call) => call.real);
  const functions = real.filter(({ kind }) => kind !== "method");
  const outer = functions.filter(({ kind }) => kind === "function");
  row(
    "precision without guesses",
    "false",
    calls.filter(({ sure }) => sure),
    "real",
    98,
  );
  row("recall without guesses, functions", "missed", functions, "sure", 90, {
    "% without nested functions": percent(outer.filter(({ sure }) => sure).length, outer.length),
  });
  row("recall with guesses, methods too", "missed", real, "found", 95, {
    asked: asked.length,
    refused: refused.length,
  });
  row(
    "precision with guesses",
    "false",
    calls.filter(({ found }) => found),
    "real",
  );
  list("refused", refused);
}
