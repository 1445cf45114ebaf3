/** The system's `ssh` as the transport: a master logs in once, and each channel is a client of it. */
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { connect as connectSocket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Duplex } from "node:stream";
import { ToolError } from "../../base/errors.ts";
import { clipped } from "../../base/format.ts";
import { configArguments, type Login, openSshSettings } from "./endpoint.ts";
import { asFingerprint } from "./host-keys.ts";
import type { Channel, Connection } from "./transport.ts";
import { CONNECT_MS, KEEP_ALIVE_MS, loginRefused, SILENCE_MS, unreachable } from "./transport.ts";

/** Windows' client has no masters, so each channel logs in. */
const HAS_MASTERS = process.platform !== "win32";
/** Nobody can answer a prompt, and an agent's commands get neither the user's keys nor any forwarded port. */
const UNATTENDED = [
  ...["BatchMode=yes", "ForwardAgent=no", "ForwardX11=no", "ClearAllForwardings=yes", "PermitLocalCommand=no"],
  ...["RemoteCommand=none", "EscapeChar=none", "LogLevel=ERROR"],
  ...[`ServerAliveInterval=${KEEP_ALIVE_MS / 1000}`, `ServerAliveCountMax=${SILENCE_MS / KEEP_ALIVE_MS - 1}`],
];
/** Given a fingerprint, a line of `known_hosts` and the pins, it prints the line if the fingerprint is pinned. */
const PRINT_IF_PINNED = "const[f,h,t,k,...p]=process.argv.slice(1);p.includes(f)&&console.log(h,t,k)";
const SSH_FAILED = 255;

const optionText = (path: string): string => `"${path.replaceAll("\\", "/").replaceAll("%", "%%")}"`;

/** What Haft's config says besides the name. */
function ownOptions({ address, port, user, key, agent, hostKey = [], knownHosts, checkHostKey }: Login): string[] {
  const noFiles = ["UserKnownHostsFile=/dev/null", "GlobalKnownHostsFile=/dev/null"];
  const pinned = `KnownHostsCommand=${optionText(process.execPath)} -e ${PRINT_IF_PINNED} %f %H %t %K ${hostKey.map(asFingerprint).join(" ")}`;
  const strict = [
    "StrictHostKeyChecking=yes",
    "VerifyHostKeyDNS=no",
    "NoHostAuthenticationForLocalhost=no",
    "UpdateHostKeys=no",
    "CheckHostIP=no",
  ];
  return [
    ...Object.entries({ HostName: address, Port: port, User: user }).flatMap(([name, value]) =>
      value ? `${name}=${value}` : [],
    ),
    ...(key ? [`IdentityFile=${optionText(key)}`] : []),
    ...(agent === false ? ["IdentityAgent=none"] : []),
    ...(checkHostKey === false
      ? [...noFiles, "StrictHostKeyChecking=no"]
      : hostKey.length > 0
        ? [...noFiles, ...strict, pinned]
        : knownHosts
          ? [`UserKnownHostsFile=${knownHosts.map(optionText).join(" ")}`, ...strict]
          : []),
  ];
}

function startSsh(login: Login, options: string[], flags: string[], command?: string): ChildProcessWithoutNullStreams {
  const all = [...options, ...UNATTENDED, ...ownOptions(login)].flatMap((option) => ["-o", option]);
  const child = spawn(
    "ssh",
    [...configArguments(), ...all, ...flags, "--", login.sshConfig as string, ...(command ? [command] : [])],
    {
      // With no terminal, a jump host's ssh cannot prompt either.
      detached: HAS_MASTERS,
      env: { ...process.env, TERM: "dumb", SSH_ASKPASS_REQUIRE: "never" },
      windowsHide: true,
    },
  );
  child.stdin.on("error", () => {});
  return child.on("error", () => {});
}

