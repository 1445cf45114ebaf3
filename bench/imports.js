// The import graph against each language's own tools. ONLY=name[,name] picks projects; VERBOSE=1 lists each fault.

import { haft, list, percent } from "./oracles/compare.js";
import { ORACLES } from "./oracles/index.js";
import { remembered } from "./oracles/sources.js";
import { report } from "./support/measure.js";
import { projects } from "./support/projects.js";
import { scratchFolder } from "./support/servers.js";

for (const project of projects()) {
  const { by, rows, target, closed, uses } = ORACLES[project.language];
  const truth = await remembered(`imports-${project.name}`, () => rows(project));
  const graph = JSON.parse(haft(scratchFolder(), "graph", project.root, "--format", "json"));

  const listed = new Set(graph.files.map(({ path }) => path));
  const known = new Set(truth.filter((row) => row.length === 1).flat());
  const judged = ([from, to]) =>
    from !== to && known.has(from) && listed.has(from) && listed.has(to) && (!closed || known.has(to));
  const edges = (pairs) => new Set(pairs.filter(judged).map(([from, to]) => `${from} -> ${to}`));
  const real = edges(truth.filter((row) => row.length === 2));
  const unsure = edges(truth.filter((row) => row.length === 3));
  const found = edges(graph.edges.filter(({ kind }) => uses || kind === "import").map(({ from, to }) => [from, to]));

  const wrong = [...found].filter((edge) => !real.has(edge) && !unsure.has(edge));
  const missed = [...real].filter((edge) => !found.has(edge));
  const unlisted = [...known].filter((path) => !listed.has(path));
  const right = real.size - missed.length;

  const what = `${project.name} (${project.language}, against ${by})`;
  const precision = {
    haft: percent(right, right + wrong.length),
    false: wrong.length,
    "not judged": graph.edges.length - right - wrong.length,
    "% of imports resolved": percent(graph.imports - graph.unresolved.length, graph.imports),
  };
  report(`Import precision, ${what}`, "%", precision, { least: target });
  const recall = { haft: percent(right, real.size), missed: missed.length, of: real.size, files: known.size };
  report(`Import recall, ${what}`, "%", { ...recall, "not listed": unlisted.length }, { least: target });
  list("false", wrong);
  list("missed", missed);
  list("not listed", unlisted);
  list(
    "unresolved",
    graph.unresolved.map(({ from, line, source }) => `${from}:${line} ${source}`),
  );
}
