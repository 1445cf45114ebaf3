/** Refuses settings with which the port would be open to more than was meant. */
import { ToolError } from "../base/errors.ts";
import type { Log } from "../base/log.ts";
import type { Config } from "../config/config.ts";
import { isLoopback } from "./gate.ts";
import { ANY } from "./tokens.ts";

interface SafeSettings
  extends Partial<Pick<Config, "apiKey" | "jwksUri" | "tlsCert" | "tlsKey" | "publicUrl">>,
    Pick<Config, "httpHost" | "allowUnrestrictedHosts">,
    Record<"jwtIssuer" | "jwtAudience" | "jwtAllow" | "allowedHosts", readonly string[]> {
  log: Log;
}

const MIN_KEY_LENGTH = 16;

/** Returns them with the audience filled in. */
export function checkedSettings<Given extends SafeSettings>(given: Given): Given {
  const options =
    given.jwtAudience.length === 0 && given.publicUrl ? { ...given, jwtAudience: [given.publicUrl] } : given;
  const { httpHost, apiKey, jwksUri, jwtIssuer, jwtAudience, jwtAllow, tlsCert, tlsKey, log } = options;
  const refuse = (problem: string, next: string): never => {
    throw new ToolError("INVALID_INPUT", problem, next);
  };
  if (apiKey && apiKey.length < MIN_KEY_LENGTH)
    refuse(`The API key has under ${MIN_KEY_LENGTH} characters.`, "Make one with: openssl rand -hex 32");
  if (!isLoopback(httpHost) && !apiKey && !jwksUri)
    refuse(
      `Haft does not listen on ${httpHost} without authentication.`,
      "Set --api-key or --jwks-uri, or --http-host 127.0.0.1.",
    );
  const knowsItsName = options.allowedHosts.length > 0 || options.publicUrl || options.allowUnrestrictedHosts;
  if (/^(0\.0\.0\.0|::)$/.test(httpHost) && !knowsItsName)
    refuse(
      `On ${httpHost}, Haft must know the names that clients use.`,
      "Set --allowed-hosts or --public-url, or --allow-unrestricted-hosts.",
    );
  if (!tlsCert !== !tlsKey) refuse("TLS needs both --tls-cert and --tls-key.", "Give the other too.");
  if (!jwksUri && jwtIssuer.length + jwtAllow.length > 0)
    refuse("No JWT can be checked without --jwks-uri.", "Set it.");
  if (jwksUri && (jwtIssuer.length === 0 || jwtAudience.length === 0))
    refuse(
      "A token meant for another service would be accepted.",
      "Set --jwt-issuer, and --jwt-audience or --public-url.",
    );
  if (jwksUri && jwtAudience.includes(ANY) && !jwtAllow.some((condition) => /\baud\b/.test(condition)))
    log("warning", "tokens for any audience are accepted; --jwt-audience narrows that");
  return options;
}
