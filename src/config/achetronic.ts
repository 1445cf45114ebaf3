/** The config file of achetronic/filesystem-mcp, with the meaning that its documentation gives it. */
import type { AccessRule } from "../policy/access-rules.ts";
import { OPERATIONS } from "../policy/permit.ts";
import { RULE_KEYS, rulePath } from "./access.ts";
import type { Values } from "./settings.ts";
import { boolean, duration, fields, integer, listOf, named, text, url, type ValueType } from "./value-types.ts";

const SECTIONS = ["server", "middleware", "rbac", "oauth_authorization_server", "oauth_protected_resource"];
const ANY = "*";

export function isAchetronicFile(values: Record<string, unknown>): boolean {
  return SECTIONS.some((section) => Object.hasOwn(values, section));
}

/** Go writes `1h30m`, and a bare 0. */
const goDuration: ValueType<number> = {
  parse: (raw, base) =>
    (String(raw).match(/[\d.]+[a-z]+/g) ?? []).reduce((sum, part) => sum + duration(0, Infinity).parse(part, base), 0),
};

/** Its parser also takes the words of YAML 1.1. */
const goBoolean: ValueType<boolean> = {
  parse: (raw, base) =>
    /^(y|yes|on)$/i.test(String(raw)) || (!/^(n|no|off)$/i.test(String(raw)) && boolean.parse(raw, base)),
};

/** Empty values mean absent ones. */
function withoutEmpty(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutEmpty);
  if (!value || typeof value !== "object") return value;
  const entries = Object.entries(value).filter(([, item]) => item !== "" && item !== null);
  return Object.fromEntries(entries.map(([key, item]) => [key, withoutEmpty(item)]));
}

const section = <Shape extends Record<string, ValueType<unknown>>>(shape: Shape): ReturnType<typeof fields<Shape>> =>
  fields(shape, [], "ignore");
const texts = listOf(text, "none");
const SHAPE = section({
  server: section({ name: text, transport: section({ type: text, http: section({ host: text }) }) }),
  middleware: section({
    access_logs: section({ excluded_headers: texts, redacted_headers: texts }),
    jwt: section({
      enabled: goBoolean,
      jwks_uri: url,
      cache_interval: goDuration,
      allow_conditions: listOf(fields({ expression: text }, ["expression"], "ignore"), "none"),
    }),
  }),
  oauth_authorization_server: section({ enabled: goBoolean, url_suffix: text, issuer_uri: url }),
  oauth_protected_resource: section({ enabled: goBoolean, url_suffix: text, resource: url, auth_servers: texts }),
  rbac: section({ enabled: goBoolean, default_policy: text, rules: listOf(named(section(RULE_KEYS)), "none") }),
});
type File = ReturnType<typeof SHAPE.parse>;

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
  const paths = ["./**", "/**"].map((glob) => rulePath.parse(glob, cwd));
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
    port: integer(0, 65_535).parse(port, ""),
    httpHost: address || "0.0.0.0",
    ...(enabled && {
      jwksUri,
      jwksCacheTime: interval || undefined,
      jwtAllow: allow_conditions.map(({ expression }) => expression as string),
      // It leaves these to the conditions, and has no list of hosts.
      jwtIssuer: [ANY],
      jwtAudience: [ANY],
      allowUnrestrictedHosts: true,
    }),
  };
}

/** `expand` fills in variables. */
export function fromAchetronic(
  values: Record<string, unknown>,
  folder: string,
  expand: (value: unknown) => unknown,
): Partial<Values> {
  const known = SECTIONS.map((name) => [name, values[name]]);
  const filled = withoutEmpty(expand(Object.fromEntries(known))) as Record<string, Record<string, unknown>>;
  const file = SHAPE.parse(filled, folder);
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
