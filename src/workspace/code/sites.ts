/** Places in files, as a note lists them. */
import { abridged } from "../../base/format.ts";
import { groupBy } from "../../base/group-by.ts";

export interface Site {
  path: string;
  line: number;
  isGuess?: boolean;
}

const SHOWN_FILES = 10;
const SHOWN_LINES = 5;

export function sitesText(sites: readonly Site[], { maxFiles = SHOWN_FILES, maxLines = SHOWN_LINES } = {}): string {
  const places = [...groupBy(sites, ({ path }) => path)].map(([path, inFile]) => {
    const lines = [...new Set(inFile.map(({ line }) => line))].sort((a, b) => a - b);
    return `${path}:${maxLines === 1 ? lines[0] : abridged(lines, maxLines, ",")}${inFile.every(({ isGuess }) => isGuess) ? " (guess)" : ""}`;
  });
  return abridged(places, maxFiles, " ");
}

/** An error or a warning from a language server. */
export interface Problem extends Site {
  endLine: number;
  message: string;
  isWarning?: boolean;
}

export function problemText({ path, line, message, isWarning }: Omit<Problem, "endLine">): string {
  return `${path}:${line} ${isWarning ? "warning: " : ""}${message}`;
}
