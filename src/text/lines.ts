export interface LineRange {
  startLine: number;
  endLine: number;
}

/** Lines without their endings. A final newline starts no further line. */
export function splitLines(text: string): string[] {
  const lines = text.split(/\r?\n/);
  if (lines.at(-1) === "") lines.pop();
  return lines;
}

export function toLf(text: string): string {
  return text.replaceAll("\r\n", "\n");
}

export function countNewlines(text: string, from = 0, to = text.length): number {
  const part = text.slice(from, to);
  let count = 0;
  for (let at = part.indexOf("\n"); at >= 0; at = part.indexOf("\n", at + 1)) count++;
  return count;
}

/** The offset at which each line starts, and one more after a final newline. */
export function lineStarts(text: string): number[] {
  const starts = [0];
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) starts.push(at + 1);
  return starts;
}

/** The 1-based line of each offset. The offsets must be in order. */
export function linesAt(text: string, offsets: readonly number[]): number[] {
  let line = 1;
  return offsets.map((offset, index) => {
    line += countNewlines(text, offsets[index - 1] ?? 0, offset);
    return line;
  });
}

const isSpace = (character: string | undefined): boolean => character === " " || character === "\t";

export function indentOf(line: string): string {
  let length = 0;
  while (isSpace(line[length])) length++;
  return line.slice(0, length);
}

/** Unlike `trimEnd`, this keeps a no-break space, which is content. */
export function trimmedEnd(line: string): string {
  let length = line.length;
  while (isSpace(line[length - 1])) length--;
  return line.slice(0, length);
}

export function trimmed(line: string): string {
  return trimmedEnd(line.slice(indentOf(line).length));
}

export function isBlank(line: string): boolean {
  return indentOf(line).length === line.length;
}

export function usesCrlf(text: string): boolean {
  return text.includes("\r\n") && !/(?<!\r)\n/.test(text);
}

export const LONE_CR = "A lone CR ends no line here, so lines that end in one count as one.";
