/** The one entrance for every call, whatever carries it. */

import type { ToolError } from "../base/errors.ts";
import { TaskContext } from "../base/task-context.ts";
import type { Reply, Tool } from "../tools/tool.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Observer } from "./audit.ts";
import { audit } from "./audit.ts";
import type { Call, CallStep, Origin, PendingQuestion } from "./call.ts";
import { asToolError } from "./call.ts";
import { Jobs } from "./jobs.ts";
import { masking } from "./masking.ts";
import { offeredTool } from "./offered-tool.ts";
import { Pager } from "./paging.ts";
import type { RunOptions } from "./run.ts";
import { runCall } from "./run.ts";
import { Watches } from "./watches.ts";
import { withWorkspaces } from "./workspaces.ts";

export interface PipelineOptions extends RunOptions {
  tools: readonly Tool[];
  /** Has the last word on every reply. */
  reshape?: (reply: Reply) => Reply;
  structured: boolean;
  maxWatchers: number;
  /** Each is told of every call. */
  observers: Observer[];
}

export interface Request extends Omit<Call, "tool" | "trail" | "auditWhenDone"> {
  tool: string;
  onRecord?: Observer;
}

export class Pipeline {
  readonly pager: Pager;
  readonly jobs: Jobs;
  readonly watches: Watches;
  readonly #options: PipelineOptions;
  readonly #handle: CallStep<Reply | PendingQuestion>;

  constructor(options: PipelineOptions) {
    this.#options = options;
    this.pager = new Pager(options.maxResultTokens);
    this.jobs = new Jobs(options.maxCallMs, options.log);
    this.watches = new Watches(options.hosts.local, options.maxWatchers);
    const run = this.jobs.wrap((call, task) => runCall(call, task, options));
    this.#handle = this.pager.wrap<PendingQuestion>(masking(options.hosts.masks, options.structured, run));
  }

  /** Never throws. */
  async call(request: Request): Promise<Reply | PendingQuestion> {
    const reply = await this.#audited(request, (audited) =>
      this.#handle({ ...request, ...audited, tool: offeredTool(request, this.#options) }),
    ).catch((error: ToolError) => this.pager.errorReply(error, request.client));
    return "ticket" in reply ? reply : (this.#options.reshape?.(reply) ?? reply);
  }

  /** Runs a read that is not a tool call, such as an MCP resource, under the caller's policy. Throws a `ToolError`. */
  read<T>(
    name: string,
    origin: Origin,
    use: (workspace: Workspace, options: PipelineOptions) => Promise<T>,
  ): Promise<T> {
    const options = this.#options;
    return this.#audited({ ...origin, tool: name }, ({ trail }) =>
      withWorkspaces({ ...origin, trail, task: new TaskContext() }, options, (newWorkspace) =>
        use(newWorkspace(), options),
      ),
    );
  }

  /** Cancels all work, and waits for the changes among it to be rolled back. */
  async close(): Promise<void> {
    const { store, hosts, index, servers, commands } = this.#options;
    this.#options.searchIndexes.close();
    const finished = this.jobs.cancelAll();
    await Promise.all([
      finished.then(() => commands.close()).then(() => store.close()),
      finished.then(() => hosts.close()),
      index.close(),
      servers.close(),
    ]);
  }

  #audited<T>(
    request: Origin & Pick<Request, "tool" | "onRecord">,
    action: (audited: Pick<Call, "trail" | "auditWhenDone">) => Promise<T>,
  ): Promise<T> {
    const { observers, log } = this.#options;
    return audit(request, request.onRecord ? [...observers, request.onRecord] : observers, async (audited) => {
      try {
        return await action(audited);
      } catch (error) {
        throw asToolError(error, log);
      }
    });
  }
}
