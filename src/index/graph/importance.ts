/** How much each file matters, from the graph. */
import type { IndexedFile } from "../build/catalog.ts";
import type { Direction, Graph, Node } from "./graph.ts";

export interface Importance {
  /** 0 to 10. */
  level: number;
  /** Orders the files of one level. */
  score: number;
}

const SIDE_FOLDER =
  /(^|\/)(_*(tests?|specs?|mocks?|fixtures)_*|testdata|e2e|bench(es|marks?)?|examples?|vendor|third[_-]?party|_*generated_*|[\w.]+\.(Unit)?Tests?)\//;
const SIDE_FILE =
  /(^|\/)(test_[^/]*|tests?|conftest)\.\w+$|([._-](tests?|spec|unittest|bench|stories|generated|gen|pb|g)|_pb2(_grpc)?|[a-z\d](Tests?|IT)|\.Designer)\.\w+$/;
/** What an import from a test or generated file counts for. */
const SIDE_VOTE = 0.1;
const DAMPING = 0.85;
const ROUNDS = 25;

/** Tests, examples, documents, and code that was generated or copied in. */
function isSide({ path, isGenerated, isParsed, language }: IndexedFile): boolean {
  return !isParsed || language.isProse || isGenerated === true || SIDE_FOLDER.test(path) || SIDE_FILE.test(path);
}

/** Not normalized: a file that nothing points to keeps about its own vote. */
function pageRank(nodes: readonly Node[], direction: Direction, votes: Float64Array): Float64Array {
  const targets = nodes.map((node) => Int32Array.from(node[direction], ({ number }) => number));
  let ranks = votes;
  for (let round = 0; round < ROUNDS; round++) {
    const next = votes.slice();
    targets.forEach((list, from) => {
      const share = (DAMPING * (ranks[from] as number)) / list.length;
      for (let at = 0; at < list.length; at++) (next[list[at] as number] as number) += share;
    });
    ranks = next;
  }
  return ranks;
}

/** By number. Levels follow a file's rank among its kind, so they are spread in any project: 2 to 10, or 0 and 1. */
export function importanceIn({ nodes }: Graph): Importance[] {
  const votes = Float64Array.from(nodes, ({ file }) => (isSide(file) ? SIDE_VOTE : 1));
  const relied = pageRank(nodes, "needs", votes);
  // An entry point has no importers, but much hangs from it.
  const leading = pageRank(nodes, "neededBy", votes);
  const result = nodes.map(({ number, neededBy, file }) => {
    const importers = neededBy.reduce((sum, other) => sum + (votes[other.number] as number), 0);
    const score =
      0.6 * Math.log(relied[number] as number) +
      0.5 * Math.log1p(importers) +
      0.3 * Math.log(leading[number] as number) +
      0.35 * Math.log(file.lines + 20);
    return { level: 0, score: Math.round(score * 1e6) / 1e6 };
  });
  for (const [vote, least, span] of [
    [1, 2, 8],
    [SIDE_VOTE, 0, 1],
  ] as const) {
    const sorted = result.filter((_, number) => votes[number] === vote).sort((a, b) => a.score - b.score);
    sorted.forEach((each, rank) => {
      const previous = sorted[rank - 1];
      const share = sorted.length === 1 ? 0.5 : rank / (sorted.length - 1);
      each.level = previous?.score === each.score ? previous.level : least + Math.round(span * share ** 2);
    });
  }
  return result;
}
