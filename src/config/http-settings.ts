/** The settings of the HTTP transport. */
import * as z from "zod";
import { KIB, MIB } from "../base/limits.ts";
import { accessLog, oauth } from "./access.ts";
import { boolean, choice, duration, integer, listOf, path, type Setting, size, text, url, written } from "./schemas.ts";

const ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"] as const;
const textList = listOf(text, "comma", { replaces: true });

export const HTTP_SETTINGS = {
  port: {
    help: "Serve HTTP on this port, in place of stdio. 0 picks a free one.",
    type: integer(0, 65_535),
    variable: "FS_PORT",
  },
  httpHost: {
    help: "The address to listen on. Any but loopback needs an API key or a JWKS.",
    type: text,
    fallback: "127.0.0.1",
    variable: "FS_HTTP_HOST",
  },
  apiKey: {
    help: "The bearer key that HTTP clients must send; 16 characters or more.",
    type: text,
    variable: "FS_API_KEY",
    secret: true,
  },
  jwksUri: { help: "Accept JWTs that are signed by a key published here.", type: url },
  jwksCacheTime: { help: "How long fetched keys are trusted.", type: duration(0, 86_400_000), fallback: "10m" },
  jwtIssuer: { help: "The issuers that a JWT may name; * for any.", type: textList },
  jwtAudience: { help: "The audiences that a JWT may name; * for any. The public URL by default.", type: textList },
  jwtAlgorithms: {
    help: "The algorithms that a JWT may use. By default RS, PS and ES 256 to 512, and EdDSA.",
    type: listOf(choice(ALGORITHMS), "comma", { replaces: true }),
    unset: [...ALGORITHMS],
  },
  jwtAllow: { help: "A CEL condition on payload that every JWT must meet.", type: listOf(text) },
  oauth: { help: "What the OAuth metadata says, where the JWT settings do not tell.", type: oauth, noFlag: true },
  publicUrl: { help: "The URL at which clients reach /mcp.", type: url, variable: "FS_PUBLIC_URL", isLenient: true },
  allowedHosts: {
    help: "Further names that the Host header may have.",
    type: listOf(text, "comma"),
    variable: "FS_ALLOWED_HOSTS",
  },
  allowUnrestrictedHosts: {
    help: "Accept any Host header.",
    type: boolean,
    variable: "FS_ALLOW_UNRESTRICTED_HOSTS",
    isLenient: true,
  },
  allowedOrigins: {
    help: "The host names or origins whose pages may call. Loopback by default.",
    type: listOf(text, "comma"),
    variable: "FS_ALLOWED_ORIGINS",
  },
  trustProxy: {
    help: "Whose X-Forwarded headers count: a number of hops, or addresses and subnets.",
    type: written(z.coerce.string().min(1), { placeholder: "TEXT", json: { type: ["string", "integer"] } }),
    variable: "FS_TRUST_PROXY",
  },
  rateLimitRpm: {
    help: "Requests a minute for each caller at each address.",
    fallback: "6000",
    type: integer(1, 10_000_000),
    variable: "FS_RATE_LIMIT_RPM",
    isLenient: true,
  },
  maxBodySize: { help: "The largest HTTP request.", type: size(KIB, 128 * MIB), fallback: "4MB" },
  tlsCert: { help: "Serve HTTPS with this PEM certificate chain.", type: path, placeholder: "FILE" },
  tlsKey: { help: "Its PEM private key.", type: path, placeholder: "FILE" },
  stateless: { help: "Keep no sessions, so that any replica can take any call.", type: boolean },
  requestStateKey: {
    help: "Sign pending confirmations with this key of 32 bytes or more.",
    type: text,
    variable: "FS_REQUEST_STATE_KEY",
    secret: true,
  },
  accessLog: { help: "Headers that the access log leaves out or masks.", type: accessLog, noFlag: true },
} satisfies Record<string, Setting>;
