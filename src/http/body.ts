/** Reads a request's JSON within limits of size, speed and depth. */
import type { IncomingMessage } from "node:http";
import { formatSize } from "../base/format.ts";
import { LIMITS } from "../base/limits.ts";
import { Refusal } from "./refusal.ts";

const PARSE_ERROR = -32700;
const [QUOTE, BACKSLASH] = [0x22, 0x5c];
/** Setting this bit turns a square bracket into a curly one. */
const CURLY = 0x20;
const [OPEN, CLOSE] = [0x7b, 0x7d];

function isTooDeep(bytes: Buffer): boolean {
  for (let at = 0, depth = 0, isInString = false; at < bytes.length; at++) {
    const byte = bytes[at] as number;
    if (byte === QUOTE) isInString = !isInString;
    else if (isInString) at += byte === BACKSLASH ? 1 : 0;
    else if ((byte | CURLY) === CLOSE) depth--;
    else if ((byte | CURLY) === OPEN && ++depth > LIMITS.bodyDepth) return true;
  }
  return false;
}

function receive(request: IncomingMessage, most: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  const start = performance.now();
  let length = 0;
  let timer: NodeJS.Timeout | undefined;
  return new Promise<Buffer>((resolve, reject) => {
    const tooLarge = (): void =>
      reject(new Refusal(413, `The request is over ${formatSize(most)}. Send less at once, or raise --max-body-size.`));
    if (Number(request.headers["content-length"]) > most) return tooLarge();
    timer = setInterval(() => {
      const allowedMs = LIMITS.bodyStartMs + (1000 * length) / LIMITS.bodyBytesPerSecond;
      if (performance.now() - start > allowedMs) reject(new Refusal(408, "The request's body comes too slowly."));
    }, 500);
    request.on("data", (chunk: Buffer) => {
      length += chunk.length;
      if (length > most) tooLarge();
      else chunks.push(chunk);
    });
    request.once("end", () => resolve(Buffer.concat(chunks)));
    request.once("error", () => reject(new Refusal(400, "The request broke off.")));
  }).finally(() => {
    clearInterval(timer);
    request.removeAllListeners("data");
  });
}

export async function jsonBody(request: IncomingMessage, most: number): Promise<unknown> {
  if (!/^application\/json\s*(;|$)/i.test(request.headers["content-type"] ?? ""))
    throw new Refusal(415, "Content-Type must be application/json.");
  const bytes = await receive(request, most);
  if (isTooDeep(bytes)) throw new Refusal(400, `The JSON is nested over ${LIMITS.bodyDepth} deep.`, {}, PARSE_ERROR);
  try {
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch {
    throw new Refusal(400, "The body is not valid JSON in UTF-8.", {}, PARSE_ERROR);
  }
}
