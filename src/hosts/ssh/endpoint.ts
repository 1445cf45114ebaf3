/** Where and as whom to log in: from Haft's config, and else from OpenSSH's. */
import { execFile } from "node:child_process";
import fs from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { messageOf, ToolError } from "../../base/errors.ts";
import { account } from "../local/account.ts";

export interface Login {
  /** A name in `~/.ssh/config`, for whatever is not given here. */
  sshConfig?: string;
  address?: string;
  port?: number;
  user?: string;
  password?: string;
  /** A file. */
  key?: string;
  privateKey?: string;
  passphrase?: string;
  agent?: boolean;
  /** Fingerprints. With none, `knownHosts` decides. */
  hostKey?: string[];
  knownHosts?: string[];
  checkHostKey?: boolean;
  connectTimeout?: number;
  /** In the order in which they are reached. */
  jump?: Login[];
  /** What is wrong with its config. */
  unusable?: string;
}

export interface Endpoint extends Login {
  address: string;
  port: number;
  user: string;
  knownHosts: string[];
  /** For messages. */
  label: string;
  /** What `known_hosts` calls it. */
  knownAs: string;
  /** Tried if they exist. */
  otherKeys: string[];
  agentSocket?: string;
  /** A jump host that the system's client reaches. */
  via?: Login;
}

const MAX_HOPS = 8;
const inHome = (path: string): string => path.replace(/^~(?=\/)/, () => homedir());

/** `ssh` goes by the account's home, not by `HOME`. Naming a file makes it skip the system's own, so that is done only where they differ. */
export function configArguments(): string[] {
  const file = join(homedir(), ".ssh", "config");
  return homedir() !== account().homedir && fs.existsSync(file) ? ["-F", file] : [];
}

/** The system's client cannot be handed a secret, or a route of Haft's own. */
export function usesOpenSsh({ sshConfig, password, passphrase, privateKey, jump, unusable }: Login): boolean {
  return sshConfig !== undefined && !password && !passphrase && !privateKey && !jump && !unusable;
}

export async function openSshSettings(name: string, label: string): Promise<(key: string) => string[]> {
  const args = ["-G", ...configArguments(), "--", name];
  const { stdout } = await promisify(execFile)("ssh", args, { timeout: 10_000 }).catch((error: { stderr?: string }) => {
    const problem = `${label}: \`ssh -G\` could not read its settings (${(error.stderr || messageOf(error)).split("\n")[0]}).`;
    throw new ToolError("HOST_UNREACHABLE", problem, "The user must mend that, or give its address in Haft's config.");
  });
  const lines = stdout.split(/\r?\n/);
  return (key) =>
    lines.flatMap((line) => (line.startsWith(`${key} `) && line !== `${key} none` ? line.slice(key.length + 1) : []));
}

/** The jump hosts, and then the host itself. */
export async function routeTo(login: Login, label: string, depth = 0): Promise<Endpoint[]> {
  if (login.unusable)
    throw new ToolError(
      "HOST_UNREACHABLE",
      `${label} is off: ${login.unusable}`,
      "The user must set it, and restart Haft.",
    );
  const theirs = login.sshConfig === undefined ? () => [] : await openSshSettings(login.sshConfig, label);
  if (depth > MAX_HOPS || (theirs("proxycommand")[0] && !login.jump)) {
    const problem =
      depth > MAX_HOPS ? "its jump hosts lead in a circle" : "a ProxyCommand does not go with a password or passphrase";
    throw new ToolError(
      "HOST_UNREACHABLE",
      `${label}: ${problem}.`,
      "The user must set jump in Haft's config, or use the agent.",
    );
  }
  const named = (theirs("proxyjump")[0]?.split(",") ?? []).map(
    (hop): Login => ({ sshConfig: /^ssh:/.test(hop) ? hop : `ssh://${hop}` }),
  );
  const hops = [...(login.jump ?? named)];
  const via = hops[0] && usesOpenSsh(hops[0]) ? hops.shift() : undefined;
  const route: Endpoint[] = [];
  for (const [index, hop] of hops.entries())
    route.push(...(await routeTo(index === 0 && !via ? hop : { ...hop, jump: [] }, `${label}'s jump host`, depth + 1)));

  const address = login.address ?? (theirs("hostname")[0] as string);
  const port = login.port ?? Number(theirs("port")[0] ?? 22);
  const files = [...theirs("userknownhostsfile"), ...theirs("globalknownhostsfile")].flatMap((list) => list.split(" "));
  const usesAgent = login.agent ?? !(login.key || login.privateKey || login.password);
  const ownAgent = theirs("identityagent")
    .filter((path) => !path.includes("SSH_AUTH_SOCK"))
    .map(inHome)[0];
  const usualAgent = process.platform === "win32" ? String.raw`\\.\pipe\openssh-ssh-agent` : undefined;
  const usualKeys = ["ed25519", "ecdsa", "rsa"].map((type) => `~/.ssh/id_${type}`);
  const endpoint = {
    ...login,
    label,
    address,
    port,
    user: login.user ?? theirs("user")[0] ?? account().username,
    knownAs: theirs("hostkeyalias")[0] ?? (port === 22 ? address : `[${address}]:${port}`),
    knownHosts: login.knownHosts ?? [...files, "~/.ssh/known_hosts"].map(inHome),
    otherKeys:
      login.key || login.privateKey || login.password
        ? []
        : [...new Set([...theirs("identityfile"), ...usualKeys])].map(inHome),
    agentSocket: usesAgent ? (ownAgent ?? process.env.SSH_AUTH_SOCK ?? usualAgent) : undefined,
  };
  return [...route, endpoint].map((each, at) => (at === 0 && via ? { ...each, via } : each));
}
