// Real projects, and the compilers that know the truth about them. Fetched once into the cache.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { cached } from "./fixtures.js";

/** The folder in which conda-forge's packages are installed. */
export function conda(...specs) {
  // Such a folder cannot be renamed, so it lies beside the one that marks it as complete.
  const name = `conda-${specs[0].replace("=", "-")}`;
  const done = cached(name, (folder, run) =>
    run("micromamba", "create", "-qy", "-p", join(folder, "..", `${name}.env`), "-c", "conda-forge", ...specs),
  );
  return `${done}.env`;
}

/** Options that give apt a list of source packages, and leave the system's own lists alone. */
function aptSources() {
  const options = (folder) =>
    [`Etc::SourceList=${folder}/sources.list`, "Etc::SourceParts=-", `State::Lists=${folder}`, `Cache=${folder}`].map(
      (option) => `-oDir::${option}`,
    );
  return options(
    cached("apt-sources", (folder, run) => {
      fs.writeFileSync(join(folder, "sources.list"), "deb-src http://deb.debian.org/debian bookworm main\n");
      // An update clears the folder of lists of anything else.
      run("apt-get", ...options(folder), "-oAPT::Get::List-Cleanup=0", "update");
    }),
  );
}

function unpack(folder, run, pattern) {
  const downloads = fs.readdirSync(folder);
  const archive = downloads.find((name) => pattern.test(name));
  const tops = new Set(
    String(execFileSync("tar", ["-tf", join(folder, archive)], { maxBuffer: Infinity })).match(/^[^/\n]+/gm),
  );
  run("tar", "-xf", archive, `--strip-components=${tops.size > 1 ? 0 : 1}`);
  run("rm", ...downloads);
}

/** The authors' own archive. Debian 12 fixes its version, but for the odd security update. */
const debian = (name) => (folder, run) => {
  run("apt-get", ...aptSources(), "source", "--download-only", "--only-source", name);
  unpack(folder, run, /\.orig\.tar\.\w+$/);
};

/** The folder `path` of Debian's binary packages. */
export const deb =
  (path, ...names) =>
  (_, run) => {
    run("apt-get", "download", ...names);
    run("sh", "-c", `for deb in *.deb; do dpkg-deb -x $deb .deb; done; rm *.deb; cp -r .deb/${path} .; rm -r .deb`);
  };

const npm = (spec) => (folder, run) => {
  run("npm", "pack", spec);
  unpack(folder, run, /\.tgz$/);
};

export const zig = () => conda("zig=0.13.0");

const zigLibrary = (_, run) => run("cp", "-rL", `${zig()}/lib/zig/std/.`, ".");

/** Debian's archive lacks the bundled libraries. Nothing is linked, so one header is enough. */
function libgit2Options() {
  const header = cached("http-parser", deb("usr/include/*", "libhttp-parser-dev"));
  const parser = ["USE_HTTP_PARSER=system", `HTTP_PARSER_INCLUDE_DIR=${header}`, "HTTP_PARSER_LIBRARY=c"];
  const rest = [
    "BUILD_TESTS=OFF",
    "REGEX_BACKEND=regcomp",
    "USE_NTLMCLIENT=OFF",
    "USE_HTTPS=OFF",
    "USE_SHA256=Builtin",
  ];
  return [...parser, ...rest].map((option) => `-D${option}`);
}

