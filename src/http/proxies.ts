/** Where a request really comes from, and the URL that it was sent to, as far as proxies are trusted. */
import type { IncomingMessage } from "node:http";
import proxyAddress from "proxy-addr";
import { messageOf, ToolError } from "../base/errors.ts";

type Trust = (address: string, hop: number) => boolean;

/** As Express reads its setting. */
function trustOf(setting: string): Trust {
  if (/^(true|false)$/.test(setting)) return () => setting === "true";
  if (/^\d+$/.test(setting)) return (_, hop) => hop < Number(setting);
  try {
    return proxyAddress.compile(setting.split(",").map((part) => part.trim()));
  } catch (error) {
    throw new ToolError("INVALID_INPUT", `--trust-proxy: ${messageOf(error)}.`, "Give a number of hops, or addresses.");
  }
}

export class Proxies {
  readonly #trust: Trust;

  constructor(setting = "false") {
    this.#trust = trustOf(setting);
  }

  addressOf(request: IncomingMessage): string {
    return proxyAddress(request, this.#trust) ?? "";
  }

  /** The Host header must have passed the gate. */
  originOf({ headers, socket }: IncomingMessage): string {
    const forwarded =
      this.#trust(socket.remoteAddress ?? "", 0) && /^https\b/.test(String(headers["x-forwarded-proto"]));
    return `${forwarded || "encrypted" in socket ? "https" : "http"}://${headers.host}`;
  }
}
