/** Passes a call about a process, a job or a held page to the replica that has it. */

import paths from "node:path";
import { ToolError } from "../base/errors.ts";
import type { PendingQuestion } from "../call/call.ts";
import type { Pipeline, Request } from "../call/pipeline.ts";
import { Permit, type PermitData } from "../policy/permit.ts";
import type { Replicas } from "../store/replicas.ts";
import type { Reply } from "../tools/tool.ts";
import type { Callers } from "./callers.ts";

type Answer = Reply | PendingQuestion;
interface Passed extends Pick<Request, "tool" | "args" | "client" | "address" | "canAsk" | "answer"> {
  principal: string;
  permit?: PermitData;
}

const listed = (answer?: Answer): object[] =>
  (answer && "text" in answer && (answer.structured as { processes?: object[] })?.processes) || [];

export class Relay {
  readonly #pipeline: Pipeline;
  readonly #replicas: Replicas;

  constructor(pipeline: Pipeline, replicas: Replicas, callers: Callers) {
    [this.#pipeline, this.#replicas] = [pipeline, replicas];
    replicas.serve((passed) => {
      const { principal, permit, ...rest } = passed as Passed;
      return pipeline.call({ ...rest, caller: callers.of(principal), permit: permit && new Permit(permit, paths) });
    });
  }

  async call(request: Request): Promise<Answer> {
    const { cursor, id } = (request.args ?? {}) as Record<string, unknown>;
    const [, held, holder] = /^(\/.*)@(\w+)$/.exec(String(cursor)) ?? [];
    const own = held ? { ...request, args: { ...(request.args as object), cursor: held } } : request;
    const replica = holder ?? /^p\d+@(\w+)$/.exec(String(id))?.[1];
    if (!id && !cursor && request.tool.endsWith("process_status")) return this.#listAll(request);
    if (!replica || replica === this.#replicas.self) return this.#pipeline.call(own);
    const answer = await this.#ask(replica, own);
    // A page can be made again.
    if (answer || held) return answer ?? this.#pipeline.call(own);
    return {
      text: new ToolError("NOT_FOUND", `Process ${id} has ended with its replica.`, "Start it again.").message,
      isError: true,
    };
  }

  async #ask(
    replica: string,
    { tool, args, client, address, canAsk, answer, caller, permit }: Request,
  ): Promise<Answer | undefined> {
    const passed: Passed = {
      tool,
      args,
      client,
      address,
      canAsk,
      answer,
      principal: caller.principal,
      permit: permit?.data,
    };
    return this.#replicas.ask(replica, passed).then(
      (answered) => answered as Answer | undefined,
      (error: Error) => ({ text: error.message, isError: true }),
    );
  }

  async #listAll(request: Request): Promise<Answer> {
    const others = await this.#replicas.others().catch((error: Error) => error);
    if (others instanceof Error) return { text: others.message, isError: true };
    const answers = await Promise.all([
      this.#pipeline.call(request),
      ...others.map((each) => this.#ask(each, request)),
    ]);
    const some = answers.filter((each) => listed(each).length > 0) as Reply[];
    return some.length === 0
      ? answers[0]
      : { text: some.map(({ text }) => text).join("\n"), structured: { processes: some.flatMap(listed) } };
  }
}
