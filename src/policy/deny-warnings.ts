import { isWithin } from "../base/paths.ts";
import { fixedPart } from "../text/glob.ts";
import { Guard, Rules } from "./guard.ts";

/** Deny patterns that most likely do not do what their writer meant. */
export function denyWarnings(
  { options, hosts }: Rules,
  patterns: readonly string[],
  roots: readonly string[],
): string[] {
  const { paths, home } = options;
  return patterns.flatMap((pattern) => {
    if (hosts.has(pattern.split(":/")[0] as string)) return [];
    const alone = new Guard(new Rules({ ...options, deny: [pattern] }), roots);
    const blocked = roots.find((root) => alone.refusalByName(root, "read") === "denied");
    if (blocked) return `the deny pattern ${pattern} covers all of the root ${blocked}`;
    if (paths.sep === "/" && /:|\\[\w*]/.test(pattern))
      return `the deny pattern ${pattern} has : or \\; separate patterns with commas and folders with /`;
    const fixed = paths.normalize(fixedPart(pattern) || ".");
    const reaches = [...roots, home].some((folder) => isWithin(fixed, folder, paths) || isWithin(folder, fixed, paths));
    return paths.isAbsolute(pattern) && !reaches && roots.length > 0 && hosts.size === 0
      ? `the deny pattern ${pattern} is an absolute path outside the roots; without the leading / it would match in them`
      : [];
  });
}
