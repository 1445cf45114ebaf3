/** One request to an OpenAI-compatible endpoint, and what its failure means for the queue. */
import OpenAI, { APIConnectionError, APIError } from "openai";
import { messageOf, systemCode } from "../base/errors.ts";
import { clipped, withoutValues } from "../base/format.ts";

export interface LlmOptions {
  url: string;
  model: string;
  apiKey?: string;
  concurrency: number;
  timeoutMs: number;
  queueSize: number;
  dailyTokens: number;
  inputTokens: number;
  replyTokens: number;
}

export interface Prompt {
  system: string;
  user: string;
  /** Where the reply has fields. */
  format?: { name: string; schema: Record<string, unknown> };
}

export interface Completion {
  text: string;
  isCut: boolean;
  inputTokens?: number;
  outputTokens?: number;
}

/** `endpoint`: no job would fare better now. `size`: a shorter input may. `unclear`: it may be either's fault. */
type Blame = "endpoint" | "job" | "size" | "unclear";

export class LlmFailure extends Error {
  readonly blame: Blame;
  readonly retryAfterMs?: number;

  constructor(blame: Blame, message: string, retryAfterMs?: number) {
    super(message);
    this.blame = blame;
    this.retryAfterMs = retryAfterMs;
  }
}

/** Not every server takes these. One that is named in a refusal is left out from then on. */
const OPTIONAL = ["chat_template_kwargs", "reasoning_effort", "max_tokens", "temperature", "response_format"] as const;
const TOO_LONG =
  /exceed_context_size|context_length_exceeded|context (size|length|window)|prompt is too long|input token count/i;
const HINTS: Record<number, string> = {
  401: "set llmApiKey",
  403: "check llmApiKey",
  404: "check --llm-url and --llm-model",
};

function retryAfterMs(headers: Headers | undefined): number | undefined {
  const value = headers?.get("retry-after") ?? "";
  const ms = /^[\d.]+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return ms >= 0 ? ms : undefined;
}

/** Ollama and Gemini speak of thinking where they mean `reasoning_effort`. */
function isNamed(option: string, refusal: string): boolean {
  return refusal.includes(option) || (option === "reasoning_effort" && /\bthink|reasoning/i.test(refusal));
}

/** Gemini wraps an error in an array, in which the library finds no message. */
const fetchUnwrapped: typeof fetch = async (...request) => {
  const response = await fetch(...request);
  return response.ok ? response : new Response((await response.text()).replace(/^\s*\[(.*)\]\s*$/s, "$1"), response);
};

function innermost(error: unknown): unknown {
  return error instanceof Error && error.cause ? innermost(error.cause) : error;
}

export class Endpoint {
  readonly #options: LlmOptions;
  readonly #client: OpenAI;
  readonly #refused = new Set<string>();

  constructor(options: LlmOptions) {
    this.#options = options;
    // Nothing is taken from the OPENAI_ variables, which are meant for another address.
    this.#client = new OpenAI({
      baseURL: options.url,
      apiKey: options.apiKey ?? "none",
      organization: null,
      project: null,
      defaultHeaders: options.apiKey ? undefined : { Authorization: null },
      fetchOptions: { redirect: "error" },
      fetch: fetchUnwrapped,
      maxRetries: 0,
      logLevel: "off",
      timeout: 2 * options.timeoutMs,
    });
  }

  /** Throws an `LlmFailure`. */
  async complete(prompt: Prompt, stop?: AbortSignal): Promise<Completion> {
    const { model, replyTokens, timeoutMs } = this.#options;
    const { system, user, format } = prompt;
    const optional = Object.entries({
      chat_template_kwargs: { enable_thinking: false },
      reasoning_effort: "none",
      [this.#refused.has("max_tokens") ? "max_completion_tokens" : "max_tokens"]: replyTokens,
      temperature: 0,
      response_format: format && { type: "json_schema", json_schema: { ...format, strict: true } },
    }).filter(([name, value]) => value !== undefined && !this.#refused.has(name));
    const messages = [{ role: "system", content: system } as const, { role: "user", content: user } as const];
    // The library's own time-out ends with the headers.
    const timeout = AbortSignal.timeout(timeoutMs);
    try {
      const signal = AbortSignal.any(stop ? [timeout, stop] : [timeout]);
      const reply = await this.#client.chat.completions.create(
        { model, messages, ...Object.fromEntries(optional) },
        { signal },
      );
      const choice = reply?.choices?.[0];
      if (!choice) throw new LlmFailure("unclear", "the answer is no chat completion; check --llm-url");
      return {
        text: this.#redacted(typeof choice.message?.content === "string" ? choice.message.content : ""),
        isCut: choice.finish_reason === "length",
        inputTokens: Number(reply.usage?.prompt_tokens) || undefined,
        outputTokens: Number(reply.usage?.completion_tokens) || undefined,
      };
    } catch (error) {
      const isRefusal =
        error instanceof APIError && (error.status === 400 || error.status === 422) && !TOO_LONG.test(error.message);
      const unwanted =
        isRefusal && OPTIONAL.find((name) => optional.some(([sent]) => sent === name) && isNamed(name, error.message));
      if (!unwanted)
        throw timeout.aborted
          ? new LlmFailure("unclear", `no answer within ${timeoutMs / 1000} s`)
          : this.#asToolError(error);
      this.#refused.add(unwanted);
      return this.complete(prompt, stop);
    }
  }

  #asToolError(error: unknown): LlmFailure {
    if (error instanceof LlmFailure) return error;
    const said = (text: string): string => clipped(this.#redacted(text).replace(/\s+/g, " "), 160);
    if (error instanceof APIConnectionError) {
      const cause = systemCode(innermost(error)) ?? said(messageOf(innermost(error)));
      return new LlmFailure("endpoint", `${new URL(this.#options.url).host} cannot be reached (${cause})`);
    }
    if (!(error instanceof APIError) || !error.status)
      return new LlmFailure("unclear", `the answer is broken (${said(messageOf(error))})`);
    const { status, code, type, message, headers } = error;
    const problem = `HTTP ${said(message)}${HINTS[status] ? `; ${HINTS[status]}` : ""}`;
    if (status === 413 || TOO_LONG.test(`${code} ${type} ${message}`)) return new LlmFailure("size", problem);
    // Gemini refuses a key with 400.
    if (status === 400 && /API key/i.test(message)) return new LlmFailure("endpoint", problem);
    const blame = status === 400 || status === 422 ? "job" : status === 500 || status === 504 ? "unclear" : "endpoint";
    return new LlmFailure(blame, problem, retryAfterMs(headers));
  }

  #redacted(text: string): string {
    const { apiKey } = this.#options;
    return apiKey ? withoutValues(text, [apiKey]) : text;
  }
}
