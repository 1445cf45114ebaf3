import { expect, test } from "vitest";
import { noServers } from "../support/compilers.ts";
import { temporaryFolder, utf16le } from "../support/files.ts";
import { runHaft, sitesIn, startHaft } from "../support/haft.ts";
import { SLOW } from "../support/machine.ts";
import { PROJECTS } from "./projects.ts";

function graphOf(root) {
  const { edges, packages, unresolved } = JSON.parse(runHaft(["graph", root]).stdout);
  return {
    edges: edges.map(({ from, to, kind }) => `${from} ${kind === "use" ? "~" : ">"} ${to}`).sort(),
    packages: [...new Set(packages.map(({ name }) => name))],
    unresolved: unresolved.map(({ source }) => source),
  };
}

function expectedGraph({ edges, packages, unresolved = [] }) {
  const lines = edges.split("\n").map((line) => line.trim().split(" "));
  return {
    edges: lines.flatMap(([from, kind, ...all]) => all.map((to) => `${from} ${kind} ${to}`)).sort(),
    packages,
    unresolved,
  };
}

function marked(files, mark) {
  return Object.entries(files).flatMap(([path, text]) =>
    text.split("\n").flatMap((line, index) => (new RegExp(`${mark}\\b`).test(line) ? `${path}:${index + 1}` : [])),
  );
}

test.for(Object.keys(PROJECTS))("%s: imports and callers resolve by the language's rules", SLOW, async (language) => {
  const { files, symbols } = PROJECTS[language];
  const haft = await startHaft({ files, flags: noServers() });
  expect.soft(graphOf(haft.root)).toEqual(expectedGraph(PROJECTS[language]));
  for (const [label, [name, path]] of Object.entries(symbols)) {
    const rows = sitesIn(await haft.ok("find_symbol", { name, path, show: "callers" }));
    expect
      .soft(rows.map((row) => row.replace(/ in \S+/, "")).sort(), name)
      .toEqual(
        [...marked(files, `CALLS ${label}`), ...marked(files, `MAYBE ${label}`).map((row) => `${row} (guess)`)].sort(),
      );
  }
});

test.for([
  ["a BOM and CRLF", (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`],
  ["UTF-16", utf16le],
])("all languages side by side, saved with %s, in a folder with spaces and accents", SLOW, ([, saved]) => {
  const save = (how) =>
    temporaryFolder(
      Object.fromEntries(
        Object.entries(PROJECTS).flatMap(([language, { files }]) =>
          Object.entries(files).map(([path, text]) => [`é ${language}/${path}`, how(text)]),
        ),
      ),
    );
  const clean = graphOf(save((text) => text));
  expect(clean.edges.length).toBeGreaterThan(45);
  expect(graphOf(save(saved))).toEqual(clean);
});
