/** Tells clients how to get a token: the metadata of RFC 9728 and RFC 8414, and the challenge that points to it. */
import { messageOf } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import type { Log } from "../base/log.ts";
import type { AuthFailure } from "./authenticator.ts";
import { Refusal } from "./refusal.ts";
import { ANY } from "./tokens.ts";

export interface OAuthOptions {
  apiKey?: string;
  jwksUri?: string;
  jwtIssuer: readonly string[];
  publicUrl?: string;
  oauth?: { issuer?: string; issuerSuffix?: string; resourceSuffix?: string; resource?: Record<string, unknown> };
  log: Log;
}

const RESOURCE = "/.well-known/oauth-protected-resource";
const SERVER = "/.well-known/oauth-authorization-server";
const RELAYED_FOR_MS = 5 * 60_000;

export class OAuth {
  readonly #options: OAuthOptions;
  readonly #issuers: string[];
  #relayed?: { document: Promise<unknown>; until: number };

  constructor(options: OAuthOptions) {
    const { oauth, jwtIssuer } = options;
    this.#options = options;
    this.#issuers = [...new Set([oauth?.issuer ?? [], jwtIssuer].flat())].filter(
      (each) => each !== ANY && URL.canParse(each),
    );
  }

  /** Undefined if the path is none of the well-known ones, or there is nothing to say. */
  documentAt(path: string, origin: string): Promise<unknown> | object | undefined {
    const { apiKey, jwksUri, oauth = {} } = this.#options;
    const isAt = (start: string, suffix?: string): boolean =>
      ["", "/mcp", this.#resourcePath(origin), suffix].some((end) => end !== undefined && path === start + end);
    if ((apiKey || jwksUri || oauth.resource) && isAt(RESOURCE, oauth.resourceSuffix)) return this.#resource(origin);
    return this.#issuers.length > 0 && isAt(SERVER, oauth.issuerSuffix) ? this.#relay() : undefined;
  }

  challenge({ error, message }: AuthFailure, origin: string): Refusal {
    const { oauth, publicUrl } = this.#options;
    const parts = {
      error,
      error_description: error && message,
      resource_metadata: new URL(RESOURCE + (oauth?.resourceSuffix ?? this.#resourcePath(origin)), publicUrl ?? origin)
        .href,
      scope: [oauth?.resource?.scopes_supported ?? []].flat().join(" "),
    };
    const text = Object.entries(parts).flatMap(([name, value]) => (value ? `${name}=${JSON.stringify(value)}` : []));
    return new Refusal(error === "insufficient_scope" ? 403 : 401, message, {
      "www-authenticate": `Bearer ${text.join(", ")}`,
    });
  }

  #resourcePath(origin: string): string {
    return new URL(this.#options.publicUrl ?? `${origin}/mcp`).pathname.replace(/\/$/, "");
  }

  #resource(origin: string): object {
    const { publicUrl, oauth } = this.#options;
    const said = (document: object): [string, unknown][] =>
      Object.entries(document).filter(([, value]) => value !== undefined && String(value) !== "");
    const own = {
      resource: publicUrl ?? `${origin}/mcp`,
      authorization_servers: this.#issuers,
      bearer_methods_supported: ["header"],
    };
    return Object.fromEntries([...said(own), ...said(oauth?.resource ?? {})]);
  }

  /** For clients that look for the issuer's metadata on this server. */
  #relay(): Promise<unknown> {
    const { origin, pathname } = new URL(this.#issuers[0] as string);
    const path = pathname.replace(/\/$/, "");
    const fetched = async (url: string): Promise<unknown> => {
      const response = await fetch(url, { signal: AbortSignal.timeout(LIMITS.issuerMs) });
      return response.ok ? response.json() : Promise.reject(new Error(`status ${response.status}`));
    };
    if (this.#relayed && performance.now() < this.#relayed.until) return this.#relayed.document;
    const places = [`${origin}${path}/.well-known/openid-configuration`, origin + SERVER + path];
    const document = Promise.any(places.map(fetched)).catch(({ errors }: AggregateError) => {
      this.#relayed = undefined;
      this.#options.log("error", `the metadata of ${origin} cannot be fetched: ${messageOf(errors[0])}`);
      throw new Refusal(502, "The issuer's metadata cannot be fetched.");
    });
    this.#relayed = { document, until: performance.now() + RELAYED_FOR_MS };
    return document;
  }
}
