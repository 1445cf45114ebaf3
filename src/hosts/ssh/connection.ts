/** Logs in to a host, through its jump hosts, and notices when it falls silent. No other file knows the SSH library. */

import fs from "node:fs";
import { connect as connectTcp, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import ssh2, { type AnyAuthMethod, type Client, type ParsedKey, type ServerHostKeyAlgorithm } from "ssh2";
import { messageOf, systemCode, ToolError } from "../../base/errors.ts";
import { decodeFile } from "../../text/encoding/codec.ts";
import { TERMINAL } from "../shell.ts";
import type { Endpoint } from "./endpoint.ts";
import { keyRefusal, knownKeys } from "./host-keys.ts";
import { tunnelThrough } from "./openssh.ts";
import { CONNECT_MS, type Connection, KEEP_ALIVE_MS, loginRefused, SILENCE_MS, unreachable } from "./transport.ts";

const KEY_TYPES =
  "ssh-ed25519 ecdsa-sha2-nistp256 ecdsa-sha2-nistp384 ecdsa-sha2-nistp521 rsa-sha2-512 rsa-sha2-256 ssh-rsa";

/** Undefined for a key that was not asked for by name and cannot be used. */
async function loadKey(
  source: () => Promise<string>,
  { label, passphrase }: Endpoint,
  name?: string,
): Promise<ParsedKey | undefined> {
  const key = await source().then(
    (text) => ssh2.utils.parseKey(text.replaceAll("\r\n", "\n").trim(), passphrase),
    (error: unknown) => new Error(`it cannot be read: ${systemCode(error)}`),
  );
  if (!(key instanceof Error) && key.isPrivateKey()) return key;
  if (name)
    throw loginRefused(`${name} of ${label} is no use (${key instanceof Error ? key.message : "it is a public key"}).`);
  return undefined;
}

async function credentialsFor(endpoint: Endpoint): Promise<AnyAuthMethod[]> {
  const { user: username, key, privateKey, otherKeys, agentSocket, password } = endpoint;
  const file = (path: string) => () => fs.promises.readFile(path).then(decodeFile);
  const keys = await Promise.all([
    key
      ? loadKey(file(key), endpoint, `The key ${key}`)
      : privateKey && loadKey(async () => privateKey, endpoint, "The key"),
    ...otherKeys.map((path) => loadKey(file(path), endpoint)),
  ]);
  const methods: AnyAuthMethod[] = keys.flatMap((each) => (each ? { type: "publickey", username, key: each } : []));
  if (agentSocket) methods.push({ type: "agent", username, agent: agentSocket });
  if (password === undefined) return methods;
  return [
    ...methods,
    { type: "password", username, password },
    {
      type: "keyboard-interactive",
      username,
      prompt: (_name, _text, _language, prompts, answer) => answer(prompts.map(({ echo }) => (echo ? "" : password))),
    },
  ];
}

async function logIn(endpoint: Endpoint, socket: () => Promise<Duplex>): Promise<Client> {
  const { label, user, address, port } = endpoint;
  const [known, credentials] = await Promise.all([knownKeys(endpoint), credentialsFor(endpoint)]);
  const isKnown = (type: string): number =>
    Number(known.some((each) => each.type === type.replace(/^rsa-.*/, "ssh-rsa")));
  const serverHostKey = KEY_TYPES.split(" ").sort((a, b) => (endpoint.hostKey ? 0 : isKnown(b) - isKnown(a)));
  const client = new ssh2.Client();
  let refusal: ToolError | undefined;
  return new Promise<Client>((resolve, reject) => {
    const fail = (error: unknown): void => {
      const { level } = error as { level?: string };
      // Other ways to log in are still tried.
      if (level === "agent") return;
      const tried =
        [...new Set(credentials.map(({ type }) => type))].join(", ") || "nothing: it has no key, agent or password";
      const problem = `${label} (${address}:${port}) cannot be reached: ${systemCode(error) ?? messageOf(error)}.`;
      reject(
        refusal ??
          (error instanceof ToolError ? error : undefined) ??
          (level === "client-authentication"
            ? loginRefused(`${label} refused the login as ${user} (tried ${tried}).`)
            : unreachable(problem)),
      );
    };
    client
      .on("ready", () => resolve(client))
      .on("error", fail)
      .on("close", () => fail("it closed the connection"));
    const start = (sock: Duplex): Client =>
      client.connect({
        sock,
        username: user,
        readyTimeout: 0,
        keepaliveInterval: KEEP_ALIVE_MS,
        // Any data is a sign of life; an answer to this may be stuck behind a transfer.
        keepaliveCountMax: Number.MAX_SAFE_INTEGER,
        algorithms: { serverHostKey: serverHostKey as ServerHostKeyAlgorithm[] },
        // It must not be async: the library would take a promise for a yes.
        hostVerifier(key: Buffer): boolean {
          refusal = keyRefusal(endpoint, known, key);
          return refusal === undefined;
        },
        authHandler: credentials,
      });
    socket().then(start).catch(fail);
  });
}

/** The library writes each packet in three parts, which would each be a system call and a segment. */
function gatherWrites(socket: Socket): void {
  const write = socket.write.bind(socket);
  socket.write = (bytes: Uint8Array): boolean => {
    if (socket.writableCorked === 0) {
      socket.cork();
      process.nextTick(() => socket.uncork());
    }
    return write(bytes);
  };
}

function forwarded(via: Client, { address, port }: Endpoint): Promise<Duplex> {
  return new Promise((resolve, reject) =>
    via.forwardOut("127.0.0.1", 0, address, port, (error, stream) => (error ? reject(error) : resolve(stream))),
  );
}

export async function connect(route: readonly Endpoint[], signal: AbortSignal): Promise<Connection> {
  const [first, last] = [route[0], route.at(-1)] as [Endpoint, Endpoint];
  const socket = first.via
    ? tunnelThrough(first.via, first.address, first.port)
    : connectTcp({ host: first.address, port: first.port, noDelay: true });
  const connected = new Promise<Duplex>((resolve, reject) => {
    socket.on("connect", () => resolve(socket)).on("error", reject);
    if (first.via) resolve(socket);
    else gatherWrites(socket as Socket);
  });
  connected.catch(() => {});
  const closed = new Promise<void>((resolve) => socket.once("close", resolve));
  const close = (): void => void socket.destroy();
  signal.addEventListener("abort", close);
  void closed.then(() => signal.removeEventListener("abort", close));
  const most = last.connectTimeout ?? CONNECT_MS;
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, reject) => {
    const problem = `${last.label} (${last.address}:${last.port}) did not answer within ${most / 1000} s.`;
    timer = setTimeout(() => reject(unreachable(problem)), most);
  });
  try {
    let client: Client | undefined;
    let stream: Duplex = socket;
    for (const endpoint of route) {
      const via = client;
      const open = async (): Promise<Duplex> => {
        stream = await (via ? forwarded(via, endpoint) : connected);
        return stream;
      };
      client = (await Promise.race([logIn(endpoint, open), late])).on("close", close);
    }
    const silence = setTimeout(close, SILENCE_MS).unref();
    stream.on("data", () => silence.refresh());
    void closed.then(() => clearTimeout(silence));
    const open: Connection["open"] = (request, done) =>
      "subsystem" in request
        ? client?.subsys(request.subsystem, done)
        : client?.exec(request.command, request.hasTerminal ? { pty: { ...TERMINAL, term: "dumb" } } : {}, done);
    return { open, closed, close };
  } catch (error) {
    close();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}
