const SHORT_NEEDLE = 200;

/** Every start of `needle` in `haystack`, overlapping ones too, in linear time (Knuth-Morris-Pratt). */
export function occurrences(haystack: string | readonly string[], needle: string | readonly string[]): number[] {
  const found: number[] = [];
  if (needle.length === 0) return found;
  // The native search is far quicker, but quadratic at worst, so it only gets short needles.
  if (typeof haystack === "string" && typeof needle === "string" && needle.length <= SHORT_NEEDLE) {
    for (let at = haystack.indexOf(needle); at >= 0; at = haystack.indexOf(needle, at + 1)) found.push(at);
    return found;
  }
  const fallback = new Int32Array(needle.length);
  const advance = (from: number, item: string | undefined): number => {
    let matched = from;
    while (matched > 0 && needle[matched] !== item) matched = fallback[matched - 1] as number;
    return needle[matched] === item ? matched + 1 : 0;
  };
  for (let at = 1; at < needle.length; at++) fallback[at] = advance(fallback[at - 1] as number, needle[at]);
  for (let at = 0, matched = 0; at < haystack.length; at++) {
    matched = advance(matched, haystack[at]);
    if (matched === needle.length) found.push(at + 1 - matched);
  }
  return found;
}
