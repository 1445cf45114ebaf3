/** Checks JWTs against the issuer's published keys. */
import { setTimeout as delay } from "node:timers/promises";
import { createLocalJWKSet, createRemoteJWKSet, errors, type JWTPayload, type JWTVerifyGetKey, jwtVerify } from "jose";
import { messageOf } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import type { Log } from "../base/log.ts";
import { Refusal } from "./refusal.ts";

export interface TokenOptions {
  jwksUri: string;
  jwksCacheTime: number;
  jwtIssuer: readonly string[];
  jwtAudience: readonly string[];
  jwtAlgorithms: readonly string[];
  log: Log;
}

/** An unknown key id fetches the keys again, but no more often than this. */
const COOLDOWN_MS = 250;
const RETRY_SECONDS = 2;
const CLOCK_TOLERANCE_SECONDS = 5;
export const ANY = "*";

export class BadToken extends Error {}

function isAboutTheToken(error: unknown): boolean {
  const kinds = [errors.JWKSNoMatchingKey, errors.JWKSMultipleMatchingKeys, errors.JOSENotSupported];
  return kinds.some((kind) => error instanceof kind);
}

/** In Haft's own words, which can stand in a header. */
function faultOf(error: unknown): string {
  if (error instanceof errors.JWTExpired) return "has expired";
  if (error instanceof errors.JWTClaimValidationFailed) return `has a wrong or missing ${error.claim} claim`;
  if (error instanceof errors.JOSEAlgNotAllowed) return "is unsigned, or uses an algorithm that is not accepted";
  if (error instanceof errors.JWSSignatureVerificationFailed) return "is wrongly signed";
  return isAboutTheToken(error) ? "names no key of the issuer" : "is not a valid JWT";
}

export class Tokens {
  readonly #options: TokenOptions;
  readonly #remote: ReturnType<typeof createRemoteJWKSet>;
  #failedAt = -Infinity;
  #workedAt = -Infinity;

  constructor(options: TokenOptions) {
    this.#options = options;
    this.#remote = createRemoteJWKSet(new URL(options.jwksUri), {
      cacheMaxAge: options.jwksCacheTime,
      cooldownDuration: COOLDOWN_MS,
      timeoutDuration: LIMITS.issuerMs,
    });
  }

  async verify(token: string): Promise<JWTPayload> {
    const { jwtIssuer, jwtAudience, jwtAlgorithms } = this.#options;
    const unlessAny = (list: readonly string[]): string[] | undefined => (list.includes(ANY) ? undefined : [...list]);
    try {
      const { payload } = await jwtVerify(token, this.#keyFor, {
        algorithms: [...jwtAlgorithms],
        issuer: unlessAny(jwtIssuer),
        audience: unlessAny(jwtAudience),
        requiredClaims: ["exp"],
        clockTolerance: CLOCK_TOLERANCE_SECONDS,
      });
      // The tolerance is for an issuer whose clock is ahead, not for an end.
      if ((payload.exp as number) * 1000 <= Date.now()) throw new errors.JWTExpired("", payload);
      return payload;
    } catch (error) {
      throw error instanceof Refusal ? error : new BadToken(`The token ${faultOf(error)}.`);
    }
  }

  /** While the issuer is down, the keys that it last gave stay good for a time. */
  readonly #keyFor: JWTVerifyGetKey = async (...about) => {
    if (performance.now() - this.#failedAt > 1000 * RETRY_SECONDS) {
      try {
        const key = await this.#fetchedKey(...about);
        this.#workedAt = performance.now();
        return key;
      } catch (error) {
        if (isAboutTheToken(error)) throw error;
        this.#failedAt = performance.now();
        const cause = messageOf((error as Error).cause ?? error);
        this.#options.log("error", `the JWKS at ${new URL(this.#options.jwksUri).host} cannot be fetched: ${cause}`);
      }
    }
    const last = performance.now() - this.#workedAt < LIMITS.staleKeysMs ? this.#remote.jwks() : undefined;
    return createLocalJWKSet(last ?? { keys: [] })(...about).catch(() => {
      throw new Refusal(503, "The issuer's keys cannot be fetched, so the token cannot be checked.", {
        "retry-after": `${RETRY_SECONDS}`,
      });
    });
  };

  /** A key may be newer than the last fetch, however recent that was. */
  async #fetchedKey(...about: Parameters<JWTVerifyGetKey>): Promise<Awaited<ReturnType<JWTVerifyGetKey>>> {
    const couldRefetch = !this.#remote.coolingDown;
    return this.#remote(...about).catch(async (error: unknown) => {
      if (couldRefetch || !(error instanceof errors.JWKSNoMatchingKey)) throw error;
      await delay(COOLDOWN_MS);
      return this.#remote(...about);
    });
  }
}
