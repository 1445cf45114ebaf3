/** How a setting's value is read, whether it comes from a flag, a variable or a file. */
import { homedir } from "node:os";
import paths from "node:path";
import { messageOf, ToolError } from "../base/errors.ts";
import { formatSize } from "../base/format.ts";
import { GIB, KIB, LIMITS, MIB } from "../base/limits.ts";
import { parsePath } from "../policy/path-syntax.ts";
import { expandBraces } from "../text/glob.ts";
import { nearestName } from "../text/nearest.ts";

export interface ValueType<Value> {
  /** For help texts. Absent for a switch. */
  placeholder?: string;
  /** Relative paths start at `base`. Throws what was expected instead. */
  parse(raw: unknown, base: string): Value;
  /** JSON Schema, for editors. It may be looser than `parse`. */
  schema?: object;
  /** What it is when nothing sets it. */
  unset?: Value;
  /** Splits a variable's text into a list. */
  split?(text: string): string[];
  /** The same, where a flag's text stays whole. */
  splitVariable?(text: string): string[];
  /** Whether every source adds to it, instead of the strongest replacing the others. */
  accumulates?: boolean;
}

export interface Setting<Value = unknown> {
  help: string;
  type: ValueType<Value>;
  /** As a user would write it. */
  fallback?: string;
  variable?: string;
  /** Set where a bad value in its variable gives the default and a warning, as in the server that named it. */
  isLenient?: boolean;
  /** Set where there is no flag named after the key. */
  noFlag?: boolean;
  secret?: boolean;
}

const STRING = { type: "string" };
/** Where a `${VARIABLE}` may stand for it. */
const orVariable = (schema: object): object => ({ anyOf: [schema, { type: "string", pattern: "\\$\\{" }] });

function expected(what: string): never {
  throw new Error(`expected ${what}`);
}

export const text: ValueType<string> = {
  placeholder: "TEXT",
  schema: STRING,
  parse: (raw) => (typeof raw === "string" && raw !== "" ? raw : expected("text")),
};

export const url: ValueType<string> = {
  placeholder: "URL",
  schema: STRING,
  parse: (raw) =>
    /^https?:$/.test(URL.parse(String(raw))?.protocol ?? "") ? String(raw) : expected("an http or https URL"),
};

export const boolean: ValueType<boolean> = {
  unset: false,
  schema: orVariable({ type: "boolean" }),
  parse: (raw) =>
    /^(true|1)$/i.test(String(raw)) ? true : /^(false|0)$/i.test(String(raw)) ? false : expected("true or false"),
};

export const path: ValueType<string> = {
  placeholder: "DIR",
  schema: STRING,
  parse: (raw, base) =>
    parsePath(typeof raw === "string" && raw !== "" ? raw : expected("a path"), { paths, home: homedir(), base }),
};

export const pattern: ValueType<string> = {
  placeholder: "GLOB",
  schema: STRING,
  parse(raw) {
    const glob = typeof raw === "string" && raw !== "" && raw.length <= LIMITS.globLength ? raw : expected("a glob");
    if (/^!|(^|\/)\.\.(\/|$)/.test(glob)) expected('a glob without ".." or a leading "!"');
    expandBraces(glob);
    return glob.replace(/^~(?=[\\/])/, () => homedir());
  },
};

export const regex: ValueType<string> = {
  placeholder: "REGEX",
  schema: STRING,
  parse(raw, base) {
    const source = text.parse(raw, base);
    return new RegExp(source) && source;
  },
};

export function choice<const Option extends string>(
  options: readonly Option[],
  aliases: Record<string, Option> = {},
): ValueType<Option> {
  return {
    placeholder: options.length > 3 ? "LEVEL" : options.join("|"),
    schema: orVariable({ enum: options }),
    parse: (raw) =>
      options.find((option) => option === raw || option === aliases[String(raw)]) ??
      expected(`one of ${options.join(", ")}`),
  };
}

export function integer(least: number, most: number): ValueType<number> {
  const parse = (raw: unknown): number =>
    /^\d+$/.test(String(raw)) && Number(raw) >= least && Number(raw) <= most
      ? Number(raw)
      : expected(`a whole number from ${least} to ${most}`);
  return { placeholder: "N", schema: orVariable({ type: "integer", minimum: least, maximum: most }), parse };
}

function measured(raw: unknown, units: Record<string, number>): number {
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?) ?([a-z]*)$/i.exec(String(raw)) ?? [];
  return Math.round(Number(amount) * (units[unit.toLowerCase()] ?? Number.NaN));
}

export function size(least: number, most: number): ValueType<number> {
  const units = { "": 1, b: 1, kb: KIB, kib: KIB, mb: MIB, mib: MIB, gb: GIB, gib: GIB };
  const parse = (raw: unknown): number => {
    const bytes = measured(raw, units);
    return bytes >= least && bytes <= most
      ? bytes
      : expected(`bytes or a size such as 10MB, from ${formatSize(least)} to ${formatSize(most)}`);
  };
  return { placeholder: "SIZE", schema: { type: ["string", "integer"] }, parse };
}

