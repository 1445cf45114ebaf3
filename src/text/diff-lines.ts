/** What each line is, in a text that holds unified diffs. */

export type LineKind = "file" | "hunk" | "added" | "removed" | "plain";

const KINDS: Record<string, LineKind> = { "+": "added", "-": "removed", "@": "hunk" };

export function kindsOfLines(lines: readonly string[]): LineKind[] {
  // A removed `-- comment` starts as a header does. But no hunk or remark follows a changed line at once.
  const isHeader = (at: number): boolean =>
    /^--- .*\n\+\+\+ .*\n[@(]/.test(lines.slice(Math.max(at, 0), at + 3).join("\n"));
  return lines.map((line, at) => (isHeader(at) || isHeader(at - 1) ? "file" : (KINDS[line.charAt(0)] ?? "plain")));
}
