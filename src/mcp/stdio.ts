import { type Readable, Transform, type Writable } from "node:stream";
import { ProtocolErrorCode, type Server } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { formatSize } from "../base/format.ts";
import { LIMITS } from "../base/limits.ts";
import type { Era, ServerOptions } from "./connection.ts";
import { createServer } from "./server.ts";
import { isListen, listen, notifier } from "./subscriptions.ts";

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

/** The SDK answers `subscriptions/listen` without telling the server, so the files are watched on its way there. */
function followListens(transport: StdioServerTransport, options: ServerOptions, notify: (uri: string) => void): void {
  const deliver = transport.onmessage;
  const listens = new Map<unknown, Promise<() => void>>();
  transport.onmessage = (message) => {
    if (isListen(message)) {
      const started = listen(message, options, notify);
      listens.set(message.id, started);
      return void started.then(() => deliver?.(message));
    }
    const id = "method" in message && message.method === "notifications/cancelled" ? message.params?.requestId : null;
    const cancelled = listens.get(id);
    if (!listens.delete(id)) return deliver?.(message);
    void cancelled?.then((stop) => {
      stop();
      deliver?.(message);
    });
  };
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
  let server: Server | undefined;
  const factory = ({ era }: { era: Era }): Server => {
    server = createServer(era, options);
    return server;
  };
  serveStdio(factory, { transport, onerror: (error) => options.log("debug", error.message) });
  followListens(
    transport,
    options,
    notifier(() => server),
  );
  return new Promise((resolve) => {
    lines.once("end", resolve);
    input.once("error", resolve);
    output.once("error", resolve);
  });
}