/** `drop` removes built copies and broken test samples. `options` tell the oracle how the project is built. */
const PROJECTS = [
  { name: "rxjs", language: "TypeScript", fetch: npm("rxjs@7.8.2"), drop: "dist" },
  { name: "tldraw", language: "TypeScript", fetch: npm("tldraw@3.15.1"), drop: "dist-cjs dist-esm" },
  { name: "lobe-chat", language: "TypeScript", fetch: npm("@lobehub/chat@1.34.6") },
  { name: "babel", language: "TypeScript", fetch: debian("node-babel7"), drop: "*/*/test" },
  { name: "webpack", language: "JavaScript", fetch: npm("webpack@5.99.9") },
  { name: "svelte", language: "JavaScript", fetch: npm("svelte@5.38.0"), drop: "compiler" },
  { name: "pip", language: "Python", fetch: debian("python-pip"), options: ["src"] },
  {
    name: "sphinx",
    language: "Python",
    fetch: deb("usr/lib/python3/dist-packages/sphinx", "python3-sphinx"),
    options: ["."],
  },
  { name: "libuv", language: "C", fetch: debian("libuv1") },
  { name: "libgit2", language: "C", fetch: debian("libgit2"), options: libgit2Options },
  {
    name: "leveldb",
    language: "C++",
    fetch: debian("leveldb"),
    options: ["-DLEVELDB_BUILD_TESTS=OFF", "-DLEVELDB_BUILD_BENCHMARKS=OFF"],
  },
  { name: "yaml-cpp", language: "C++", fetch: debian("yaml-cpp"), options: ["-DYAML_CPP_BUILD_TESTS=OFF"] },
  {
    name: "tokio",
    language: "Rust",
    fetch: deb("usr/share/cargo/registry/tokio-*/*", "librust-tokio-dev"),
    options: ["fs", "io-std", "io-util", "rt", "rt-multi-thread", "sync", "time"],
  },
  { name: "go-tools", language: "Go", fetch: debian("golang-golang-x-tools"), drop: "$(find . -name testdata)" },
  { name: "rubocop", language: "Ruby", fetch: debian("rubocop"), drop: "spec", options: ["lib"] },
  {
    name: "jekyll",
    language: "Ruby",
    fetch: deb("usr/share/rubygems-integration/all/gems/jekyll-*/*", "jekyll"),
    options: ["lib"],
  },
  { name: "luarocks", language: "Lua", fetch: debian("luarocks"), options: ["src", "."] },
  { name: "zig-std", language: "Zig", fetch: zigLibrary },
  { name: "composer", language: "PHP", fetch: debian("composer"), drop: "$(find tests -name Fixtures)" },
  { name: "keepass", language: "C#", fetch: debian("keepass2"), options: ["KeePass", "KeePassLib"] },
  { name: "jsoup", language: "Java", fetch: debian("jsoup") },
];

function materialUi(folder, run) {
  npm("@material-ui/core@4.12.4")(folder, run);
  run("sh", "-c", "mv es .src; rm -r *; mv .src src; find src -name '*.d.ts' -delete");
}

const FOR_RENAMES = [
  { name: "material-ui", language: "JavaScript", fetch: materialUi },
  { name: "jinja2", language: "Python", fetch: debian("jinja2"), drop: "examples" },
  { name: "goldmark", language: "Go", fetch: debian("golang-github-yuin-goldmark"), drop: "_benchmark _tools fuzz" },
];

/** The named projects (or all), narrowed by the variable ONLY. Each is fetched when its turn comes. */
export function* projects(names = PROJECTS.map(({ name }) => name)) {
  const only = process.env.ONLY?.split(",") ?? names;
  const all = [...PROJECTS, ...FOR_RENAMES];
  const unknown = only.find((name) => !all.some((project) => project.name === name));
  if (unknown) throw new Error(`There is no project ${unknown}. Projects: ${names.join(", ")}.`);
  for (const { name, language, fetch, drop = "", options = [] } of all) {
    if (!names.includes(name) || !only.includes(name)) continue;
    const root = cached(`project-${name}`, (folder, run) => {
      fetch(folder, run);
      run("sh", "-c", `rm -rf ${drop}`);
    });
    yield { name, language, root: fs.realpathSync(root), options: Array.isArray(options) ? options : options() };
  }
}

/** Two releases each of projects that indent with two spaces, four spaces and tabs. */
export function releasePairs() {
  const fromNpm = (folder, ...specs) => specs.map((spec) => join(cached(`release-${spec}`, npm(spec)), folder));
  return [
    fromNpm("src", "rxjs@7.0.0", "rxjs@7.8.2"),
    fromNpm("lib", "webpack@5.80.0", "webpack@5.99.9"),
    fromNpm("lib", "eslint@8.20.0", "eslint@8.57.0"),
    fromNpm("vendor", "tree-sitter@0.20.6", "tree-sitter@0.22.4"),
    ["3.11", "3.12"].map((version) => join(conda(`python=${version}`), `lib/python${version}`)),
    ["1.22", "1.24"].map((version) => join(conda(`go-nocgo=${version}`), "go/src/net")),
  ];
}
