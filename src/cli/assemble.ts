/** Wires a config into a working Haft. */

import { attempt, messageOf, ToolError } from "../base/errors.ts";
import { randomId } from "../base/hash.ts";
import { onHost } from "../base/host-paths.ts";
import { Pipeline, type PipelineOptions } from "../call/pipeline.ts";
import { PROFILES } from "../compat/tools/profiles.ts";
import type { HostConfig } from "../config/hosts.ts";
import { llmOptionsOf } from "../config/llm.ts";
import { defaultStateDir } from "../config/state-dir.ts";
import type { Host, LocalHost } from "../hosts/host.ts";
import { Hosts } from "../hosts/hosts.ts";
import { account } from "../hosts/local/account.ts";
import { thisMachine } from "../hosts/local/this-machine.ts";
import { usersShell } from "../hosts/local/users-shell.ts";
import { IndexClient } from "../index/worker/client.ts";
import { Journal } from "../journal/journal.ts";
import { LanguageServers } from "../lsp/language-servers.ts";
import { catalogWith } from "../ops/catalog.ts";
import { customOperation } from "../ops/custom.ts";
import type { CommandRules } from "../policy/command-rules.ts";
import { denyWarnings } from "../policy/deny-warnings.ts";
import { Rules } from "../policy/guard.ts";
import type { HostAccess } from "../policy/host-rules.ts";
import { Masks, secretsAmong } from "../policy/masks.ts";
import { SearchIndexes } from "../search/search-indexes.ts";
import { CommandRecorder } from "../snapshots/command-recorder.ts";
import { Snapshots } from "../snapshots/snapshots.ts";
import { TOOLSETS } from "../tools/toolsets.ts";
import { Caller } from "../workspace/caller.ts";
import { realPathOf } from "../workspace/real-path.ts";
import { RootResolver } from "../workspace/root-resolver.ts";
import { usable } from "../workspace/roots.ts";
import { openStore } from "./open-store.ts";
import type { Started } from "./start-up.ts";

export interface Haft {
  pipeline: Pipeline;
  options: PipelineOptions;
}

/** Each path as given and, if it is absolute, as it is with its links resolved. */
async function bothSpellings(host: Host, given: readonly string[]): Promise<string[]> {
  const spellings = new Set(given);
  for (const path of given.filter(host.paths.isAbsolute)) {
    const real = await attempt(() => realPathOf(host, path));
    if (!(real instanceof ToolError)) spellings.add(real);
  }
  return [...spellings];
}

/** What restricts commands on this machine does so on every host. */
function reachOf({ rules }: HostConfig, hasShell: boolean, local: CommandRules, { paths }: Host): HostAccess {
  const { alias, roots, deleteRoots, commands } = rules;
  const blacklist = [...local.blacklist, ...commands.blacklist];
  const spelled = (folders: readonly string[]): string[] =>
    folders.map((folder) => onHost(alias, paths.posix.resolve("/", folder), paths));
  return {
    rules: {
      ...rules,
      shell: rules.shell ?? hasShell,
      commands: { ...commands, blacklist, singleCommand: local.singleCommand || commands.singleCommand },
    },
    roots: spelled(roots.length > 0 ? roots : ["/"]),
    deleteRoots: deleteRoots && spelled(deleteRoots),
  };
}

