// `mod` items and the deepest module of each path, read from rustc's dump of the resolved syntax tree.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join, normalize } from "node:path";
import { createInterface } from "node:readline";
import { cached } from "../support/fixtures.js";
import { deb } from "../support/projects.js";

const CRATES = ["pin-project-lite", "bytes", "memchr", "libc", "num-cpus"];

/** Flags for what tokio needs. Built by hand, as cargo would want the dependencies of every platform too. */
function dependencies() {
  const name = (crate) => crate.replaceAll("-", "_");
  const folder = cached("rust-crates", (folder, run) => {
    deb("usr/share/cargo/registry/*", ...CRATES.map((crate) => `librust-${crate}-dev`))(folder, run);
    const libc = ["libc_priv_mod_use", "libc_union", "libc_const_size_of", "libc_align", "libc_core_cvoid"];
    const flags = ['feature="std"', ...libc].map((cfg) => `--cfg=${cfg}`);
    for (const crate of CRATES) {
      if (crate === "num-cpus") flags.push("--extern=libc=liblibc.rlib");
      const source = fs.readdirSync(folder).find((entry) => name(entry).startsWith(name(crate)));
      const edition = /^edition = "(\d+)"/m.exec(fs.readFileSync(join(folder, source, "Cargo.toml"), "utf8"));
      const args = ["--crate-type=lib", "--cap-lints=allow", "-L.", `--edition=${edition?.[1] ?? 2015}`, ...flags];
      run("rustc", ...args, `--crate-name=${name(crate)}`, `${source}/src/lib.rs`);
    }
  });
  return ["-L", folder, ...CRATES.map((crate) => `--extern=${name(crate)}=${folder}/lib${name(crate)}.rlib`)];
}

/** `DefId(0:4 ~ lib[c6f5]::a::b)` gives `lib::a::b`. */
const definition = (text) => /~ ([^)]+)/.exec(text)?.[1].replace(/\[\w+\]/, "");

export async function rustPaths({ root, options }) {
  const features = options.map((feature) => `--cfg=feature="${feature}"`);
  const args = ["--edition=2018", "--crate-type=lib", "--cap-lints=allow", "-Zunpretty=hir-tree", "src/lib.rs"];
  const settings = { cwd: root, env: { ...process.env, RUSTC_BOOTSTRAP: "1" }, stdio: ["ignore", "pipe", "inherit"] };
  const rustc = spawn("rustc", [...args, ...features, ...dependencies()], settings);
  const exit = once(rustc, "exit");
  const moduleFiles = new Map();
  // rustc records no meaning for `super`. Modules come before their contents in the dump.
  const ancestor = (item, steps) =>
    [...moduleFiles.keys()].filter((module) => `${item}::`.startsWith(`${module}::`)).at(-1 - steps);
  const uses = new Set();
  const reached = new Set();
  const open = [];
  let owner;
  let previous;
  let declared;
  for await (const line of createInterface({ input: rustc.stdout })) {
    const text = line.trimStart();
    const depth = line.length - text.length;
    const path = open.at(-1);
    const span = /^(inner_)?span: (src\/[^:]+):(\d+)/.exec(text);
    const file = span && normalize(span[2]);
    if (depth === 0) owner = definition(text);
    if (span?.[1] && !moduleFiles.has(owner)) {
      moduleFiles.set(owner, file);
      declared = owner === "lib" ? undefined : owner;
    } else if (span && declared) {
      uses.add(`${file} ${declared}`);
      declared = undefined;
    }
    if (span) reached.add(`${file}:${span[3]}`);
    if (/(^|\s)Path \{$/.test(text)) open.push({ depth, supers: 0 });
    else if (path?.depth === depth) {
      const module = path.whole ?? path.segment ?? (path.supers && ancestor(owner, path.supers));
      if (path.file && module) uses.add(`${path.file} ${module}`);
      open.pop();
    } else if (path && span && depth === path.depth + 4) path.file = file;
    else if (path && text === "segments: [") path.inSegments = true;
    else if (path && text.startsWith("ident: super#")) path.supers++;
    else if (path && previous === "Mod,") path[path.inSegments ? "segment" : "whole"] = definition(text);
    previous = text;
  }
  if ((await exit)[0] !== 0) throw new Error("rustc failed.");

  const files = [...new Set(moduleFiles.values())];
  const edges = [...uses].map((use) => use.split(" ")).map(([from, module]) => [from, moduleFiles.get(module)]);
  const rows = [...files.map((file) => [file]), ...edges.filter(([, to]) => to)];
  // A line that cfg turned off, or a macro that was never used, may name a module too.
  const names = files.map((file) => /(\w+)(?:\/mod)?\.rs$/.exec(file)[1].replace(/^lib$/, "crate"));
  for (const from of files) {
    for (const [index, line] of fs.readFileSync(join(root, from), "utf8").split("\n").entries()) {
      if (reached.has(`${from}:${index + 1}`) || /^\s*\/\//.test(line) || !/::|\bmod /.test(line)) continue;
      const words = line.match(/\w+/g) ?? [];
      const parent = words.includes("super") && from.split("/").at(from.endsWith("/mod.rs") ? -3 : -2);
      for (const [at, to] of files.entries()) {
        if (words.includes(names[at]) || names[at] === parent) rows.push([from, to, "unsure"]);
      }
    }
  }
  return rows;
}