/** In milliseconds. */
export function duration(least: number, most: number): ValueType<number> {
  const units = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
  const parse = (raw: unknown): number => {
    const ms = measured(raw, units);
    const range = `at least ${least}ms${most < Infinity ? ` and at most ${most / 1000}s` : ""}`;
    return ms >= least && ms <= most ? ms : expected(`a time with its unit (ms, s, m, h or d), ${range}`);
  };
  return { placeholder: "TIME", schema: STRING, parse };
}

function entriesOf(raw: unknown): [string, unknown][] {
  return typeof raw === "object" && raw && !Array.isArray(raw) ? Object.entries(raw) : expected("keys and values");
}

/** Names the key in a failure. */
function under<Value>(key: string, parse: () => Value): [string, Value] {
  try {
    return [key, parse()];
  } catch (error) {
    throw new Error(`${key}: ${error instanceof ToolError ? error.problem.replace(/\.$/, "") : messageOf(error)}`);
  }
}

/** For an item of a list: a failure tells its `name`. */
export function named<Item>(item: ValueType<Item>): ValueType<Item> {
  return {
    schema: item.schema,
    parse: (raw, base) =>
      under(String((raw as { name?: string } | null)?.name ?? "one with no name"), () => item.parse(raw, base))[1],
  };
}

export function mapOf<Item>(item: ValueType<Item>): ValueType<Record<string, Item>> {
  return {
    schema: { type: "object", additionalProperties: { anyOf: [item.schema ?? {}, { type: "null" }] } },
    parse: (raw, base) =>
      Object.fromEntries(entriesOf(raw).map(([key, value]) => under(key, () => item.parse(value ?? {}, base)))),
  };
}

function simple(key: string): string {
  return key.replace(/[-_]/g, "").toLowerCase();
}

export function fields<Shape extends Record<string, ValueType<unknown>>>(
  shape: Shape,
  required: (keyof Shape & string)[] = [],
  others: "refuse" | "ignore" = "refuse",
): ValueType<{ [Key in keyof Shape]?: ReturnType<Shape[Key]["parse"]> }> {
  const properties = Object.fromEntries(Object.entries(shape).map(([key, { schema = {} }]) => [key, schema]));
  return {
    schema: { type: "object", properties, required, additionalProperties: others === "ignore" },
    parse(raw, base) {
      // Even where other keys are ignored, `readonly` must not pass in place of `readOnly`.
      const isKnown = (key: string): boolean => Object.keys(shape).some((each) => simple(each) === simple(key));
      const given = entriesOf(raw).filter(([key, value]) => value !== null && (others === "refuse" || isKnown(key)));
      const parsed = Object.fromEntries(
        given.map(([key, value]) => {
          if (Object.hasOwn(shape, key)) return under(key, () => shape[key]?.parse(value, base));
          const nearest = key === "host" && "address" in shape ? "address" : nearestName(key, Object.keys(shape), 3);
          throw new Error(
            `unknown key "${key}"; ${nearest ? `did you mean ${nearest}` : `there are ${Object.keys(shape).join(", ")}`}`,
          );
        }),
      );
      for (const key of required) if (parsed[key] === undefined) throw new Error(`${key} is missing`);
      return parsed as never;
    },
  };
}

/** A short form as text, or a long one with keys. */
export function either<Short, Long>(short: ValueType<Short>, long: ValueType<Long>): ValueType<Short | Long> {
  return {
    schema: { anyOf: [short.schema ?? STRING, long.schema] },
    parse: (raw, base) => (typeof raw === "string" ? short : long).parse(raw, base),
  };
}

/** A flag names one, and a variable or a file may name several. */
export const folders: ValueType<string[]> = {
  placeholder: path.placeholder,
  schema: { anyOf: [STRING, { type: "array", items: STRING }] },
  unset: [],
  splitVariable: (list) => listOf(path, "path").split?.(list) ?? [],
  parse: (raw, base) => [raw].flat().map((each) => path.parse(each, base)),
};

const SPLITTERS = {
  none: (list: string): string[] => [list],
  path: (list: string): string[] => list.split(paths.delimiter),
  // A comma inside braces belongs to its glob.
  comma: (list: string): string[] => list.match(/(?:\{[^}]*\}|[^,\n])+/g) ?? [],
};

export function listOf<Item>(
  item: ValueType<Item>,
  separator: keyof typeof SPLITTERS,
  { replaces = false } = {},
): ValueType<Item[]> {
  const split = (list: string): string[] =>
    SPLITTERS[separator](list)
      // A space at the end of a regex counts.
      .map((part) => (separator === "none" ? part : part.trim()))
      .filter(Boolean);
  return {
    placeholder: replaces ? "LIST" : item.placeholder,
    schema: { anyOf: [{ type: "array", items: item.schema }, replaces ? STRING : (item.schema ?? STRING)] },
    unset: [],
    split,
    accumulates: !replaces,
    parse: (raw, base) =>
      [raw]
        .flat()
        .flatMap((each) => (replaces && typeof each === "string" ? split(each) : each))
        .map((each) => item.parse(each, base)),
  };
}
