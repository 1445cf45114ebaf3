import { LIMITS } from "../base/limits.ts";
import { composed } from "../base/paths.ts";
import { compileGlob, type Glob, GlobSet, isAnchored } from "./glob.ts";

export interface IgnoreRule extends Glob {
  negated: boolean;
  /** The line as written, and its file, to explain why something was skipped. */
  line: string;
  file: string;
}

export function parseGitignore(text: string, file: string): GlobSet<IgnoreRule> {
  const rules: IgnoreRule[] = [];
  for (const written of text.split(/\r?\n/)) {
    if (written.startsWith("#") || written.length > LIMITS.globLength) continue;
    const line = written.replace(/(?<!\\) +$/, "");
    const negated = line.startsWith("!");
    const pattern = composed(negated ? line.slice(1) : line);
    // Git gives `.` no meaning as a folder name, so a rule such as `./build` matches nothing.
    if (/^\/*$|(^|\/)\.(\/|$)/.test(pattern)) continue;
    rules.push({ ...compileGlob(pattern, isAnchored(pattern)), negated, line, file });
  }
  return new GlobSet(rules);
}
