/** What Haft needs of an SSH connection, whether a library or the system's `ssh` makes it. */
import type { Duplex, Readable } from "node:stream";
import { ToolError } from "../../base/errors.ts";

/** It emits `exit` with a code and a signal, if they come, and then `close`. */
export interface Channel extends Duplex {
  stderr: Readable;
  close(): void;
}

export type ChannelRequest = { command: string; hasTerminal?: boolean } | { subsystem: "sftp" };

export interface Connection {
  /** A refusal by the server has its number as `reason`. */
  open(request: ChannelRequest, done: (error: Error | undefined, channel: Channel) => void): void;
  closed: Promise<void>;
  close(): void;
}

export const CONNECT_MS = 15_000;
export const KEEP_ALIVE_MS = 4000;
export const SILENCE_MS = 16_000;

export function unreachable(problem: string): ToolError {
  return new ToolError("HOST_UNREACHABLE", problem, "Retry later, or ask the user to check it.");
}

export function loginRefused(problem: string): ToolError {
  return new ToolError("ACCESS_DENIED", problem, "The user must mend its login in the config.", { code: "ELOGIN" });
}
