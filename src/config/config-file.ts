import { readFileSync } from "node:fs";
import { messageOf, systemCode } from "../base/errors.ts";
import { SECRET_NAME } from "../policy/built-in-lists.ts";
import { decodeFile } from "../text/codec.ts";

/** A mistake in how Haft was started. Its message is one line that names the culprit. */
export class ConfigError extends Error {}

export type Environment = Record<string, string | undefined>;

/** The values of the secret variables that a config uses, by their names. */
export type Secrets = Map<string, string>;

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
  return value.replace(/\$(\$?)\{(\w+)\}/g, (written, escaped: string, name: string) => {
    if (escaped) return written.slice(1);
    const text = environment[name];
    if (text === undefined) throw new ConfigError(`${key} in ${file} uses \${${name}}, which is not set.`);
    if (SECRET_NAME.test(`${name} ${key}`) && text !== "") secrets.set(name, text);
    return text;
  });
}

/**
 * Go also reads `$NAME`, and an unset variable as empty. In an access rule that would widen `/home/$USER/**`, so there
 * it is left to be refused.
 */
export function withBracedVariables(value: unknown, environment: Environment): unknown {
  const braced = (part: unknown, isRule: boolean): unknown =>
    JSON.parse(JSON.stringify(part ?? null), (_, text: unknown) =>
      typeof text === "string"
        ? text.replace(/\$(?:\{(\w+)\}|([a-z_]\w*))/gi, (_whole, inBraces?: string, bare = "") =>
            isRule || environment[inBraces ?? bare] !== undefined ? `\${${inBraces ?? bare}}` : "",
          )
        : text,
    );
  return Object.fromEntries(Object.entries(value as object).map(([key, part]) => [key, braced(part, key === "rbac")]));
}

/** Reads YAML, or JSON, which is YAML too. */
export async function readConfigFile(path: string): Promise<Record<string, unknown>> {
  const { default: yaml } = await import("yaml");
  let parsed: unknown;
  try {
    parsed = yaml.parse(await decodeFile(readFileSync(path)), { logLevel: "error" }) ?? {};
  } catch (error) {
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
