/** The text that every match of a regex must hold, in some case. In doubt, it asks for less. */

export type Required = string | { all: Required[] } | { any: Required[] };

const NOTHING: Required = { all: [] };
/** In ripgrep's syntax: an escape, a class, a group's opening, a run of quantifiers, or one character. */
const TOKEN =
  /\\(?:[xuUpP]\{[^}]*\}|x..|u.{4}|U.{8}|[pP].|b\{[a-z-]*\}|.)|\[\^?\]?(?:\\.|[^\]\\])*\]|\((?:\?(?:P?<[^>]*>|[a-zA-Z-]*:?))?|(?:[*+?]|\{[^}]*\})+|./gsu;
/** Classes can nest, and a flag can make spaces mean nothing. */
const TOO_SUBTLE = /\[[^\]]*\[|\[\^?\][^\]]*\[|\(\?[a-zA-Z-]*x/;
/** Printable ASCII, and letters that have no case. */
const PLAIN = /^[ -~\p{Lo}]$/u;

function literalOf(token: string): string | undefined {
  if (/^\\[^\w<>]$/.test(token)) return PLAIN.test(token.slice(1)) ? token.slice(1) : undefined;
  return PLAIN.test(token) && !".^$".includes(token) ? token : undefined;
}

/** Takes the tokens up to the `)` that ends this group. Undefined if they are not balanced. */
function groupOf(tokens: string[], depth: number): Required | undefined {
  const branches: Required[] = [];
  let [all, run]: [Required[], string] = [[], ""];
  const endRun = (): void => {
    if (run) all.push(run);
    run = "";
  };
  for (;;) {
    const token = tokens.pop();
    if (token === undefined || token === ")" || token === "|") {
      endRun();
      branches.push({ all });
      all = [];
      if (token === "|") continue;
      if ((token === ")") !== depth > 0) return undefined;
      return branches.length > 1 ? { any: branches } : branches[0];
    }
    const atom = token[0] === "(" ? groupOf(tokens, depth + 1) : (literalOf(token) ?? NOTHING);
    if (atom === undefined || token === "[") return undefined;
    const quantifiers = /^[*+?{]/.test(tokens.at(-1) ?? "") ? (tokens.pop() as string) : "";
    const isOptional = !/^(\+|\{[1-9][^}]*\})*$/.test(quantifiers);
    if (typeof atom === "string" && !isOptional) run += atom;
    if (typeof atom !== "string" || quantifiers) endRun();
    if (typeof atom !== "string" && !isOptional) all.push(atom);
  }
}

const MAX_GROUPS = 250;

export function requiredBy(regex: string): Required {
  const tokens = regex.match(TOKEN) ?? [];
  if (TOO_SUBTLE.test(regex.replace(/\\./gs, "")) || tokens.filter((token) => token[0] === "(").length > MAX_GROUPS)
    return NOTHING;
  return groupOf(tokens.reverse(), 0) ?? NOTHING;
}

/** The longest ASCII text that is required whichever branch matches. */
export function longestRequired(required: Required): string | undefined {
  const texts = (each: Required): string[] =>
    typeof each === "string" ? (each.match(/[ -~]+/g) ?? []) : "all" in each ? each.all.flatMap(texts) : [];
  return texts(required).sort((a, b) => b.length - a.length)[0];
}

/** Words, one of which is in every match. Of several such lists, the one whose shortest word is longest. */
export function requiredWords(required: Required): string[] | undefined {
  const shortest = (words: readonly string[]): number => Math.min(...words.map(({ length }) => length));
  const best = (lists: (string[] | undefined)[]): string[] | undefined =>
    lists.filter((words) => words !== undefined).sort((a, b) => shortest(b) - shortest(a))[0];
  if (typeof required === "string") return best(required.match(/\w{3,}/g)?.map((word) => [word]) ?? []);
  if ("all" in required) return best(required.all.map(requiredWords));
  const lists = required.any.map(requiredWords);
  return lists.includes(undefined) ? undefined : (lists.flat() as string[]);
}
