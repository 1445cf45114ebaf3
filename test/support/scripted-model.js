// Runs a client against a model that follows a script, and prints what that model was last sent.
// Usage: node scripted-model.js PORT CALLS_AS_JSON PROGRAM ARGUMENT…
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const [port, calls, program, ...args] = process.argv.slice(2);
const script = JSON.parse(calls);
const textOf = (content) => (typeof content === "string" ? content : content.map((part) => part.text ?? "").join("\n"));
const typed = (type, rest) => `event: ${type}\ndata: ${JSON.stringify({ type, ...rest })}\n\n`;
const bare = (data) => `data: ${JSON.stringify(data)}\n\n`;

/** For each API: the tools and results in a request, and the events for a call or, with none, for the end. */
const APIS = {
  "/messages": {
    tools: ({ tools }) => tools.map(({ name, input_schema }) => ({ name, schema: input_schema })),
    results: ({ messages }) =>
      messages
        .flatMap(({ content }) => content)
        .flatMap((block) => (block.type === "tool_result" ? textOf(block.content) : [])),
    events: (call) => [
      typed("message_start", {
        message: {
          id: `m${call?.id}`,
          type: "message",
          role: "assistant",
          content: [],
          usage: { input_tokens: 1, output_tokens: 1 },
        },
      }),
      typed("content_block_start", {
        index: 0,
        content_block: call
          ? { type: "tool_use", id: call.id, name: call.name, input: {} }
          : { type: "text", text: "" },
      }),
      typed("content_block_delta", {
        index: 0,
        delta: call
          ? { type: "input_json_delta", partial_json: JSON.stringify(call.args) }
          : { type: "text_delta", text: "Done." },
      }),
      typed("content_block_stop", { index: 0 }),
      typed("message_delta", { delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage: { output_tokens: 1 } }),
      typed("message_stop"),
    ],
  },
  "/responses": {
    tools: ({ tools }) =>
      tools.flatMap((group) =>
        (group.tools ?? [group]).map(({ name, parameters }) => ({
          name,
          schema: parameters,
          namespace: group.tools && group.name,
        })),
      ),
    results: ({ input }) => input.flatMap((item) => (item.type === "function_call_output" ? textOf(item.output) : [])),
    events: (call) => [
      typed("response.created", { response: { id: "r" } }),
      typed("response.output_item.done", {
        item: call
          ? {
              type: "function_call",
              call_id: call.id,
              name: call.name,
              namespace: call.namespace,
              arguments: JSON.stringify(call.args),
            }
          : { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] },
      }),
      typed("response.completed", { response: { id: "r" } }),
    ],
  },
  ":streamGenerateContent": {
    tools: ({ tools }) =>
      tools
        .flatMap(({ functionDeclarations = [] }) => functionDeclarations)
        .map(({ name, parametersJsonSchema }) => ({ name, schema: parametersJsonSchema })),
    results: ({ contents }) =>
      contents
        .flatMap(({ parts }) => parts)
        .flatMap(({ functionResponse: result }) =>
          result ? String(result.response.output ?? result.response.error) : [],
        ),
    events: (call) => [
      bare({
        candidates: [
          {
            content: {
              role: "model",
              parts: [call ? { functionCall: { id: call.id, name: call.name, args: call.args } } : { text: "Done." }],
            },
            finishReason: "STOP",
          },
        ],
      }),
    ],
  },
  "/chat/completions": {
    tools: ({ tools }) => tools.map(({ function: { name, parameters } }) => ({ name, schema: parameters })),
    results: ({ messages }) => messages.flatMap(({ role, content }) => (role === "tool" ? textOf(content) : [])),
    events: (call) => [
      bare({
        choices: [
          {
            index: 0,
            delta: call
              ? {
                  tool_calls: [
                    {
                      index: 0,
                      id: call.id,
                      type: "function",
                      function: { name: call.name, arguments: JSON.stringify(call.args) },
                    },
                  ],
                }
              : { content: "Done." },
          },
        ],
      }),
      bare({ choices: [{ index: 0, delta: {}, finish_reason: call ? "tool_calls" : "stop" }] }),
      "data: [DONE]\n\n",
    ],
  },
};

let seen = { tools: [], results: [] };
const server = createServer(async (request, response) => {
  const api = APIS[Object.keys(APIS).find((ending) => request.url.split("?")[0].endsWith(ending))];
  const body = await json(request).catch(() => ({}));
  if (!api || !body.tools?.length) return response.writeHead(404).end("{}");
  const tools = api.tools(body).flatMap((tool) => {
    const [, own] = /haft_+(\w+)$/.exec(`${tool.namespace}_${tool.name}`) ?? [];
    return own ? { ...tool, own } : [];
  });
  seen = { tools, results: api.results(body) };
  const [name, callArgs] = script[seen.results.length] ?? [];
  const tool = tools.find(({ own }) => own === name);
  const events = api.events(tool && { ...tool, id: `call_${seen.results.length}`, args: callArgs });
  response.writeHead(200, { "content-type": "text/event-stream" }).end(events.join(""));
}).listen(Number(port), "127.0.0.1");
await once(server, "listening");
await once(spawn(program, args, { stdio: ["ignore", 2, 2], timeout: 150_000 }), "exit");
process.stdout.write(JSON.stringify(seen), () => process.exit());
