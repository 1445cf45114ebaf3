/** Wires a config into a working Haft. */

import { setFlagsFromString } from "node:v8";
import { attempt, ToolError } from "../base/errors.ts";
import { randomId } from "../base/hash.ts";
import { defaultStateDir } from "../config/state-dir.ts";
import type { Host } from "../hosts/host.ts";
import { account } from "../hosts/local/account.ts";
import { localHost } from "../hosts/local/local-host.ts";
import { IndexClient } from "../index/client.ts";
import { LazyJournal } from "../journal/lazy-journal.ts";
import { Caller } from "../pipeline/caller.ts";
import { Pipeline, type PipelineOptions } from "../pipeline/pipeline.ts";
import { Reach } from "../pipeline/reach.ts";
import { denyWarnings } from "../policy/deny-warnings.ts";
import { Rules } from "../policy/guard.ts";
import { TOOLSETS } from "../tools/toolsets.ts";
import { usable } from "../workspace/roots.ts";
import { realSpelling } from "../workspace/spelling.ts";
import type { Started } from "./start-up.ts";

export interface Haft {
  pipeline: Pipeline;
  options: PipelineOptions;
}

/** Each path as given and, if it is absolute, as it is with its links resolved. */
async function bothSpellings(host: Host, given: readonly string[]): Promise<string[]> {
  const spellings = new Set(given);
  for (const path of given.filter(host.paths.isAbsolute)) {
    const real = await attempt(() => realSpelling(host, path));
    if (!(real instanceof ToolError)) spellings.add(real);
  }
  return [...spellings];
}

export async function assemble({ config, log, sandbox }: Started, host: Host = localHost): Promise<Haft> {
  // V8 would let its young generation grow past 100 MB under load, and seldom give that back.
  setFlagsFromString("--semi-space-growth-factor=1");
  const boundary = config.rootBoundary && (await bothSpellings(host, [config.rootBoundary])).at(-1);
  const ruleOptions = {
    home: (await bothSpellings(host, [host.home])).at(-1) as string,
    deny: await bothSpellings(host, config.deny),
    allow: await bothSpellings(host, config.allow),
    allowSensitive: config.allowSensitive,
    privatePaths: await bothSpellings(host, [config.stateDir, defaultStateDir(), ...config.configFiles]),
    boundary,
  };
  const rules = new Rules({ ...ruleOptions, paths: host.paths });
  const reach = new Reach(host, config.roots, boundary);
  for (const { path, unavailable } of await reach.rootsFor()) {
    if (unavailable && !(config.allowMissingRoots && unavailable === "does not exist"))
      log("warning", `root ${path} is unavailable: ${unavailable}`);
  }
  for (const warning of denyWarnings(rules, config.deny, usable(await reach.rootsFor()))) log("warning", warning);
  const tools = [...new Set(config.toolsets.flatMap((name) => TOOLSETS[name]))];
  const options: PipelineOptions = {
    ...config,
    tools,
    toolNames: new Set(tools.map(({ name }) => name)),
    host,
    rules,
    reach,
    journal: new LazyJournal(
      { stateDir: config.stateDir, maxAgeMs: config.journalMaxAge, maxSize: config.journalMaxSize },
      host,
      log,
    ),
    index: new IndexClient({ stateDir: config.stateDir, inProject: config.indexInProject, rules: ruleOptions }),
    async openShell() {
      const { LocalShell } = await import("../hosts/local/local-shell.ts");
      return new LocalShell({ secretVariables: config.secretVariables, sandbox });
    },
    commandRules: {
      blacklist: config.commandBlacklist,
      whitelist: config.commandWhitelist,
      singleCommand: config.singleCommand,
    },
    maxKeptSize: config.journalMaxSize,
    maxCallMs: config.maxCallTime,
    log,
  };
  return { pipeline: new Pipeline(options), options };
}

export function connectionCaller(): Caller {
  return new Caller({ principal: account().username, id: randomId(), client: "An agent", lasting: true });
}

export function terminalCaller(): Caller {
  return new Caller({ principal: account().username, id: account().username, client: "command line", lasting: false });
}
