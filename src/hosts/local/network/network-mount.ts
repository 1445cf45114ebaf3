/** One network mount, reached through a process of its own. A call fails once the mount has been silent for too long. */

import type { ChildProcess } from "node:child_process";
import { ToolError } from "../../../base/errors.ts";
import { LIMITS } from "../../../base/limits.ts";
import { forkHelper, Rpc } from "../../../base/rpc.ts";
import { inTime } from "../../../base/task-context.ts";
import type { Chunks, NewFile, Stat } from "../../host.ts";
import type { HeldFile } from "../copies.ts";

const PING_MS = 250;

interface Helper {
  child: ChildProcess;
  rpc: Rpc;
  calls: number;
  pinging?: NodeJS.Timeout;
  /** Set once it has ended, or until it has shown that the mount is back. */
  failure?: ToolError;
}

export class NetworkMount {
  readonly #path: string;
  readonly #uploads = new Map<number, { chunks: AsyncIterator<Buffer>; error?: unknown }>();
  #lastUpload = 0;
  #helper?: Helper;

  constructor(path: string) {
    this.#path = path;
  }

  call<T>(method: string, ...args: unknown[]): Promise<T> {
    return this.#callIn(this.#current(), method, args);
  }

  async open(path: string): Promise<HeldFile> {
    const helper = this.#current();
    const { descriptor, stat } = await this.#callIn<{ descriptor: number; stat: Stat }>(helper, "open", [path]);
    return {
      path,
      stat,
      size: stat.size,
      heldAs: `/proc/${helper.child.pid}/fd/${descriptor}`,
      read: (offset, length) => this.#callIn(helper, "read", [descriptor, offset, length]),
      close: () => this.#callIn<void>(helper, "close", [descriptor]).catch(() => {}),
    };
  }

  async createFile(path: string, source: Chunks, options: NewFile): Promise<boolean> {
    const chunks = (async function* (): AsyncGenerator<Buffer> {
      yield* source;
    })();
    const id = ++this.#lastUpload;
    this.#uploads.set(id, { chunks });
    try {
      return await this.call("createFile", path, id, options);
    } catch (error) {
      throw this.#uploads.get(id)?.error ?? error;
    } finally {
      this.#uploads.delete(id);
      await chunks.return(undefined);
    }
  }

  #current(): Helper {
    this.#helper ??= this.#start();
    return this.#helper;
  }

  #start(): Helper {
    const child = forkHelper("mount-process.js", this.#path);
    const nextChunk = async (id: number): Promise<Buffer | undefined> => {
      const upload = this.#uploads.get(id);
      try {
        return (await upload?.chunks.next())?.value;
      } catch (error) {
        if (upload) upload.error = error;
        throw error;
      }
    };
    const helper: Helper = { child, rpc: new Rpc(child, { nextChunk }), calls: 0 };
    const ended = (): void =>
      this.#end(helper, new ToolError("IO_ERROR", `The process that serves ${this.#path} has ended.`, "Retry."));
    child.on("error", ended).on("exit", ended);
    return helper;
  }

  #end(helper: Helper, failure: ToolError): void {
    helper.failure ??= failure;
    helper.rpc.fail(failure);
    // What it has not begun must not happen later.
    helper.child.kill("SIGKILL");
    if (this.#helper === helper) this.#helper = undefined;
  }

  async #callIn<T>(helper: Helper, method: string, args: unknown[]): Promise<T> {
    if (helper.failure) throw helper.failure;
    // The timer also keeps Haft alive while it waits.
    if (helper.calls++ === 0) helper.pinging = setInterval(() => void this.#ping(helper), PING_MS);
    try {
      return await helper.rpc.call(method, ...args);
    } finally {
      if (--helper.calls === 0) clearInterval(helper.pinging);
    }
  }

  async #ping(helper: Helper): Promise<void> {
    const problem = `The disk at ${this.#path} has given no answer for ${LIMITS.mountMs / 1000} s.`;
    const silence = new ToolError("TIMEOUT", problem, "The user must reconnect or unmount it.");
    if (
      (await inTime(helper.rpc.call("ping"), LIMITS.mountMs, () => silence).catch((error: unknown) => error)) !==
      silence
    )
      return;
    this.#end(helper, silence);
    // Calls fail at once until a new process gets an answer.
    const next = this.#current();
    next.failure = silence;
    next.rpc.call("ping").then(
      () => (next.failure = undefined),
      () => {},
    );
  }
}