function failureOf(label: string, complaints: string): ToolError {
  const lines = complaints.split(/\r?\n/).filter((line) => /\w/.test(line) && !line.startsWith("@"));
  const words = clipped(lines.slice(-2).join(" "), 300).replace(/\.?$/, ".");
  if (/host key|IDENTIFICATION HAS CHANGED/i.test(complaints)) {
    const problem = `The key of ${label} is unknown, or not the one expected. No credential was sent. ssh says: ${words}`;
    return new ToolError(
      "HOST_KEY",
      problem,
      `The user must check it with the host's owner, and log in once with ssh, or mend the pin.`,
    );
  }
  return /Permission denied \(|authentication failures/.test(complaints)
    ? loginRefused(`${label} refused a login with no prompt. ssh says: ${words}`)
    : unreachable(`${label} cannot be reached. ssh says: ${words}`);
}

/** Waits for a login. A master that stays keeps its output open, so the end of that cannot be waited for. */
async function loggedIn(
  child: ChildProcessWithoutNullStreams,
  label: string,
  most: number,
  signal: AbortSignal,
): Promise<void> {
  let complaints = "";
  child.stdin.end();
  child.stdout.resume();
  child.stderr.on("data", (chunk: Buffer) => (complaints += chunk));
  const late = AbortSignal.any([signal, AbortSignal.timeout(most)]);
  try {
    const [code] = await once(child, "exit", { signal: late });
    if (code !== SSH_FAILED && code !== null) return;
    if (child.stderr.readable) await once(child.stderr, "end", { signal: AbortSignal.timeout(200) }).catch(() => {});
    throw failureOf(label, complaints);
  } catch (error) {
    if (error instanceof ToolError) throw error;
    child.kill();
    throw unreachable(`${label} did not answer within ${most / 1000} s.`);
  }
}

class ChildChannel extends Duplex implements Channel {
  readonly stderr: Channel["stderr"];
  readonly #child: ChildProcessWithoutNullStreams;

  constructor(child: ChildProcessWithoutNullStreams) {
    super({ autoDestroy: false, emitClose: false });
    [this.#child, this.stderr] = [child, child.stderr];
    child.stdout
      .on("data", (chunk: Buffer) => this.push(chunk) || child.stdout.pause())
      .on("end", () => this.push(null));
    child.on("close", (code) => {
      if (code !== null && code !== SSH_FAILED) this.emit("exit", code);
      if (this.readable) this.once("end", () => this.emit("close"));
      else this.emit("close");
    });
  }

  override _read(): void {
    this.#child.stdout.resume();
  }

  override _write(chunk: Buffer, _encoding: string, done: () => void): void {
    this.#child.stdin.write(chunk, () => done());
  }

  override _final(done: () => void): void {
    this.#child.stdin.end();
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.close();
    done(error);
  }

  close(): void {
    this.#child.kill();
    for (const stream of this.#child.stdio) stream?.destroy();
    this.push(null);
  }
}

/** A stream to a port behind the host, for one that the library logs in to. */
export function tunnelThrough(login: Login, address: string, port: number): Duplex {
  const child = startSsh(login, [], ["-W", `[${address}]:${port}`]);
  const channel = new ChildChannel(child);
  let complaints = "";
  child.stderr.on("data", (chunk: Buffer) => (complaints += chunk));
  child.on("exit", (code) => code === SSH_FAILED && channel.emit("error", failureOf("The jump host", complaints)));
  return channel;
}

/** The master stays for as long as this does. So it ends with Haft, however Haft ends. */
async function hold(path: string): Promise<Duplex | undefined> {
  const socket = connectSocket(path).on("error", () => {});
  return once(socket, "connect").then(
    () => socket.unref().resume(),
    () => undefined,
  );
}

export async function connectByOpenSsh(login: Login, label: string, signal: AbortSignal): Promise<Connection> {
  const settings = await openSshSettings(login.sshConfig as string, label);
  const most = login.connectTimeout ?? Math.max(CONNECT_MS, 1000 * Number(settings("connecttimeout")[0] ?? 0));
  // Another master may have logged in otherwise, and has checked no pin.
  const [theirs] = HAS_MASTERS && ownOptions(login).length === 0 ? settings("controlpath") : [];
  let [path, holder, folder] = [theirs, theirs ? await hold(theirs) : undefined, ""];
  const removeFolder = (): void => void (folder && fs.rmSync(folder, { recursive: true, force: true }));
  try {
    if (!HAS_MASTERS) await loggedIn(startSsh(login, [], ["-T"], "exit"), label, most, signal);
    else if (!holder) {
      folder = fs.mkdtempSync(join(tmpdir(), "haft-"));
      path = join(folder, "s");
      const options = ["ControlMaster=yes", `ControlPath=${optionText(path)}`, "ControlPersist=3"];
      await loggedIn(startSsh(login, options, ["-N"]), label, most, signal);
      holder = await hold(path);
      if (!holder) throw unreachable(`${label} closed the connection.`);
    }
  } catch (error) {
    removeFolder();
    throw error;
  }
  const channels = new Set<Channel>();
  const sharing = path ? ["ControlMaster=no", `ControlPath=${optionText(path)}`] : [];
  let close = (): void => {};
  const closed = new Promise<void>((resolve) => {
    close = () => {
      for (const channel of channels) channel.close();
      holder?.destroy();
      removeFolder();
      signal.removeEventListener("abort", close);
      resolve();
    };
  });
  holder?.on("close", close);
  signal.addEventListener("abort", close);
  return {
    closed,
    close,
    open(request, done) {
      const [flags, command] =
        "subsystem" in request
          ? [["-T", "-s"], request.subsystem]
          : [[request.hasTerminal ? "-tt" : "-T"], request.command];
      const channel = new ChildChannel(startSsh(login, sharing, flags, command));
      channels.add(channel.once("close", () => channels.delete(channel)));
      done(undefined, channel);
    },
  };
}