export async function assemble(
  { config, log, sandbox, audit, isVisiting }: Started,
  host: LocalHost = thisMachine,
): Promise<Haft> {
  const boundaries = await bothSpellings(host, config.rootBoundary);
  const keyFiles = config.hosts.flatMap(({ login }) => [login, ...(login.jump ?? [])].flatMap(({ key }) => key ?? []));
  const ruleOptions = {
    home: (await bothSpellings(host, [host.home])).at(-1) as string,
    deny: await bothSpellings(host, config.deny),
    allow: await bothSpellings(host, config.allow),
    allowSensitive: config.allowSensitive,
    privatePaths: await bothSpellings(host, [
      config.stateDir,
      defaultStateDir(),
      ...config.configFiles,
      ...keyFiles,
      ...[config.auditLog ?? [], config.tlsKey ?? []].flat(),
    ]),
    boundaries,
  };
  const { commandBlacklist: blacklist, commandWhitelist: whitelist, singleCommand } = config;
  const commandRules = { blacklist, whitelist, singleCommand, isCmd: usersShell().isCmd };
  const reaches = new Map(
    config.hosts.map((each) => [each.rules.alias, reachOf(each, config.shell, commandRules, host)]),
  );
  const masks = new Masks({ showsKeys: config.allowSensitive || config.allow.length > 0 });
  masks.learn(secretsAmong(Object.entries(process.env).map(([name, value]) => `${name}=${value}`)));
  masks.learn(config.secretVariables.flatMap((name) => process.env[name] ?? []));
  const hosts = new Hosts(
    host,
    new Map(config.hosts.map(({ rules, login }) => [rules.alias, login])),
    reaches,
    async () => {
      const { LocalShell } = await import("../hosts/local/local-shell.ts");
      return new LocalShell({ secretVariables: config.secretVariables, sandbox });
    },
    masks,
  );
  const rules = new Rules({ ...ruleOptions, paths: hosts.paths }, reaches);
  if (reaches.size > 0) log(config.logDir ? "info" : "debug", `hosts: ${[...reaches.keys()].join(", ")}`);
  const roots = new RootResolver(host, config.roots, boundaries);
  for (const { path, unavailable } of await roots.rootsFor()) {
    if (unavailable && !(config.allowMissingRoots && unavailable === "does not exist"))
      log("warning", `root ${path} is unavailable: ${unavailable}`);
  }
  for (const warning of denyWarnings(rules, config.deny, usable(await roots.rootsFor()))) log("warning", warning);
  const store = await openStore(config);
  const profile = config.profile && (await PROFILES[config.profile]());
  const offered = profile?.tools ?? [...new Set(config.toolsets.flatMap((name) => TOOLSETS[name]))];
  const tools = offered.map((tool) => ({ ...tool, name: config.toolPrefix + tool.name }));
  const { readOnly, confirm, maxFileSize, maxMediaSize, maxResultTokens, maxWatchers } = config;
  const maxAgeMs = config.journalMaxAge;
  const journal = new Journal(store, hosts.fresh, { maxAgeMs, maxSize: config.journalMaxSize }, log);
  const snapshotOptions = { host, rules, store, journal, maxAgeMs, maxSize: config.snapshotMaxSize, log };
  const snapshots = new Snapshots(snapshotOptions);
  const options: PipelineOptions = {
    ...{ readOnly, confirm, maxFileSize, maxMediaSize, maxResultTokens, maxWatchers },
    tools,
    structured: config.structured,
    reshape: profile?.reshape,
    toolNames: new Set(tools.map(({ name }) => name)),
    hosts,
    rules,
    roots,
    store,
    journal,
    snapshots,
    commands: new CommandRecorder(snapshots, snapshotOptions),
    undoesCommands: !config.noCommandUndo,
    index: new IndexClient(
      {
        stateDir: config.stateDir,
        store: config.store,
        inProject: config.indexInProject,
        rules: ruleOptions,
        llm: llmOptionsOf(config),
        isVisiting,
      },
      hosts,
    ),
    searchIndexes: new SearchIndexes({ host, rules, stateDir: config.stateDir, log }),
    servers: new LanguageServers({
      host,
      rules,
      settings: Object.fromEntries(config.languageServers),
      runsCode: config.shell && !sandbox && !readOnly,
      maxMemory: config.languageServerMaxMemory,
      idleMs: config.languageServerIdleTime,
    }),
    local: { takesOperations: config.ops, takesFreeCommands: config.shell, commands: commandRules },
    catalog: catalogWith(config.operations.map(customOperation)),
    transferRoots: await bothSpellings(host, config.transferRoots),
    maxKeptSize: config.journalMaxSize,
    maxCallMs: config.maxCallTime,
    observers: audit ? [audit] : [],
    log,
  };
  return { pipeline: new Pipeline(options), options };
}

/** What a server does without waiting for a call: it rolls back a crashed change, and may start on the index. */
export async function warmUp({ options }: Haft, { config, access, log }: Started, caller: Caller): Promise<void> {
  await options.journal.recovery.beforeCall();
  if (!config.readOnly) await options.commands.catchUp();
  for (const root of config.index || config.llmUrl ? usable(await options.roots.rootsFor(caller)) : []) {
    const scope = { root, path: root, isFolder: true };
    const asking = { scope, waitMs: 0, entersSkipped: false, isUnclaimed: access !== undefined };
    await options.index.ask("nothing", undefined, asking).catch((error: unknown) => log("warning", messageOf(error)));
  }
}

/** For a command that ends too soon to see a request through. It still reports on the queue. */
export function withoutRequests(started: Started): Started {
  return { ...started, config: { ...started.config, llmConcurrency: 0 } };
}

export function connectionCaller(): Caller {
  return new Caller({ principal: account().username, id: randomId(), canCallAgain: true });
}

export function terminalCaller(): Caller {
  return new Caller({ principal: account().username, id: account().username, canCallAgain: false, isOperator: true });
}
