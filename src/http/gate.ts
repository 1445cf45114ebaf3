/** What is asked of every request before anyone is believed: where it is addressed to, and where it comes from. */
import type { IncomingMessage } from "node:http";
import { BlockList, isIP } from "node:net";
import { Refusal } from "./refusal.ts";

export interface OriginGateOptions {
  httpHost: string;
  publicUrl?: string;
  allowedHosts: readonly string[];
  allowUnrestrictedHosts: boolean;
  allowedOrigins: readonly string[];
}

const LOOPBACK_NAMES = ["localhost", "127.0.0.1", "[::1]"];
const LOOPBACK = new BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8);
LOOPBACK.addAddress("::1", "ipv6");

export function isLoopback(address: string): boolean {
  return (
    address === "localhost" || (isIP(address) > 0 && LOOPBACK.check(address, isIP(address) === 6 ? "ipv6" : "ipv4"))
  );
}

export function inUrl(address: string): string {
  return isIP(address) === 6 ? `[${address}]` : address;
}

function hostnameOf(authority: string): string | undefined {
  return /^[\w.:[\]-]+$/.test(authority) ? URL.parse(`http://${authority}`)?.hostname : undefined;
}

export class OriginGate {
  readonly #hosts?: Set<string | undefined>;
  readonly #origins: Set<string | undefined>;

  constructor({ httpHost, publicUrl, allowedHosts, allowUnrestrictedHosts, allowedOrigins }: OriginGateOptions) {
    const names = [...LOOPBACK_NAMES, httpHost, ...allowedHosts, ...(publicUrl ? [new URL(publicUrl).host] : [])];
    const known = (list: (string | undefined)[]): Set<string | undefined> => new Set(list.filter(Boolean));
    if (!allowUnrestrictedHosts || allowedHosts.length > 0) this.#hosts = known(names.map(inUrl).map(hostnameOf));
    const origins = allowedOrigins.length > 0 ? allowedOrigins : LOOPBACK_NAMES;
    this.#origins = known(
      origins.map((each) => (each.includes("://") ? URL.parse(each)?.origin : hostnameOf(inUrl(each)))),
    );
  }

  /** Throws, or returns the headers that let the page which sent it read the answer. */
  admit({ headers: { host = "", origin } }: IncomingMessage): Record<string, string> {
    const hostname = hostnameOf(host);
    if (!hostname || this.#hosts?.has(hostname) === false)
      throw new Refusal(403, "This Host is not allowed. The operator can add it to --allowed-hosts.");
    if (origin === undefined) return {};
    const page = URL.parse(origin);
    if (!page || !(this.#origins.has(page.hostname) || this.#origins.has(page.origin)))
      throw new Refusal(403, "This Origin is not allowed. The operator can add it to --allowed-origins.");
    const exposed = "Mcp-Session-Id, WWW-Authenticate, Retry-After";
    return { "access-control-allow-origin": origin, "access-control-expose-headers": exposed, vary: "Origin" };
  }
}
