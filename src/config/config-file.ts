import { readFileSync } from "node:fs";
import { messageOf, systemCode } from "../base/errors.ts";
import { SECRET_NAME } from "../policy/built-in-lists.ts";
import { decodeFile } from "../text/encoding/codec.ts";

/** A mistake in how Haft was started. Its message is one line that names the culprit. */
export class ConfigError extends Error {}

class UnsetVariable extends ConfigError {}

export type Environment = Record<string, string | undefined>;

/** The values of the secret variables that a config uses, by their names. */
export type Secrets = Map<string, string>;

/** Fills in the variables of a value that stands under `key`. */
export type Expand = (value: unknown, key: string) => unknown;

/** Expands after parsing, so that a variable's value is only ever text. `$${` is a literal `${`. Secret-looking ones go into `secrets`. */
export function expanded(
  value: unknown,
  key: string,
  file: string,
  environment: Environment,
  secrets: Secrets,
): unknown {
  if (Array.isArray(value)) return value.map((item) => expanded(item, key, file, environment, secrets));
  if (value && typeof value === "object")
    return Object.fromEntries(
      Object.entries(value).map(([name, item]) => [name, expanded(item, name, file, environment, secrets)]),
    );
  if (typeof value !== "string") return value;
  return value.replace(/\$(\$?)\{(\w+)\}/g, (written, escaped: string, name: string, at: number) => {
    if (escaped) return written.slice(1);
    const text = environment[name];
    if (text === undefined) throw new UnsetVariable(`${key} in ${file} uses \${${name}}, which is not set.`);
    // `${HOME}/**` must not become the whole disk.
    if (text === "" && (value[at - 1] === "/" || value[at + written.length] === "/"))
      throw new UnsetVariable(`${key} in ${file} uses \${${name}} in a path, but it is empty.`);
    if (SECRET_NAME.test(`${name} ${key}`) && text !== "") secrets.set(name, text);
    return text;
  });
}

/** What `expand` would refuse in a value for want of a variable. */
export function unsetIn(value: unknown, key: string, expand: Expand): string | undefined {
  try {
    expand(value, key);
    return undefined;
  } catch (error) {
    if (error instanceof UnsetVariable) return error.message;
    throw error;
  }
}

const ODD_SPACE = "[\\u00a0\\u2000-\\u200b\\u202f\\u3000\\ufeff]";
/** What pasting from a page or a word processor leaves. YAML would take most of it for part of a name. */
const SLIPS: [sign: RegExp, name: string][] = [
  [/^```/, "a Markdown fence"],
  [/^\s*\/[/*]\s/, "a comment that neither JSON nor YAML allows"],
  [
    new RegExp(
      `^[ \\t-]*${ODD_SPACE}|^[^:]*(${ODD_SPACE}:|: *${ODD_SPACE})|[[{,] *${ODD_SPACE}|${ODD_SPACE} *([\\]},]|$)`,
    ),
    "a no-break or invisible space",
  ],
  [/(^|[-:[{,])\s*[“”„‘’][^“”‘’]*[“”‘’]\s*([\]},:]|$)/, "curly quotes"],
];

function refuseSlips(text: string, path: string): void {
  if (/^[\s\0]*$/.test(text))
    throw new ConfigError(`${path} is empty, so any rules in it are gone. Restore it, or write {} for no settings.`);
  for (const [at, line] of text.split("\n").entries()) {
    const code = line.replace(/"(?:[^"\\]|\\.)*"|'[^']*'/g, '""').replace(/(^|\s)#.*/, "");
    const [, name] = SLIPS.find(([sign]) => sign.test(code)) ?? [];
    if (name) throw new ConfigError(`${path} has ${name} in line ${at + 1}. Remove or retype that.`);
  }
}

/** Reads YAML, or JSON, which is YAML too. */
export async function readConfigFile(path: string): Promise<Record<string, unknown>> {
  const { default: yaml } = await import("yaml");
  let parsed: unknown;
  try {
    const text = (await decodeFile(readFileSync(path))).replace(/\r\n?/g, "\n");
    refuseSlips(text, path);
    parsed = yaml.parse(text, { logLevel: "error" }) ?? {};
  } catch (error) {
    if (error instanceof ConfigError) throw error;
    // The parser's own words may quote the line, and with it a secret.
    const [place] = (error as { linePos?: { line: number; col: number }[] }).linePos ?? [];
    const kind = systemCode(error)?.toLowerCase().replaceAll("_", " ");
    if (error instanceof ReferenceError)
      throw new ConfigError(`${path} has a value that starts with *. Put globs in quotes.`);
    if (place)
      throw new ConfigError(`${path} is not valid YAML or JSON at line ${place.line}, column ${place.col} (${kind}).`);
    throw new ConfigError(
      `${path} cannot be read: ${systemCode(error) === "ENOENT" ? "no such file" : messageOf(error).split(/[,\n]|: (?=\S+$)/)[0]}.`,
    );
  }
  if (typeof parsed !== "object" || Array.isArray(parsed))
    throw new ConfigError(`${path} must hold keys and values, such as "roots: [.]".`);
  return parsed as Record<string, unknown>;
}
