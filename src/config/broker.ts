/** FileScopeMCP's `broker.json`, which holds the settings for summaries under other names. */
import type { Environment } from "./config-file.ts";
import { endpointUrl, LLM_SETTINGS } from "./llm.ts";
import type { Values } from "./settings.ts";
import { choice, fields, integer, text, type ValueType } from "./value-types.ts";

const ANTHROPIC_URL = "https://api.anthropic.com/v1";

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
