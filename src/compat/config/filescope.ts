/** FileScopeMCP's `broker.json`, which holds the settings for summaries under other names. */
import * as z from "zod";
import type { Environment } from "../../config/config-file.ts";
import { endpointUrl, LLM_SETTINGS } from "../../config/llm.ts";
import { choice, fields, integer, parseValue, text } from "../../config/schemas.ts";
import type { Values } from "../../config/settings.ts";

const ANTHROPIC_URL = "https://api.anthropic.com/v1";

export function isBrokerFile(values: Record<string, unknown>): boolean {
  return (
    ["llm", "jobTimeoutMs", "maxQueueSize"].some((key) => Object.hasOwn(values, key)) &&
    Object.keys(values).every((key) => /^(llm|maxQueueSize|\w+Ms|[_$].*)$/.test(key))
  );
}

export function fromBroker(values: unknown, environment: Environment): Partial<Values> {
  const endpoint = {
    provider: choice(["openai-compatible", "anthropic"]),
    model: text,
    baseURL: endpointUrl,
    apiKey: z.coerce.string(),
    maxTokensPerCall: LLM_SETTINGS.llmReplyTokens.type,
  };
  const top = {
    llm: fields(endpoint, [], "ignore"),
    jobTimeoutMs: integer(1, 86_400_000),
    maxQueueSize: LLM_SETTINGS.llmQueueSize.type,
  };
  const { llm = {}, jobTimeoutMs, maxQueueSize } = parseValue(fields(top, [], "ignore"), values);
  const isAnthropic = llm.provider === "anthropic";
  return {
    llmUrl: llm.baseURL ?? (isAnthropic ? ANTHROPIC_URL : undefined),
    llmModel: llm.model ?? "llm-model",
    llmApiKey: llm.apiKey || (isAnthropic && environment.ANTHROPIC_API_KEY) || undefined,
    llmReplyTokens: llm.maxTokensPerCall,
    llmTimeout: jobTimeoutMs,
    llmQueueSize: maxQueueSize,
  };
}
