/** The numbers of list items and clauses, as a page shows them. */

const ROMAN: [number, string][] = [
  [1000, "M"],
  [900, "CM"],
  [500, "D"],
  [400, "CD"],
  [100, "C"],
  [90, "XC"],
  [50, "L"],
  [40, "XL"],
  [10, "X"],
  [9, "IX"],
  [5, "V"],
  [4, "IV"],
  [1, "I"],
];
const ORDINAL = { one: "st", two: "nd", few: "rd" } as Record<string, string>;

function roman(number: number): string {
  const [value, letters] = ROMAN.find(([each]) => each <= number) ?? [];
  return value ? letters + roman(number - value) : "";
}

const lettered = (number: number): string =>
  String.fromCharCode(65 + ((number + 25) % 26)).repeat(Math.ceil(number / 26));

/** By the names that Word, PowerPoint and OpenDocument give the formats. Any other is shown in digits. */
export function numberText(number: number, format = ""): string {
  if (/^(none)$/.test(format)) return "";
  if (/^(upperRoman|romanUc|I$)/.test(format)) return roman(number);
  if (/^(lowerRoman|romanLc|i$)/.test(format)) return roman(number).toLowerCase();
  if (/^(upperLetter|alphaUc|A$)/.test(format)) return lettered(number);
  if (/^(lowerLetter|alphaLc|a$)/.test(format)) return lettered(number).toLowerCase();
  if (format === "ordinal")
    return number + (ORDINAL[new Intl.PluralRules("en", { type: "ordinal" }).select(number)] ?? "th");
  return String(number).padStart(format === "decimalZero" ? 2 : 1, "0");
}

/** The counters of one list, by level. */
export class Counters {
  readonly values: (number | undefined)[] = [];

  /** A level that has been skipped counts as begun. `startOf` gives each level's first number. */
  next(level: number, startOf: (level: number) => number, restarts: (deeper: number) => boolean = () => true): void {
    const { values } = this;
    for (let above = 0; above < level; above++) values[above] ??= startOf(above);
    values[level] = (values[level] ?? startOf(level) - 1) + 1;
    for (let deeper = level + 1; deeper < values.length; deeper++) if (restarts(deeper)) values[deeper] = undefined;
  }
}
