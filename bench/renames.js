// Renames symbols and moves files at random in real projects. The compiler must then find no new error, and going back
// must give the same bytes. ONLY picks projects, PROJECT=language:folder adds one, SHOW=1 prints what was not right.
import fs from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import { copied } from "./jobs/support.js";
import { COMPILERS, goTools } from "./oracles/compilers.js";
import { projects } from "./support/projects.js";
import { connect, scratchFolder } from "./support/servers.js";

const [RENAMES, MOVES] = [Number(process.env.RENAMES ?? 100), Number(process.env.MOVES ?? 20)];
/** Compiling takes long, so it judges several changes at once. Where it objects, each is then judged alone. */
const BATCH = 20;
const SOURCE = {
  JavaScript: /^src\/.*\.js$/,
  TypeScript: /^(packages\/[^/]+\/)?src\/.*(?<!\.d)\.tsx?$/,
  Python: /^src\/.*\.py$/,
  Go: /(?<!_test)\.go$/,
};
process.env.PATH = `${goTools()}:${process.env.PATH}`;

let seed = Number(process.env.SEED ?? 1);
function pick(items) {
  seed = (Math.imul(seed, 1103515245) + 12345) >>> 0;
  return items[Math.floor((seed / 2 ** 32) * items.length)];
}

const show = (...what) => process.env.SHOW && console.error(...what);
const filesIn = (root) =>
  fs
    .readdirSync(root, { recursive: true })
    .filter((path) => !/node_modules|^\.git\//.test(path) && fs.lstatSync(join(root, path)).isFile())
    .sort();
const contentsOf = (root) => new Map(filesIn(root).map((path) => [path, fs.readFileSync(join(root, path), "latin1")]));

/** A workspace's packages are linked as an install would link them, but to their sources, as nothing is built. */
function linkPackages(root) {
  for (const name of fs.existsSync(join(root, "packages")) ? fs.readdirSync(join(root, "packages")) : []) {
    const manifest = join(root, "packages", name, "package.json");
    if (!fs.existsSync(manifest)) continue;
    const { exports: _, ...data } = JSON.parse(fs.readFileSync(manifest, "utf8"));
    fs.writeFileSync(manifest, JSON.stringify({ ...data, types: "./src/index.ts" }, undefined, 2));
    fs.mkdirSync(dirname(join(root, "node_modules", data.name)), { recursive: true });
    fs.symlinkSync(dirname(manifest), join(root, "node_modules", data.name));
  }
}

async function renamesIn(server, sources) {
  const symbols = [];
  for (const path of sources) {
    const { symbols: own } = await server.data("outline", { path });
    for (const { name } of own ?? [])
      if (
        /(^|\.)[A-Za-z_]\w*$/.test(name) &&
        !/(^|\.)(constructor|default|init|_|__\w+__)$/.test(name) &&
        !/[^\w.]/.test(name) &&
        own.filter((each) => each.name === name).length === 1
      )
        symbols.push({ path, name });
  }
  return Array.from({ length: RENAMES }, (_, at) => {
    const { path, name } = pick(symbols);
    const old = name.replace(/.*\./, "");
    return {
      tool: "rename",
      there: { path, symbol: name, newName: `${old}Zq${at}` },
      back: { path, symbol: `${name}Zq${at}`, newName: old },
    };
  });
}

/** A Go file cannot leave its package, so there it gets another name, or its whole package moves. */
function movesIn(language, sources) {
  return Array.from({ length: MOVES }, (_, at) => {
    const file = pick(sources.filter((path) => !/__init__|__main__/.test(path)));
    const isFolder =
      at % 4 === 0 &&
      dirname(file).split("/").length > (language === "Go" ? 0 : file.split("/").indexOf("src") + 1) &&
      dirname(file) !== ".";
    const source = isFolder ? dirname(file) : file;
    const top = /^packages\/[^/]+\//.exec(file)?.[0] ?? "";
    const other = dirname(pick(sources.filter((path) => path.startsWith(top))));
    const folder = (language === "Go" && !isFolder) || `${other}/`.startsWith(`${source}/`) ? dirname(source) : other;
    const destination = join(folder, `moved${at}${basename(source).replace(/\W.*/, "")}${extname(source)}`);
    const move = (from, to) => ({ moves: [{ source: from, destination: to }], updateImports: true });
    return { tool: "move", there: move(source, destination), back: move(destination, source) };
  });
}

/** A change may move and reword old errors, so they are compared by their counts for each code. */
function newErrors(before, after) {
  const count = (all, code) => all.filter((each) => each.code === code).length;
  const old = new Set(before.map(({ row }) => row));
  return after.filter(({ code, row }) => count(after, code) > count(before, code) && !old.has(row));
}

async function judge({ name, language, root: original }) {
  const { root } = copied(original);
  linkPackages(root);
  const cache = scratchFolder();
  const compile = () => COMPILERS[language](root, cache);
  const server = await connect("haft", [root, "--structured", "--max-result-tokens", "1000000"]);
  const [errors, contents] = [compile(), contentsOf(root)];
  const sources = [...contents.keys()].filter(
    (path) => SOURCE[language].test(path) && !/__(fixtures|mocks)__|generated/.test(path),
  );
  const differing = () => {
    const now = contentsOf(root);
    return [...new Set([...now.keys(), ...contents.keys()])].filter((path) => now.get(path) !== contents.get(path));
  };
  const attempt = (tool, args) => server.call(tool, args).catch((error) => error);

  async function outcomeOf({ tool, there, back }) {
    const result = await attempt(tool, there);
    if (result instanceof Error) return show("refused", there, result.message) || "refused";
    const again = await attempt(tool, back);
    const changed = differing();
    if (changed.length === 0) return "right";
    show("not the same", there, changed, again.message ?? "");
    for (let count = again instanceof Error ? 1 : 2; count > 0; count--) await server.call("undo", {});
    return "inexact";
  }

  /** Those after which the compiler has new errors. */
  async function breaking(changes) {
    const made = [];
    for (const change of changes) {
      const result = await attempt(change.tool, change.there);
      if (!(result instanceof Error)) made.push({ change, result });
    }
    const fresh = newErrors(errors, compile());
    for (const _ of made) await server.call("undo", {});
    const rest = changes.filter((change) => !made.some((each) => each.change === change));
    const later = rest.length > 0 && made.length > 0 ? await breaking(rest) : [];
    if (fresh.length === 0) return later;
    if (made.length === 1) show("wrong", made[0].change.there, made[0].result, fresh.slice(0, 3));
    if (made.length === 1) return [made[0].change, ...later];
    const half = (odd) => made.filter((_, at) => at % 2 === odd).map(({ change }) => change);
    return [...(await breaking(half(0))), ...(await breaking(half(1))), ...later];
  }

  for (const [what, changes] of [
    ["renames", await renamesIn(server, sources)],
    ["moves", movesIn(language, sources)],
  ]) {
    const outcomes = new Map();
    for (const change of changes) outcomes.set(change, await outcomeOf(change));
    const accepted = changes.filter((change) => outcomes.get(change) !== "refused");
    for (let start = 0; start < accepted.length; start += BATCH)
      for (const change of await breaking(accepted.slice(start, start + BATCH))) outcomes.set(change, "wrong");
    const count = (wanted) => [...outcomes.values()].filter((each) => each === wanted).length;
    const met = count("wrong") + count("inexact") === 0 && count("refused") < 0.05 * changes.length;
    const figures = `${count("right")} right, ${count("refused")} refused, ${count("wrong")} wrong, ${count("inexact")} not back to the same bytes`;
    console.log(
      `| ${changes.length} ${what} in ${name} | ${figures} | | none wrong, under 5% refused: ${met ? "met" : "MISSED"} |`,
    );
  }
  await server.close();
}

const [language, folder] = process.env.PROJECT?.split(":") ?? [];
for (const project of folder
  ? [{ name: basename(folder), language, root: folder }]
  : projects(["rxjs", "babel", "material-ui", "jinja2", "goldmark"]))
  await judge(project);
