/** Suggestions for error messages. Nothing is ever changed on the strength of these. */
import { distance } from "fastest-levenshtein";
import { clipped } from "../base/format.ts";

const COMPARED_LENGTH = 200;
const COMMON_LINE = 20;

export function nearestName(wanted: string, names: Iterable<string>, tolerance = Infinity): string | undefined {
  const simple = (name: string): string => name.slice(0, COMPARED_LENGTH).toLowerCase();
  let best: string | undefined;
  let bestDistance = tolerance + 1;
  for (const name of names) {
    const [a, b] = [simple(wanted), simple(name)];
    const apart = Math.min(distance(a, b), a.length > 2 && b.startsWith(a) ? 2 : Infinity);
    if (apart < bestDistance) [best, bestDistance] = [name, apart];
  }
  return best;
}

/** Where `wanted` would start if the most of its lines were right. */
function bestAlignment(lines: readonly string[], wanted: readonly string[]): number | undefined {
  const places = new Map<string, number[]>();
  wanted.forEach((line, index) => {
    const known = places.get(line) ?? [];
    if (line.length > 2 && known.length < COMMON_LINE) places.set(line, [...known, index]);
  });
  const votes = new Map<number, number>();
  let best: number | undefined;
  lines.forEach((line, at) => {
    for (const index of places.get(line) ?? []) {
      const count = (votes.get(at - index) ?? 0) + line.length;
      votes.set(at - index, count);
      if (best === undefined || count > (votes.get(best) as number)) best = at - index;
    }
  });
  return best;
}

/** The line that shares the most three-letter runs with `wanted`. */
function mostSimilarLine(lines: readonly string[], wanted: string): number | undefined {
  const runs = new Set(Array.from(wanted.slice(0, COMPARED_LENGTH), (_, at) => wanted.slice(at, at + 3)));
  let best: number | undefined;
  let bestScore = 0.15;
  lines.forEach((line, index) => {
    const length = Math.min(line.length, COMPARED_LENGTH);
    let shared = 0;
    for (let at = 0; at < length; at++) if (runs.has(line.slice(at, at + 3))) shared++;
    const score = Math.min(shared, runs.size) / (runs.size + length / 4);
    if (score > bestScore) [best, bestScore] = [index, score];
  });
  return best;
}

/** The numbered lines around the first place where the closest passage differs from `wanted`. */
export function nearestLines(lines: readonly string[], wanted: readonly string[]): string | undefined {
  const [have, want] = [lines.map((line) => line.trim()), wanted.map((line) => line.trim())];
  const start = bestAlignment(have, want);
  const differing = want.findIndex((line, index) => have[(start ?? 0) + index] !== line);
  const centre = start === undefined ? mostSimilarLine(have, want.find(Boolean) ?? "") : start + Math.max(differing, 0);
  if (centre === undefined) return undefined;
  const first = Math.max(0, Math.min(centre, lines.length - 1) - 2);
  return lines
    .slice(first, first + 5)
    .map((line, index) => `${first + index + 1}\t${clipped(line, COMPARED_LENGTH)}`)
    .join("\n");
}
