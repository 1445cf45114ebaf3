/** `haft doctor`: tries each thing that the config relies on. */

import { accessSync, constants, existsSync } from "node:fs";
import { release } from "node:os";
import { resolve } from "node:path";
import { createRemoteJWKSet } from "jose";
import { messageOf, ToolError } from "../../base/errors.ts";
import { counted, formatSize } from "../../base/format.ts";
import { LIMITS } from "../../base/limits.ts";
import type { Log } from "../../base/log.ts";
import { TaskContext } from "../../base/task-context.ts";
import type { Config } from "../../config/config.ts";
import { llmOptionsOf } from "../../config/llm.ts";
import type { Shell } from "../../hosts/shell.ts";
import { checkedSettings } from "../../http/safe-settings.ts";
import { CLIENTS } from "../../install/clients.ts";
import { installedCommands } from "../../install/entry.ts";
import { Endpoint } from "../../llm/endpoint.ts";
import { Guard } from "../../policy/guard.ts";
import { terminalSafe } from "../../policy/path-syntax.ts";
import { toQuery } from "../../text/search-pattern.ts";
import type { Root } from "../../workspace/roots.ts";
import { assemble, type Haft, withoutRequests } from "../assemble.ts";
import { offerOf } from "../offer.ts";
import { configure, type Flags, openSandbox } from "../start-up.ts";
import { paint, print } from "../terminal.ts";

/** It works, but not as well as it could. */
class Warning extends Error {}

/** Says how things stand, or throws what is wrong and how to mend it. */
type Check = [subject: string, run: () => string | Promise<string>];

const LLM_WAIT_MS = 30_000;

function fail(problem: string, next: string): never {
  throw new ToolError("UNAVAILABLE", problem, next);
}

function checkRoot({ path, unavailable }: Root, { readOnly }: Config): string {
  if (unavailable) fail(`${path} is unavailable: ${unavailable}.`, "Create it, mount it or correct the path.");
  const may = (mode: number): boolean => {
    try {
      return accessSync(path, mode) === undefined;
    } catch {
      return false;
    }
  };
  if (!may(constants.R_OK | constants.X_OK)) fail(`${path} cannot be read by this user.`, "Check its permissions.");
  if ((process.env.WSL_DISTRO_NAME || /microsoft/i.test(release())) && /^\/mnt\/[a-z](\/|$)/.test(path))
    throw new Warning(
      `${path} is a Windows disk, which is slow from WSL and tells of no changes. Move the project under ~, or run Haft in Windows.`,
    );
  if (!readOnly && !may(constants.W_OK))
    throw new Warning(`${path} cannot be written by this user. Check its permissions, or pass --read-only.`);
  return path;
}

async function checkSandbox(config: Config): Promise<string> {
  if (config.sandbox) return (await openSandbox(config)).description;
  if (!config.shell) return "not needed, as there is no shell";
  await openSandbox(config).catch((error: ToolError) => {
    throw new Warning(`No path rule binds commands. ${error.sentences}`);
  });
  throw new Warning("No path rule binds commands. Add --sandbox, which works here.");
}

/** One short request, with none of the user's code. */
async function checkLlm(config: Config): Promise<string> {
  const options = llmOptionsOf(config);
  if (!options) return "none, so no code is sent anywhere";
  await new Endpoint({ ...options, replyTokens: 16, timeoutMs: Math.min(options.timeoutMs, LLM_WAIT_MS) })
    .complete({ system: "Answer in one word.", user: "Are you there?" })
    .catch((error: Error) => fail(`${error.message}.`, "See that it runs at --llm-url; docs/summaries.md has setups."));
  return `${options.url} answers`;
}

async function checkKeys(uri: string): Promise<string> {
  const keys = createRemoteJWKSet(new URL(uri), { timeoutDuration: LIMITS.issuerMs });
  await keys.reload().catch((error: Error) => fail(`${uri} gives no keys (${error.message}).`, "Check jwksUri."));
  return `${counted(keys.jwks()?.keys.length || fail(`${uri} lists no key.`, "Check the issuer."), "key")} at ${uri}`;
}

async function checkClients(): Promise<string> {
  const found: string[] = [];
  for (const [name, client] of Object.entries(CLIENTS))
    for (const { config } of [client.user, client.project ?? []].flat()) {
      const commands = await installedCommands(client, resolve(config)).catch((error: ToolError) => {
        throw new Warning(error.problem);
      });
      const gone = commands
        .flatMap((words) => words.slice(0, 2))
        .find((word) => resolve(word) === word && !existsSync(word));
      if (gone) fail(`${resolve(config)} starts ${gone}, which has gone.`, `Run haft install ${name} again.`);
      if (commands.length > 0) found.push(name);
    }
  return found.length > 0 ? `listed in ${[...new Set(found)].join(", ")}` : "none lists Haft; haft install adds it";
}

