/** `haft dashboard`. */

import { ToolError } from "../../base/errors.ts";
import { Pipeline } from "../../call/pipeline.ts";
import { Answers } from "../../dashboard/answers.ts";
import { Authors } from "../../dashboard/authors.ts";
import { serveDashboard } from "../../dashboard/server.ts";
import type { Sources } from "../../dashboard/sources.ts";
import { knownProjects } from "../../store/sqlite/known-projects.ts";
import { capabilitiesOf } from "../../tools/capabilities.ts";
import { usable } from "../../workspace/roots.ts";
import { assemble, type Haft, terminalCaller, withoutRequests } from "../assemble.ts";
import { workspaceFor } from "../project-history.ts";
import { exitAfter, shutdownSignal } from "../shutdown.ts";
import type { Started } from "../start-up.ts";
import { print } from "../terminal.ts";
import { forUndoing } from "./undo.ts";

const CLIENT = "dashboard";
/** Each has an indexer process. */
const MAX_OPEN = 3;

/** The folders that were named are the dashboard's own. Others are only visited: no request is made for them. */
function startedFor(started: Started, own: readonly string[], folder: string): Started {
  const { config } = started;
  const unaudited = { ...started, audit: undefined };
  if (own.includes(folder)) {
    const narrowed = { ...unaudited, config: { ...config, roots: [folder] } };
    // The dashboard sees past access rules, and an LLM must not.
    return started.access ? withoutRequests(narrowed) : narrowed;
  }
  const known = knownProjects(config.stateDir).find((each) => each.folder === folder);
  if (!known) throw new ToolError("NOT_FOUND", "That folder has no index.", "Run haft index in it.");
  const { deny, allow, allowSensitive, privatePaths, inProject: indexInProject } = known;
  const rules = {
    deny: [...deny, ...config.deny],
    allow: [...allow],
    allowSensitive,
    configFiles: [...privatePaths, ...config.configFiles],
  };
  return withoutRequests({
    ...unaudited,
    isVisiting: true,
    config: { ...config, ...rules, indexInProject, roots: [folder] },
  });
}

export async function runDashboard(started: Started, port: number): Promise<never> {
  const { stateDir } = started.config;
  const home = await assemble(withoutRequests(started));
  const own = usable(await home.options.roots.rootsFor());
  const caller = terminalCaller();
  /** The least recently used first. */
  const open = new Map<string, Promise<Haft>>();
  const close = async (haft: Promise<Haft>): Promise<void> => (await haft).pipeline.close();

  const sources: Sources = {
    indexed: () => [...new Set([...own, ...knownProjects(stateDir).map(({ folder }) => folder)])],
    async inProject(folder, use) {
      const haft = open.get(folder) ?? assemble(startedFor(started, own, folder));
      open.delete(folder);
      open.set(folder, haft);
      for (const [old, unused] of [...open].slice(0, -MAX_OPEN)) if (open.delete(old)) void close(unused);
      return (await haft).pipeline.read(CLIENT, { caller, client: CLIENT }, (workspace, { index }) =>
        use(workspace, index),
      );
    },
    store: home.options.store,
    authors: new Authors(home.options.store.changes),
    answers: new Answers(home.options.store.confirmations),
    workspaceFor: (roots) => workspaceFor(home, { roots }),
    taskIn: (workspace, range) => capabilitiesOf(["task"], workspace, home.options).task(range),
    masked: (text) => home.options.hosts.masks.inText(text),
    async undo({ tool, args, roots, asks, answer }) {
      const { options } = await assemble(withoutRequests(forUndoing(started, { roots })));
      const pipeline = new Pipeline({ ...options, tools: [tool], ...(asks && { confirm: "changes" }) });
      const request = { tool: tool.name, args, caller, client: CLIENT, canAsk: true, answer };
      return pipeline.call(request).finally(() => pipeline.close());
    },
  };
  print(`Dashboard: ${await serveDashboard(port, sources, started.log)}`);
  await shutdownSignal();
  return exitAfter(Promise.all([home.pipeline.close(), ...[...open.values()].map(close)]));
}
