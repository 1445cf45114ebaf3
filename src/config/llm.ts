/** The settings for summaries. */

import { readFileSync } from "node:fs";
import type { LlmOptions } from "../llm/endpoint.ts";
import { converted, duration, integer, type Setting, text, url } from "./schemas.ts";
import type { Values } from "./settings.ts";

const WSL_HOST = "wsl-host";

/** Under WSL2, that is Windows. The table writes an address as hex, last byte first. */
function defaultGateway(): string | undefined {
  try {
    const hex = /^\S+\s+0{8}\s+([\dA-F]{8})\s/m.exec(readFileSync("/proc/net/route", "utf8"))?.[1];
    return hex && Buffer.from(hex, "hex").reverse().join(".");
  } catch {
    return undefined;
  }
}

export const endpointUrl = converted(url, (typed) => {
  const parsed = new URL(typed);
  if (parsed.username || parsed.password || parsed.search)
    throw new Error("expected a URL with no password or query; a key goes in llmApiKey");
  if (parsed.hostname === WSL_HOST) parsed.hostname = defaultGateway() ?? WSL_HOST;
  return parsed.origin + (parsed.pathname.replace(/(\/chat\/completions)?\/*$/, "") || "/v1");
});

export const LLM_SETTINGS = {
  llmUrl: {
    help: "An OpenAI-compatible endpoint that writes summaries. Your code is sent to it.",
    type: endpointUrl,
    placeholder: "URL",
    variable: "HAFT_LLM_URL",
  },
  llmModel: {
    help: "The model to ask for.",
    type: text,
    placeholder: "NAME",
    fallback: "default",
    variable: "HAFT_LLM_MODEL",
  },
  llmApiKey: { help: "The endpoint's key.", type: text, variable: "HAFT_LLM_API_KEY", secret: true, noFlag: true },
  llmConcurrency: {
    help: "Requests at once, from all of your Haft processes together.",
    type: integer(1, 64),
    fallback: "1",
  },
  llmTimeout: { help: "How long one request may take.", type: duration(100, 3_600_000), fallback: "2m" },
  llmQueueSize: {
    help: "The most jobs that wait for one project. The rest follow as these are done.",
    type: integer(1, 100_000),
    fallback: "1000",
  },
  llmDailyTokens: {
    help: "No request starts once this many tokens are spent in a UTC day.",
    type: integer(1, 1e12),
    fallback: "5000000",
  },
  llmInputTokens: {
    help: "A longer file is sent as its start and its outline.",
    type: integer(250, 1_000_000),
    fallback: "6000",
  },
  llmReplyTokens: { help: "The longest reply, reasoning included.", type: integer(16, 1_000_000), fallback: "1024" },
} satisfies Record<string, Setting>;

export function llmOptionsOf(values: Pick<Values, keyof typeof LLM_SETTINGS>): LlmOptions | undefined {
  if (!values.llmUrl) return undefined;
  return {
    url: values.llmUrl,
    model: values.llmModel,
    apiKey: values.llmApiKey,
    concurrency: values.llmConcurrency,
    timeoutMs: values.llmTimeout,
    queueSize: values.llmQueueSize,
    dailyTokens: values.llmDailyTokens,
    inputTokens: values.llmInputTokens,
    replyTokens: values.llmReplyTokens,
  };
}
