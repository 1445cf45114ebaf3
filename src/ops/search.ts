/** Finds operations by plain words. */
import type { Operation } from "./operation.ts";

const FILLER = new Set(
  "a an the is are was my our of on in to for and or it that this why what which who how do does i me can with from at be not show check see get".split(
    " ",
  ),
);
const WEIGHTS = { name: 3, about: 2, keywords: 2 };
/** Of the best score. */
const MIN_SHARE = 0.5;
const MAX_FOUND = 6;

function stems(text = ""): Set<string> {
  const words = text.toLowerCase().match(/[a-z]+/g) ?? [];
  return new Set(
    words
      .filter((word) => !FILLER.has(word))
      .map((word) => word.replace(/(?<=...)(ing|ed|es|s|e)$/, "").replace(/(?<=ss)e$|(?<=..s)s$/, "")),
  );
}

/** The best first. A word counts for more the fewer operations it fits. */
export function findOperations(query: string, operations: readonly Operation[]): Operation[] {
  const exact = operations.filter(
    ({ name }) => query.split(/[\s,]+/).includes(name) && (name.includes("_") || name === query),
  );
  if (exact.length > 0) return exact;
  const described = operations.map((each) =>
    Object.entries(WEIGHTS).map(([field, weight]) => ({ words: stems(each[field as keyof typeof WEIGHTS]), weight })),
  );
  const scores = operations.map(() => 0);
  for (const word of stems(query)) {
    const fits = described.map((fields) => fields.find(({ words }) => words.has(word))?.weight ?? 0);
    const rarity = Math.log(1 + operations.length / (fits.filter(Boolean).length || 1));
    for (const [index, weight] of fits.entries()) scores[index] = (scores[index] as number) + weight * rarity;
  }
  const least = Math.max(...scores) * MIN_SHARE;
  return operations
    .map((each, index) => ({ each, score: scores[index] as number }))
    .filter(({ score }) => score > least)
    .sort((a, b) => b.score - a.score)
    .slice(0, MAX_FOUND)
    .map(({ each }) => each);
}