async function sudoComplaint(shell: Shell, guard: Guard, cwd: string, args: string[]): Promise<string | undefined> {
  let output = "";
  const child = await shell.start(
    { command: "", argv: ["sudo", "-n", ...args], cwd },
    guard,
    (bytes) => (output += bytes),
  );
  return (await child.ended).code === 0 ? undefined : output.trim().split("\n").at(-1) || "no reason given";
}

async function checksOf(config: Config, { options: { roots: resolver, store, hosts, rules } }: Haft): Promise<Check[]> {
  const roots = await resolver.rootsFor();
  const noRoots = (): string => {
    if (config.accessRules.length > 0 || config.hosts.length > 0) return "none besides what the config opens";
    throw new Warning("None. Name a folder, as a client's entry does; otherwise only a client's own roots count.");
  };
  return [
    ...(roots.length > 0
      ? roots.map((root): Check => ["root", () => checkRoot(root, config)])
      : [["root", noRoots] as Check]),
    [
      "state",
      // Releasing a lock that nobody holds is a write that changes nothing.
      () => store.locks.release("").then(() => (config.store ? store.location : config.stateDir)),
    ],
    ["snapshots", async () => `${formatSize(await store.snapshots.size())} of ${formatSize(config.snapshotMaxSize)}`],
    [
      "search",
      async () => {
        await hosts.fresh.searcher.count(
          toQuery({ searchPattern: "a" }),
          "files",
          __dirname,
          ["haft.js"],
          new TaskContext(),
        );
        return "ripgrep runs";
      },
    ],
    ...config.hosts.map(
      ({ rules: { alias, sudo, sudoFiles } }): Check => [
        `host ${alias}`,
        async () => {
          const { roots: remote, home } = await hosts.contact(alias);
          for (const root of remote)
            if (!(await hosts.fresh.stat(root))) fail(`${root} does not exist.`, "Create it, or correct roots.");
          if (!sudo && !sudoFiles) return "logged in";
          // Operations need only some programs, but the file tools need a shell.
          const complaint = await sudoComplaint(
            await hosts.shell(alias),
            new Guard(rules, []),
            home as string,
            sudoFiles ? ["sh", "-c", ":"] : ["-l"],
          );
          if (complaint)
            fail(
              `sudo fails: ${complaint}.`,
              `Let the login run ${sudoFiles ? "sh" : "the operations' programs"} with NOPASSWD.`,
            );
          return "logged in, and sudo works";
        },
      ],
    ),
    ...(config.jwksUri ? [["keys", () => checkKeys(config.jwksUri as string)] as Check] : []),
    ["sandbox", () => checkSandbox(config)],
    ["llm", () => checkLlm(config)],
    ["clients", checkClients],
  ];
}

/** Returns false if it failed. */
async function report([subject, run]: Check): Promise<boolean> {
  const line = (style: "green" | "yellow" | "red", mark: string, text: string): void =>
    print(`${paint(style, mark.padEnd(4))} ${subject}: ${terminalSafe(text)}`);
  try {
    line("green", "ok", await run());
    return true;
  } catch (error) {
    const text = error instanceof ToolError ? error.sentences : messageOf(error);
    if (error instanceof Warning) line("yellow", "warn", text);
    else line("red", "FAIL", text);
    return error instanceof Warning;
  }
}

/** Returns the exit code. */
export async function doctor(flags: Flags, roots: string[]): Promise<number> {
  const warnings: string[] = [];
  // Roots have a check of their own.
  const log: Log = (level, message) => void (level === "warning" && !/^root /.test(message) && warnings.push(message));
  let haft: Haft | undefined;
  let checks: Check[] = [];
  let isWell = await report([
    "config",
    async () => {
      const started = await configure(flags, roots, log);
      const { config } = started;
      await offerOf(started);
      if (config.port !== undefined) checkedSettings({ ...config, log });
      haft = await assemble(withoutRequests(started));
      checks = await checksOf(config, haft);
      if (warnings.length > 0) throw new Warning(warnings.join(" "));
      return [...config.configFiles, counted(haft.options.tools.length, "tool"), `Node ${process.versions.node}`].join(
        ", ",
      );
    },
  ]);
  for (const check of checks) isWell = (await report(check)) && isWell;
  await haft?.pipeline.close();
  return isWell ? 0 : 1;
}
