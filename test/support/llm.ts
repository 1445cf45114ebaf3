import { once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

const REPLIES = {
  summary: (name) => `Handles the ${name} chores.`,
  concepts: (name) => JSON.stringify({ purpose: `Serves ${name}.`, concepts: ["zeppelin", "mooring"] }),
  impact: () => JSON.stringify({ risk: "high", summary: "Callers must adapt.", breaking: ["a new argument"] }),
};

/**
 * A chat-completions server on loopback. `reply` gets each request, and may return a message's content,
 * `{ status, error, headers }`, `{ raw }`, or nothing for a good answer.
 */
export async function startLlm(reply = () => undefined, port = 0) {
  const llm = { requests: [], reply, running: 0, mostRunning: 0 };
  const server = http.createServer(async (request, response) => {
    const body = await json(request);
    const prompt = body.messages.at(-1).content;
    const [kind, name] = [body.response_format?.json_schema.name ?? "summary", /name="(.*)"/.exec(prompt)?.[1]];
    const seen = { kind, name, prompt, body, url: request.url, headers: request.headers, at: Date.now() };
    llm.requests.push(seen);
    llm.mostRunning = Math.max(llm.mostRunning, ++llm.running);
    const answer = (await llm.reply(seen)) ?? REPLIES[kind](name);
    llm.running--;
    const { status = 200, error, headers, raw } = answer;
    const completion = {
      object: "chat.completion",
      choices: [{ index: 0, finish_reason: "stop", message: { role: "assistant", content: answer } }],
      usage: { prompt_tokens: 90, completion_tokens: 10, total_tokens: 100 },
    };
    response.writeHead(status, { "content-type": "application/json", ...headers });
    response.end(raw ?? JSON.stringify(error ? { error } : completion));
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  const url = `http://127.0.0.1:${server.address().port}/v1`;
  const asked = () => llm.requests.map(({ kind, name }) => `${kind} ${name}`);
  return Object.assign(llm, { url, port: server.address().port, flags: ["--llm-url", url], asked, stop });
}
