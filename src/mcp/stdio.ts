import { type Readable, Transform, type Writable } from "node:stream";
import { ProtocolErrorCode } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { formatSize } from "../base/format.ts";
import { LIMITS } from "../base/limits.ts";
import { createServer, type ServerOptions } from "./server.ts";

const NEWLINE = 10;
const EDGE_BYTES = 200;

/** Clients put a request's id either first or last. */
function idIn(head: Buffer, tail: Buffer): string | number | undefined {
  const ID = String.raw`"id"\s*:\s*(\d+|"[^"\\]*")`;
  const found =
    new RegExp(`^[^{]*\\{[^{]*?${ID}`).exec(head.toString()) ?? new RegExp(`${ID}[^{}]*\\}\\s*$`).exec(tail.toString());
  return found ? (JSON.parse(found[1] as string) as string | number) : undefined;
}

/** Passes on whole lines, and drops one that is too long: the SDK would close the connection over it. */
function boundedLines(onDropped: (id: string | number | undefined) => void): Transform {
  let parts: Buffer[] = [];
  let length = 0;
  let head: Buffer | undefined;
  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      for (let start = 0; start < chunk.length; ) {
        const end = chunk.indexOf(NEWLINE, start) + 1;
        const part = chunk.subarray(start, end || chunk.length);
        start += part.length;
        length += part.length;
        parts.push(part);
        if (length > LIMITS.messageBytes) {
          head ??= Buffer.concat(parts, EDGE_BYTES);
          parts = parts.slice(-2);
        }
        if (!end) break;
        if (head) onDropped(idIn(head, Buffer.concat(parts).subarray(-EDGE_BYTES)));
        else this.push(parts.length === 1 ? part : Buffer.concat(parts));
        [parts, length, head] = [[], 0, undefined];
      }
      done();
    },
  });
}

/** Resolves when the client has gone. */
export function serveOnStdio(input: Readable, output: Writable, options: ServerOptions): Promise<void> {
  const lines = boundedLines((id) => {
    const message = `TOO_LARGE: The request is over ${formatSize(LIMITS.messageBytes)}. Send less at once.`;
    options.log("warning", message);
    if (id !== undefined)
      transport
        .send({ jsonrpc: "2.0", id, error: { code: ProtocolErrorCode.InvalidRequest, message } })
        .catch(() => {});
  });
  // Every reply that waits for a slow reader listens to the stream.
  output.setMaxListeners(0);
  const transport = new StdioServerTransport(input.pipe(lines), output, { maxBufferSize: 2 * LIMITS.messageBytes });
  serveStdio(({ era }) => createServer(era, options), {
    transport,
    onerror: (error) => options.log("debug", error.message),
  });
  return new Promise((resolve) => {
    lines.once("end", resolve);
    input.once("error", resolve);
    output.once("error", resolve);
  });
}
