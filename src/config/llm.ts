/** The settings for summaries, and FileScopeMCP's `broker.json`, which holds the same under other names. */
import { readFileSync } from "node:fs";
import type { LlmOptions } from "../llm/endpoint.ts";
import type { Environment } from "./config-file.ts";
import type { Values } from "./settings.ts";
import { choice, duration, fields, integer, type Setting, text, url, type ValueType } from "./value-types.ts";

const WSL_HOST = "wsl-host";
const ANTHROPIC_URL = "https://api.anthropic.com/v1";

/** Under WSL2, that is Windows. The table writes an address as hex, last byte first. */
function defaultGateway(): string | undefined {
  try {
    const hex = /^\S+\s+0{8}\s+([\dA-F]{8})\s/m.exec(readFileSync("/proc/net/route", "utf8"))?.[1];
    return hex && Buffer.from(hex, "hex").reverse().join(".");
  } catch {
    return undefined;
  }
}

const endpointUrl: ValueType<string> = {
  placeholder: "URL",
  parse(raw, base) {
    const parsed = new URL(url.parse(raw, base));
    if (parsed.username || parsed.password || parsed.search)
      throw new Error("expected a URL with no password or query; a key goes in llmApiKey");
    if (parsed.hostname === WSL_HOST) parsed.hostname = defaultGateway() ?? WSL_HOST;
    return parsed.origin + (parsed.pathname.replace(/(\/chat\/completions)?\/*$/, "") || "/v1");
  },
};

export const LLM_SETTINGS = {
  llmUrl: {
    help: "An OpenAI-compatible endpoint that writes summaries. Your code is sent to it.",
    type: endpointUrl,
    variable: "HAFT_LLM_URL",
  },
  llmModel: {
    help: "The model to ask for.",
    type: { ...text, placeholder: "NAME" },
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

const { llmReplyTokens, llmQueueSize } = LLM_SETTINGS;
const BROKER = fields(
  {
    llm: fields(
      {
        provider: choice(["openai-compatible", "anthropic"]),
        model: text,
        baseURL: endpointUrl,
        apiKey: { parse: (raw) => String(raw) || undefined } satisfies ValueType<string | undefined>,
        maxTokensPerCall: llmReplyTokens.type,
      },
      [],
      "ignore",
    ),
    jobTimeoutMs: integer(1, 86_400_000),
    maxQueueSize: llmQueueSize.type,
  },
  [],
  "ignore",
);

export function isBrokerFile(values: Record<string, unknown>): boolean {
  return (
    ["llm", "jobTimeoutMs", "maxQueueSize"].some((key) => Object.hasOwn(values, key)) &&
    Object.keys(values).every((key) => /^(llm|maxQueueSize|\w+Ms|[_$].*)$/.test(key))
  );
}

export function fromBroker(values: unknown, environment: Environment): Partial<Values> {
  const { llm = {}, jobTimeoutMs, maxQueueSize } = BROKER.parse(values, "");
  const isAnthropic = llm.provider === "anthropic";
  return {
    llmUrl: llm.baseURL ?? (isAnthropic ? ANTHROPIC_URL : undefined),
    llmModel: llm.model ?? "llm-model",
    llmApiKey: llm.apiKey ?? ((isAnthropic && environment.ANTHROPIC_API_KEY) || undefined),
    llmReplyTokens: llm.maxTokensPerCall,
    llmTimeout: jobTimeoutMs,
    llmQueueSize: maxQueueSize,
  };
}
