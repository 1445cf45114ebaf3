import { spawn } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Endpoint } from "../../src/llm/endpoint.ts";
import { temporaryFolder } from "../support/files.ts";
import { startHaft } from "../support/haft.ts";
import { startLlm } from "../support/llm.ts";
import { testWithLlama } from "../support/machine.ts";
import { freePort } from "../support/sshd.js";
import { tinyModel } from "../support/tiny-model.ts";

const endpointAt = (url, apiKey) => new Endpoint({ url, apiKey, model: "m", timeoutMs: 60_000, replyTokens: 20 });
const PROMPT = { system: "Sum up.", user: "x" };

test("Gemini's errors, which come in an array, are understood", async () => {
  const error = { code: 400, message: "API key not valid. Please pass a valid API key.", status: "INVALID_ARGUMENT" };
  const llm = await startLlm(() => ({ status: 400, raw: JSON.stringify([{ error }]) }));
  await expect(endpointAt(llm.url).complete(PROMPT)).rejects.toMatchObject({
    blame: "endpoint",
    message: `HTTP 400 ${error.message}`,
  });
});

test("thinking is switched off, unless the model cannot do without", async () => {
  const refusal = { status: 400, error: { message: "Budget 0 is invalid. This model only works in thinking mode." } };
  const llm = await startLlm(({ body }) => (body.reasoning_effort ? refusal : "Fine."));
  expect((await endpointAt(llm.url).complete(PROMPT)).text).toBe("Fine.");
  expect(llm.requests.map(({ body }) => body.reasoning_effort)).toEqual(["none", undefined]);
});

testWithLlama("a real llama-server takes the requests, and its refusals are understood", async () => {
  const [model, port] = [join(temporaryFolder(), "m.gguf"), await freePort()];
  fs.writeFileSync(model, tinyModel());
  const flags = `--port ${port} --ctx-size 4096 --parallel 1 --threads 1 --api-key k-12345 --chat-template chatml`;
  const server = spawn("llama-server", ["-m", model, ...flags.split(" ")], { stdio: "ignore" });
  onTestFinished(() => server.kill());
  const url = `http://127.0.0.1:${port}/v1`;
  const endpoint = endpointAt(url, "k-12345");
  expect(await vi.waitFor(() => endpoint.complete(PROMPT), { timeout: 60_000, interval: 300 })).toMatchObject({
    isCut: true,
    outputTokens: 20,
  });
  const schema = { type: "object", properties: { a: { enum: ["b"] } }, required: ["a"], additionalProperties: false };
  expect((await endpoint.complete({ ...PROMPT, format: { name: "f", schema } })).text).toMatch(/^\s*\{/);
  await expect(endpoint.complete({ ...PROMPT, user: "x".repeat(5000) })).rejects.toMatchObject({ blame: "size" });
  await expect(endpointAt(url, "wrong").complete(PROMPT)).rejects.toMatchObject({ blame: "endpoint" });

  const haft = await startHaft({
    files: { "a.ts": "export const a = 1;\n" },
    flags: ["--llm-url", url, "--llm-reply-tokens", "100"],
    env: { HAFT_LLM_API_KEY: "k-12345" },
  });
  // This model never comes to an end, so its reply must not be kept.
  await vi.waitFor(async () => expect(await haft.ok("overview")).toMatch(/0 of 1 file.*being cut at llmReplyTokens/), {
    timeout: 60_000,
    interval: 500,
  });
});
