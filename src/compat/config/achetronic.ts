/** The config file of achetronic/filesystem-mcp, with the meaning that its documentation gives it. */

import * as z from "zod";
import { RULE_KEYS, rulePath } from "../../config/access.ts";
import type { Environment, Expand } from "../../config/config-file.ts";
import { boolean, duration, fields, integer, listOf, parseValue, text, url } from "../../config/schemas.ts";
import type { Values } from "../../config/settings.ts";
import type { AccessRule } from "../../policy/access-rules.ts";
import { OPERATIONS } from "../../policy/permit.ts";

const SECTIONS = ["server", "middleware", "rbac", "oauth_authorization_server", "oauth_protected_resource"];
const ANY = "*";

export function isAchetronicFile(values: Record<string, unknown>): boolean {
  return SECTIONS.some((section) => Object.hasOwn(values, section));
}

/** Go writes `1h30m`, and a bare 0. */
const goDuration = z
  .preprocess((raw) => String(raw).match(/[\d.]+[a-z]+/g) ?? [], z.array(duration(0, Infinity)))
  .transform((parts) => parts.reduce((sum, part) => sum + part, 0));

/** Its parser also takes the words of YAML 1.1. */
const goBoolean = z.preprocess(
  (raw) =>
    String(raw)
      .replace(/^(y|yes|on)$/i, "true")
      .replace(/^(n|no|off)$/i, "false"),
  boolean,
);

/**
 * Go also reads `$NAME`, and an unset variable as empty. In an access rule that would widen `/home/$USER/**`, so there
 * it is left to be refused.
 */
function withBracedVariables(value: unknown, environment: Environment): unknown {
  const braced = (part: unknown, isRule: boolean): unknown =>
    JSON.parse(JSON.stringify(part ?? null), (_, text: unknown) =>
      typeof text === "string"
        ? text.replace(/\$(?:\{(\w+)\}|([a-z_]\w*))/gi, (_whole, inBraces?: string, bare = "") =>
            isRule || environment[inBraces ?? bare] ? `\${${inBraces ?? bare}}` : "",
          )
        : text,
    );
  return Object.fromEntries(Object.entries(value as object).map(([key, part]) => [key, braced(part, key === "rbac")]));
}

/** Empty values mean absent ones. */
function withoutEmpty(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutEmpty);
  if (!value || typeof value !== "object") return value;
  const entries = Object.entries(value).filter(([, item]) => item !== "" && item !== null);
  return Object.fromEntries(entries.map(([key, item]) => [key, withoutEmpty(item)]));
}

const section = <Shape extends z.ZodRawShape>(shape: Shape): ReturnType<typeof fields<Shape>> =>
  fields(shape, [], "ignore");
const texts = listOf(text);
const SHAPE = z.lazy(() =>
  section({
    server: section({ name: text, transport: section({ type: text, http: section({ host: text }) }) }),
    middleware: section({
      access_logs: section({ excluded_headers: texts, redacted_headers: texts }),
      jwt: section({
        enabled: goBoolean,
        jwks_uri: url,
        cache_interval: goDuration,
        allow_conditions: listOf(fields({ expression: text }, ["expression"], "ignore")),
      }),
    }),
    oauth_authorization_server: section({ enabled: goBoolean, url_suffix: text, issuer_uri: url }),
    oauth_protected_resource: section({ enabled: goBoolean, url_suffix: text, resource: url, auth_servers: texts }),
    rbac: section({ enabled: goBoolean, default_policy: text, rules: listOf(section(RULE_KEYS)) }),
  }),
);
type File = z.output<typeof SHAPE>;

function accessOf(rbac: File["rbac"] = {}, cwd: string): Partial<Values> {
  const rules = (rbac.enabled ? (rbac.rules ?? []) : []).map(
    ({ name, when = [], paths = [], operations = [], effect }): AccessRule => ({
      name: name ?? paths.join(" "),
      allows: effect !== "deny",
      isFinal: effect !== "deny",
      when,
      anonymous: when.length === 0 && effect !== "deny",
      paths,
      operations,
    }),
  );
  if (rbac.enabled && rbac.default_policy !== "allow") return { accessRules: rules, accessDefault: "deny" };
  // Its reach is then the whole machine, and relative paths start at the working folder.
  const paths = ["./**", "/**"].map((glob) => parseValue(rulePath, glob, cwd));
  const rest = { name: "default_policy", allows: true, when: [], paths, operations: [...OPERATIONS] };
  return { accessRules: [...rules, rest], accessDefault: "allow" };
}

function listeningOf({ server, middleware }: File): Partial<Values> {
  if (server?.transport?.type !== "http") return {};
  const [, address, port] = /^\[?(.*?)\]?:(\d+)$/.exec(server.transport.http?.host ?? "") ?? [];
  if (port === undefined) throw new Error("server.transport.http.host: expected an address and port, such as :8080");
  const { enabled, jwks_uri: jwksUri, cache_interval: interval, allow_conditions = [] } = middleware?.jwt ?? {};
  if (enabled && !jwksUri) throw new Error("middleware.jwt: jwks_uri is missing");
  return {
    port: parseValue(integer(0, 65_535), port),
    httpHost: address || "0.0.0.0",
    ...(enabled && {
      jwksUri,
      jwksCacheTime: interval || undefined,
      jwtAllow: allow_conditions.map(({ expression }) => expression),
      // It leaves these to the conditions, and has no list of hosts.
      jwtIssuer: [ANY],
      jwtAudience: [ANY],
      allowUnrestrictedHosts: true,
    }),
  };
}

export function fromAchetronic(
  values: Record<string, unknown>,
  folder: string,
  expand: Expand,
  environment: Environment,
): Partial<Values> {
  const known = SECTIONS.map((name) => [name, values[name]]);
  const filled = withoutEmpty(expand(withBracedVariables(Object.fromEntries(known), environment), "a value")) as Record<
    string,
    Record<string, unknown>
  >;
  const file = parseValue(SHAPE, filled, folder);
  const { oauth_authorization_server: server, oauth_protected_resource: resource, middleware } = file;
  const { enabled: _, url_suffix: __, auth_servers, ...advertised } = filled.oauth_protected_resource ?? {};
  return {
    shell: true,
    toolPrefix: file.server?.name
      ?.toLowerCase()
      .replace(/[^a-z\d]+/g, "_")
      .replace(/^_|_$/g, "")
      .replace(/.$/, "$&_"),
    ...listeningOf(file),
    ...accessOf(file.rbac, process.cwd()),
    accessLog: {
      excludedHeaders: middleware?.access_logs?.excluded_headers,
      redactedHeaders: middleware?.access_logs?.redacted_headers,
    },
    publicUrl: resource?.enabled ? resource.resource : undefined,
    oauth: {
      ...(server?.enabled && { issuer: server.issuer_uri, issuerSuffix: server.url_suffix }),
      ...(resource?.enabled && {
        resourceSuffix: resource.url_suffix,
        resource: { ...advertised, authorization_servers: auth_servers },
      }),
    },
  };
}
