/** From an Authorization header to who is calling. */

import { BoundedCache } from "../base/bounded-cache.ts";
import { hashOf, isSameSecret } from "../base/hash.ts";
import { type AccessRules, compileConditions } from "../policy/access-rules.ts";
import type { Claims, Condition } from "../policy/conditions.ts";
import type { Permit } from "../policy/permit.ts";
import { BadToken, type TokenOptions, Tokens } from "./tokens.ts";

export interface AuthenticatorOptions extends Omit<TokenOptions, "jwksUri"> {
  apiKey?: string;
  jwksUri?: string;
  jwtAllow: readonly string[];
  access?: AccessRules;
  /** The principal where nobody needs to prove anything. */
  localUser: string;
}

export interface Identity {
  principal: string;
  permit?: Permit;
  /** In milliseconds since 1970. */
  expiresAt?: number;
}

/** What a bearer challenge (RFC 6750) is made from. */
export class AuthFailure extends Error {
  readonly error?: "invalid_token" | "insufficient_scope";
  readonly principal?: string;

  constructor(message: string, error?: AuthFailure["error"], principal?: string) {
    super(message);
    this.error = error;
    this.principal = principal;
  }
}

const REMEMBERED_TOKENS = 10_000;
const LONGEST_REMEMBERED_MS = 60_000;

/** A URL has no space, so no subject can pass for another issuer's, for the key, or for an account. */
function principalOf({ iss = "", sub, client_id, azp }: Claims, digest: string): string {
  const client = client_id ?? azp;
  const subject = sub ? `sub:${sub}` : client ? `client:${client}` : `token:${digest.slice(0, 16)}`;
  return `${subject} ${String(iss).replace(/[ %]/g, encodeURIComponent)}`;
}

export class Authenticator {
  readonly #options: AuthenticatorOptions;
  readonly #tokens?: Tokens;
  readonly #apiKey?: string;
  readonly #conditions: Condition[];
  readonly #withoutToken: Identity;
  /** By a token's digest: checking a signature costs more than a small read. */
  readonly #checked = new BoundedCache<{ identity: Identity; until: number }>(REMEMBERED_TOKENS);

  constructor(options: AuthenticatorOptions) {
    const { apiKey, jwksUri, jwtAllow, access, localUser } = options;
    this.#options = options;
    if (jwksUri) this.#tokens = new Tokens({ ...options, jwksUri });
    this.#apiKey = apiKey;
    this.#conditions = compileConditions(jwtAllow, "The JWT allow-condition");
    this.#withoutToken = { principal: apiKey ? "API key" : localUser, permit: access?.permitFor() };
  }

  async identify(header = ""): Promise<Identity> {
    if (!this.#tokens && !this.#apiKey) return this.#withoutToken;
    const token = /^Bearer +(\S.*)$/i.exec(header)?.[1];
    if (!token) throw new AuthFailure("Send the header Authorization: Bearer, with a token or key.");
    const digest = hashOf(token);
    if (this.#apiKey && isSameSecret(token, this.#apiKey)) return this.#withoutToken;
    if (!this.#tokens) throw new AuthFailure("The API key is wrong.", "invalid_token");
    const known = this.#checked.get(digest);
    if (known && Date.now() < known.until) return known.identity;

    const claims = await this.#tokens.verify(token).catch((error: unknown) => {
      throw error instanceof BadToken ? new AuthFailure(error.message, "invalid_token") : error;
    });
    const principal = principalOf(claims, digest);
    const { access, jwksCacheTime, jwtAllow, log } = this.#options;
    const unmet = this.#conditions.findIndex((holds) => !holds(claims));
    if (unmet >= 0) {
      const how =
        this.#conditions[unmet]?.(claims) === false ? "is false" : "cannot be evaluated, as for a missing claim";
      log("info", `a token is refused: \`${jwtAllow[unmet]}\` ${how}`);
      throw new AuthFailure("The token does not meet this server's conditions.", "insufficient_scope", principal);
    }
    const identity = { principal, permit: access?.permitFor(claims), expiresAt: 1000 * (claims.exp as number) };
    const until = Math.min(identity.expiresAt, Date.now() + Math.min(jwksCacheTime, LONGEST_REMEMBERED_MS));
    this.#checked.set(digest, { identity, until });
    return identity;
  }
}
