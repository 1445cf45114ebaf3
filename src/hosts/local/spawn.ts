/** Starts one program in a session of its own, with pipes or with a terminal. */
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { Socket } from "node:net";
import { constants } from "node:os";
import { join } from "node:path";
import { setTimeout as delay, setImmediate as nextTurn } from "node:timers/promises";
import { messageOf, ToolError } from "../../base/errors.ts";
import { randomId } from "../../base/hash.ts";
import { DRAIN_MS, type Exit, TERMINAL } from "../shell.ts";

export interface Program {
  argv: [string, ...string[]];
  /** On Windows: the arguments are quoted already. */
  isVerbatim?: boolean;
  cwd: string;
  env: NodeJS.ProcessEnv;
}

export interface Spawned {
  pid: number;
  ended: Promise<Exit>;
  /** Whether any process can still write to its output. */
  isOpen(): boolean;
  type(text: string): void;
}

const WINDOWS = process.platform === "win32";
const LINUX = process.platform === "linux";
const PIPES_AT_ONCE = 16;
/** More than a terminal holds, in case something else still writes to it. */
const MAX_LAST_READS = 256;

const sparePipes: { reader: number; writer: number }[] = [];

/**
 * Node's own pipes are sockets, on which Linux fails `> /dev/stderr`. Not for macOS, where sockets serve, and where
 * libuv is not woken for a named pipe that has filled.
 */
function realPipe(folder: string): { reader: number; writer: number } {
  if (sparePipes.length === 0) {
    const paths = Array.from({ length: PIPES_AT_ONCE }, () => join(folder, randomId()));
    execFileSync("/bin/sh", ["-c", 'command -p mkfifo "$@"', "sh", ...paths], { stdio: "pipe" });
    for (const path of paths) {
      const reader = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
      sparePipes.push({ reader, writer: fs.openSync(path, fs.constants.O_WRONLY) });
      fs.rmSync(path);
    }
  }
  return sparePipes.pop() as { reader: number; writer: number };
}

/** A file, which a command can also open as `/dev/stdin`. */
function inputFile(folder: string, text: string): number {
  const path = join(folder, randomId());
  fs.writeFileSync(path, text, { mode: 0o600 });
  const descriptor = fs.openSync(path, "r");
  fs.rmSync(path);
  return descriptor;
}

function endingOf(code: number | null, signal: NodeJS.Signals | null | undefined): Exit {
  return signal ? { code: 128 + constants.signals[signal], signal } : { code: code ?? 0 };
}

export async function spawnWithPipes(
  { argv, isVerbatim, cwd, env }: Program,
  stdin: string | undefined,
  folder: string,
  onOutput: (bytes: Buffer) => void,
): Promise<Spawned> {
  const input = stdin ? inputFile(folder, stdin) : "ignore";
  const pipe = LINUX ? realPipe(folder) : undefined;
  // Node cannot give one of its pipes to both streams, which would then lose their order.
  const [program, ...args] = LINUX || WINDOWS ? argv : ["/bin/sh", "-c", 'exec "$@" 2>&1', "sh", ...argv];
  const reader = pipe && new Socket({ fd: pipe.reader, writable: false });
  const output = pipe?.writer ?? "pipe";
  try {
    const options = { cwd, env, detached: !WINDOWS, windowsHide: true, windowsVerbatimArguments: isVerbatim };
    const child = spawn(program as string, args, { ...options, stdio: [input, output, output] });
    const streams = [reader, child.stdout, child.stderr].flatMap((stream) => stream ?? []);
    const drained = Promise.all(
      streams.map(
        (stream) => new Promise((resolve) => stream.on("data", onOutput).on("error", resolve).on("end", resolve)),
      ),
    );
    const isOpen = (): boolean => streams.some(({ readable }) => readable);
    const ended = new Promise<Exit>((resolve) => child.once("exit", (code, signal) => resolve(endingOf(code, signal))));
    await once(child, "spawn");
    const drain = (): Promise<unknown> => Promise.race([drained, delay(DRAIN_MS).then(() => nextTurn())]);
    return { pid: child.pid as number, ended: ended.finally(drain), isOpen, type: () => {} };
  } finally {
    for (const descriptor of [input, output]) if (typeof descriptor === "number") fs.closeSync(descriptor);
    // With no writer left it ends by itself, also if nothing has started.
    reader?.resume();
  }
}

/** Node takes a short read from a terminal that has hung up for its end, and would drop all but 4 KB of what is left. */
function drainBeforeClosing(terminal: object, onOutput: (bytes: Buffer) => void): void {
  const { fd, _socket: socket } = terminal as { fd: number; _socket: Socket };
  const destroy = socket.destroy.bind(socket);
  socket.destroy = (error) => {
    const buffer = Buffer.alloc(4096);
    try {
      for (let reads = 0; !socket.destroyed && reads < MAX_LAST_READS; reads++) {
        const length = fs.readSync(fd, buffer);
        if (length === 0) break;
        onOutput(Buffer.from(buffer.subarray(0, length)));
      }
    } catch {
      // That is how a terminal says that it is empty.
    }
    return destroy(error);
  };
}

export async function spawnWithTerminal(
  { argv: [program, ...args], isVerbatim, cwd, env }: Program,
  onOutput: (bytes: Buffer) => void,
): Promise<Spawned> {
  const pty = await import("@lydell/node-pty").catch((error: unknown) => {
    const problem = `No terminal can be had here (${messageOf(error).split("\n")[0]}).`;
    throw new ToolError("UNAVAILABLE", problem, "Run it without tty, or reinstall Haft with optional dependencies.");
  });
  const options = { ...TERMINAL, cwd, env, name: env.TERM, encoding: null };
  const terminal = pty.spawn(program, isVerbatim ? args.join(" ") : args, options);
  terminal.onData((data) => onOutput(Buffer.from(data)));
  if (!WINDOWS) drainBeforeClosing(terminal, onOutput);
  const nameOf = (signal?: number): NodeJS.Signals | undefined =>
    Object.entries(constants.signals).find(([, number]) => number === signal)?.[0] as NodeJS.Signals | undefined;
  return {
    pid: terminal.pid,
    ended: new Promise((resolve) =>
      terminal.onExit(({ exitCode, signal }) => resolve(endingOf(exitCode, nameOf(signal)))),
    ),
    isOpen: () => false,
    type: (text) => terminal.write(text),
  };
}
