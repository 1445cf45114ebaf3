/** What passes between Haft and the process that reads one document or image. */

export type PageRanges = [first: number, last: number][];

export interface Request {
  /** As the file's name says. Its content decides how it is read. */
  kind: "document" | "image";
  pages?: PageRanges;
  sheet?: string;
  formulas?: boolean;
  asImage?: boolean;
  /** For a search: all sheets, and no pictures. */
  isWhole?: boolean;
  /** The most that all pictures together may take. */
  mediaBytes: number;
}

export interface Picture {
  mimeType: string;
  /** In base64. */
  data: string;
}

export interface Extracted {
  text: string;
  summary: string;
  /** A line that stands above every page of the text. */
  heading?: string;
  /** What is left out, and what marks mean. */
  notes?: string[];
  pictures?: Picture[];
}

export interface Refusal {
  /** To follow the file's name. */
  problem: string;
  next: string;
  isBadChoice?: boolean;
}

export class Unreadable extends Error {
  readonly refusal: Refusal;

  constructor(problem: string, next: string, isBadChoice?: boolean) {
    super(problem);
    this.refusal = { problem, next, isBadChoice };
  }
}

export const hasPassword = (): Unreadable =>
  new Unreadable("is locked by a password", "Ask the user for a copy without one.");
export const badChoice = (problem: string): Unreadable => new Unreadable(problem, "Choose one that it has.", true);

/** The numbers in these ranges, of `count` pages or slides. */
export function chosenPages(ranges: PageRanges | undefined, count: number, what: string): number[] {
  const beyond = ranges?.find(([first]) => first > count);
  if (beyond) throw badChoice(`has no ${what} ${beyond[0]}, only ${count} ${what}${count === 1 ? "" : "s"}`);
  return (ranges ?? [[1, count]]).flatMap(([first, last]) =>
    Array.from({ length: Math.min(last, count) - first + 1 }, (_, at) => first + at),
  );
}
