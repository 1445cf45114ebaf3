// What each language's own tools say about a project. Nothing here may look at Haft's code or output.
// An oracle gives rows: [file] that it read, [from, to] for an edge, or [from, to, "unsure"] for one it cannot judge.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { cached } from "../support/fixtures.js";
import { conda, deb, zig } from "../support/projects.js";
import { includes } from "./c.js";
import { rustPaths } from "./rust.js";
import { sources } from "./sources.js";
import { typescriptImports } from "./typescript.js";

const script = (name) => fileURLToPath(new URL(name, import.meta.url));

/** An oracle in another language: it runs in the project, reads paths, and prints rows with tabs between fields. */
function program(pattern, command) {
  return ({ root, options }) => {
    const [[name, ...args], env] = command();
    const input = `${sources(root, pattern).join("\n")}\n`;
    const settings = { cwd: root, input, env: { ...process.env, ...env }, encoding: "utf8", maxBuffer: 2 ** 28 };
    const lines = execFileSync(name, [...args, ...options], settings).trim();
    return lines.split("\n").map((line) => line.split("\t"));
  };
}

const python = program(/\.py$/, () => [["python3", "-I", script("imports.py")]]);
const java = program(/\.java$/, () => [["java", script("Imports.java")]]);
const ruby = program(/\.rb$/, () => [[`${conda("ruby=4.0.6")}/bin/ruby`, script("imports.rb")]]);
const zigImports = program(/\.zig$/, () => [[`${zig()}/bin/zig`, "run", script("imports.zig")]]);

const go = program(/\.go$/, () => [
  [`${conda("go-nocgo=1.26.3")}/bin/go`, "run", script("imports.go")],
  { GO111MODULE: "off", CGO_ENABLED: "0", GOROOT: `${conda("go-nocgo=1.26.3")}/go` },
]);

const lua = program(/\.lua$/, () => {
  const bin = `${conda("lua=5.4.8")}/bin`;
  return [[`${bin}/lua`, script("imports.lua")], { LUAC: `${bin}/luac` }];
});

const php = program(/\.php$/, () => {
  const parser = cached("php-parser", deb("usr/share/php/PhpParser/*", "php-parser"));
  return [[`${conda("php=8.5.9")}/bin/php`, script("imports.php"), `${parser}/autoload.php`]];
});

const csharp = program(/\.cs$/, () => {
  const home = `${conda("dotnet-sdk=9.0.203")}/lib/dotnet`;
  const roslyn = `${home}/sdk/9.0.203/Roslyn/bincore`;
  const runtime = `${home}/shared/Microsoft.NETCore.App/9.0.4`;
  const env = { DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: "1" };
  // Built with the bare compiler, as `dotnet build` would want NuGet.
  const built = cached(`oracle-csharp-${fs.statSync(script("Imports.cs")).size}`, (folder) => {
    const own = sources(roslyn, /^Microsoft\.CodeAnalysis(\.CSharp)?\.dll$/).map((name) => join(roslyn, name));
    for (const library of own) fs.copyFileSync(library, join(folder, library.slice(roslyn.length)));
    const libraries = [...own, ...sources(runtime, /^System.*\.dll$/).map((name) => join(runtime, name))];
    const args = [`${roslyn}/csc.dll`, script("Imports.cs"), ...libraries.map((path) => `-r:${path}`)];
    execFileSync(`${home}/dotnet`, args, { cwd: folder, env, encoding: "utf8" });
    fs.copyFileSync(`${roslyn}/csc.runtimeconfig.json`, `${folder}/Imports.runtimeconfig.json`);
  });
  return [[`${home}/dotnet`, `${built}/Imports.exe`], env];
});

/**
 * `closed`: the oracle sees one build, so an edge to a file outside it cannot be judged.
 * `uses`: it also knows dependencies that no import states.
 */
export const ORACLES = {
  TypeScript: { by: "tsc", rows: typescriptImports, target: 99 },
  JavaScript: { by: "tsc", rows: typescriptImports, target: 99 },
  Python: { by: "importlib", rows: python, target: 99 },
  C: { by: "gcc", rows: includes, target: 99 },
  "C++": { by: "gcc", rows: includes, target: 99 },
  Rust: { by: "rustc", rows: rustPaths, target: 97, closed: true, uses: true },
  Go: { by: "go/types", rows: go, target: 97, closed: true, uses: true },
  Ruby: { by: "ruby", rows: ruby, target: 97 },
  Lua: { by: "luac", rows: lua, target: 97 },
  Zig: { by: "std.zig", rows: zigImports, target: 97 },
  PHP: { by: "PHP-Parser", rows: php, target: 97, uses: true },
  "C#": { by: "Roslyn", rows: csharp, target: 97, closed: true, uses: true },
  Java: { by: "javac", rows: java, target: 97, uses: true },
};
