// Peers and sample data, fetched once into a cache outside the package.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

export const CACHE = process.env.HAFT_BENCH_CACHE ?? join(homedir(), ".cache", "haft-bench");
fs.mkdirSync(CACHE, { recursive: true });

const PEER_MANIFEST = {
  dependencies: { "@modelcontextprotocol/server-filesystem": "2026.8.31", "@j0hanz/filesystem-mcp": "2.5.0" },
  overrides: { "@adguard/re2-wasm": "1.2.0" },
};

/** A folder that `make` fills once. One that was cut off halfway is made again. */
export function cached(name, make) {
  const folder = join(CACHE, name);
  if (fs.existsSync(folder)) return folder;
  console.error(`preparing ${name}…`);
  const partial = `${folder}.partial`;
  fs.rmSync(partial, { recursive: true, force: true });
  fs.mkdirSync(partial);
  make(partial, (program, ...args) =>
    execFileSync(program, args, { cwd: partial, stdio: ["ignore", "ignore", "pipe"] }),
  );
  fs.renameSync(partial, folder);
  return folder;
}

/** The `node_modules` folder that has these packages. */
export function installed(name, specs) {
  const folder = cached(name, (_, run) => run("npm", "install", "--prefix=.", "--ignore-scripts", ...specs));
  return join(folder, "node_modules");
}

export function peerEntry(name) {
  const peers = cached("peers", (folder, run) => {
    fs.writeFileSync(join(folder, "package.json"), JSON.stringify(PEER_MANIFEST));
    run("npm", "install", "--ignore-scripts");
  });
  const folder = join(peers, "node_modules", name);
  return join(folder, Object.values(JSON.parse(fs.readFileSync(join(folder, "package.json"), "utf8")).bin)[0]);
}

export function linuxTree() {
  return cached("linux", (folder, run) => {
    run("apt-get", "download", "linux-source-6.1");
    const [archive] = fs.readdirSync(folder);
    run("dpkg-deb", "-x", archive, "deb");
    run("tar", "-xJf", "deb/usr/src/linux-source-6.1.tar.xz", "--strip-components=1");
    run("rm", "-r", archive, "deb");
    // Debian's copy ends by ignoring everything.
    const ignore = join(folder, ".gitignore");
    fs.writeFileSync(ignore, fs.readFileSync(ignore, "utf8").replace(/^\/\*\n!\/debian\/\n/m, ""));
  });
}

/** 100,000 unremarkable lines. */
export function logBlock() {
  const line = (n) => `2026-01-01T00:00:00Z INFO request ${n} served in ${n % 97} ms from the upstream pool\n`;
  return Array.from({ length: 100_000 }, (_, n) => line(n)).join("");
}

export function logFolder() {
  return cached("logs", (folder) => {
    const block = logBlock();
    for (let size = 0; size < 2 * 1024 ** 3; size += block.length) fs.appendFileSync(join(folder, "huge.log"), block);
    fs.appendFileSync(join(folder, "huge.log"), "the last line\n");
    fs.writeFileSync(join(folder, "million.log"), Array.from({ length: 1_000_000 }, (_, n) => `match ${n}\n`).join(""));
  });
}
