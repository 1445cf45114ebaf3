// Real changes as git prints them, damaged in the ways that models damage them. The benchmark uses this too.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";

const SOURCE = /\.(ts|js|py|go|c|h|cc|rs)$/;
const MAX_HUNK_LINES = 120;

/** A generator of numbers from 0 up to 1, and of whole numbers below a bound. */
export function seeded(seed) {
  let state = seed >>> 0;
  const random = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
  return Object.assign(random, { below: (bound) => Math.floor(random() * bound) });
}

/** For each source file that differs between two versions of a tree: its old lines, and git's hunks. */
export function realChanges(oldTree, newTree) {
  const options = { encoding: "utf8", maxBuffer: 2 ** 30, env: { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" } };
  const { stdout } = spawnSync(
    "git",
    ["diff", "--no-index", "--no-renames", "--diff-filter=M", oldTree, newTree],
    options,
  );
  return stdout.split(/^diff --git .*\n/m).flatMap((section) => {
    const path = /^--- a(.*?)\t?$/m.exec(section)?.[1];
    if (!path || !SOURCE.test(path) || /\r|^\\ No newline|\uFFFD/m.test(section)) return [];
    const hunks = section
      .split(/^(?=@@ -)/m)
      .slice(1)
      .map((text) => {
        const [header, ...lines] = text.slice(0, -1).split("\n");
        const [, start, heading] = /^@@ -(\d+).*? @@ ?(.*)/s.exec(header);
        return { start: Number(start), heading, lines };
      })
      .filter(({ lines, start }) => lines.length <= MAX_HUNK_LINES && start > 0);
    const before = fs.readFileSync(path, "utf8");
    return hunks.length > 0 && !before.includes("\r") ? { name: path.slice(oldTree.length), before, hunks } : [];
  });
}

export function patchText(hunks) {
  const count = (lines, other) => lines.filter((line) => line[0] !== other).length;
  const header = ({ start, lines, heading }) =>
    `@@ ${start ? `-${start},${count(lines, "+")} +${start},${count(lines, "-")}` : "..."} @@ ${heading}`.trimEnd();
  return `--- a/f\n+++ b/f\n${hunks.map((hunk) => `${header(hunk)}\n${hunk.lines.join("\n")}\n`).join("")}`;
}

/** By its line numbers alone. */
function applied(before, hunks) {
  const lines = before.split("\n");
  for (const hunk of hunks.toReversed()) {
    const side = (other) => hunk.lines.filter((line) => line[0] !== other).map((line) => line.slice(1));
    lines.splice(hunk.start - 1, side("+").length, ...side("-"));
  }
  return lines.join("\n");
}

const indentOf = (line) => /^[ \t]*/.exec(line)[0];

/** The step that most often follows a line which opens a block. */
function unitOf(text) {
  const counts = new Map();
  for (const [, , step] of text.matchAll(/^([ \t]*)\S.*[{:]\n(?=\1([ \t]+))/gm))
    counts.set(step, (counts.get(step) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1])[0]?.[0];
}

const eachLine = (hunks, change) =>
  hunks.map((hunk) => ({ ...hunk, lines: hunk.lines.map((line) => line[0] + change(line.slice(1), hunk)) }));

export const DAMAGES = {
  "wrong or no line numbers": (hunks, _, random) =>
    hunks.map((hunk) => ({ ...hunk, start: random() < 0.3 ? 0 : Math.max(hunk.start + random.below(61) - 30, 1) })),

  "another indentation width"(hunks, { before }, random) {
    const unit = unitOf(before);
    if (!unit) return hunks;
    const other = ["  ", "    ", "\t"].filter((each) => each !== unit)[random.below(2)];
    const levels = new RegExp(`^(${unit})+`);
    return eachLine(hunks, (line) => line.replace(levels, (indent) => other.repeat(indent.length / unit.length)));
  },

  "shared indentation left out": (hunks) =>
    eachLine(hunks, (line, { lines }) => {
      const indents = lines.filter((each) => each.slice(1).trim()).map((each) => indentOf(each.slice(1)));
      const [shortest = ""] = indents.sort((a, b) => a.length - b.length);
      return indents.every((indent) => indent.startsWith(shortest)) ? line.slice(shortest.length) : line;
    }),

  "blank and comment lines left out of the context"(hunks, { name }, random) {
    const isFiller = name.endsWith(".py") ? /^ \s*(#.*)?$/ : /^ \s*(\/\/.*)?$/;
    return hunks.map((hunk) => ({
      ...hunk,
      lines: hunk.lines.filter((line) => !isFiller.test(line) || random() < 0.5),
    }));
  },
};

/** Up to three neighbouring hunks of one change, with one kind of damage, or else two. */
export function damagedPatch(changes, random) {
  for (;;) {
    const change = changes[random.below(changes.length)];
    const first = random.below(change.hunks.length);
    const real = change.hunks.slice(first, first + 1 + random.below(3));
    const names = Object.keys(DAMAGES);
    const kinds = [...new Set(Array.from({ length: 1 + random.below(2) }, () => names[random.below(names.length)]))];
    const patch = patchText(kinds.reduce((hunks, kind) => DAMAGES[kind](hunks, change, random), real));
    if (patch !== patchText(real)) return { ...change, kinds, patch, after: applied(change.before, real) };
  }
}

/** Damage can make a sound patch for another change. What git makes of it, with no forgiveness, is then what was asked. */
export function gitApplies(folder, before, patch) {
  fs.writeFileSync(join(folder, "f"), before);
  const input = patch.replace(/^@@ \.\.\. @@/gm, "@@ -2,1 +2,1 @@");
  const { status } = spawnSync("git", ["apply", "--recount", "--unidiff-zero"], { cwd: folder, input });
  return status === 0 ? fs.readFileSync(join(folder, "f"), "utf8") : undefined;
}
