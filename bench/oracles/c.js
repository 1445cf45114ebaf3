// Direct includes as gcc follows them, with the flags of the project's own CMake build.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { scratchFolder } from "../support/servers.js";
import { sources } from "./sources.js";

const INCLUDE = /^\s*#\s*include\s*([<"]([^>"]+)[>"])/;
const MARKER = /^# \d+ "(.*)"( 1)?/;

function preprocess(command, cwd, input) {
  return execFileSync("sh", ["-c", command], { cwd, input, encoding: "utf8", maxBuffer: 2 ** 28, stdio: "pipe" });
}

export function includes({ root, options }) {
  const build = scratchFolder();
  execFileSync("cmake", ["-S", root, "-B", build, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", ...options], { stdio: "pipe" });
  const reached = new Map();
  const targets = new Map();
  const rows = [];
  for (const { command, directory, file } of JSON.parse(fs.readFileSync(join(build, "compile_commands.json")))) {
    const compiler = command.replace(/ -o .*/, "");
    // gcc does not enter a guarded header twice, so each directive is put to it again on its own.
    const target = (from, written) => {
      const key = `${compiler.match(/ -(I|isystem ?)\S+/g)} ${dirname(from)} ${written}`;
      if (!targets.has(key)) {
        const probe = `${compiler} -x c -E -H -fmax-include-depth=2 -o /dev/null - 2>&1 || true`;
        const found = /^\. (.*)/m.exec(preprocess(probe, dirname(from), `#include ${written}\n`))?.[1];
        targets.set(key, found && relative(root, resolve(dirname(from), found)));
      }
      return targets.get(key);
    };
    let current;
    for (const line of preprocess(`${compiler} -E -dI ${file}`, directory).match(/^#.*/gm)) {
      const marker = MARKER.exec(line);
      if (marker) current = resolve(directory, marker[1]);
      if (!current.startsWith(`${root}/`)) continue;
      if (!reached.has(current)) reached.set(current, new Set());
      const written = INCLUDE.exec(line)?.[1];
      if (!written || reached.get(current).has(written)) continue;
      reached.get(current).add(written);
      const to = target(current, written);
      if (to) rows.push([relative(root, current), to]);
    }
  }
  const files = sources(root, /./);
  for (const [path, directives] of reached) {
    const from = relative(root, path);
    rows.push([from]);
    for (const line of fs.readFileSync(path, "utf8").split("\n")) {
      const [, written, name] = INCLUDE.exec(line) ?? [];
      if (!written || directives.has(written)) continue;
      for (const to of files) if (basename(to) === basename(name)) rows.push([from, to, "unsure"]);
    }
  }
  return rows;
}
