/** What the instructions and the `get-help` prompt say. */
import { ProtocolError, ProtocolErrorCode, type Server } from "@modelcontextprotocol/server";
import { offeredTools, type ServerOptions } from "./connection.ts";

export const INSTRUCTIONS =
  "Paths are absolute, relative to the first root, or alias:/path on an SSH host. Lines are 1-based, inclusive. " +
  "A result ending in more: {…} is cut: call the same tool with those arguments. " +
  "Changes are all or nothing and undoable; pass a printed rev as revision to refuse a file that has changed.";

const TOPICS: Record<string, (options: ServerOptions) => string> = {
  guidelines: () =>
    `${INSTRUCTIONS}\nNarrow before you read: outline or search first, then read a symbol or a range. Put related edits in one call.`,
  tools_overview: (options) =>
    offeredTools(options)
      .map(({ name, description }) => `${name}: ${description}`)
      .join("\n"),
  constraints: () =>
    "Only the roots can be reached. Secrets such as .env are closed, and files that make other programs run code are read-only. " +
    "Walks skip what git ignores, and outside a repository dot files, and say so. Risky changes wait for the user's yes. undo covers what local commands do to files too; with since, it takes a whole task back.",
  error_recovery: () =>
    [
      "An error starts with its code, and ends with what to try.",
      "NO_MATCH: copy oldText from the nearest lines shown. AMBIGUOUS: add a neighbouring line, or set replaceAll.",
      "STALE: read the file again. NOT_FOUND: take the suggested path. TOO_LARGE, TIMEOUT: ask for less.",
      "ACCESS_DENIED, READ_ONLY, DECLINED: do not retry; tell the user. CONFIRMATION_REQUIRED: the user runs haft approve.",
    ].join("\n"),
};
const NAMES = Object.keys(TOPICS);
const PROMPT = "get-help";

export function helpText(options: ServerOptions, topics = NAMES): string {
  return topics.map((topic) => `## ${topic}\n${TOPICS[topic]?.(options)}`).join("\n\n");
}

export function servePrompt(server: Server, options: ServerOptions): void {
  const topic = { name: "topic", description: NAMES.join(", "), required: false };
  server.setRequestHandler("prompts/list", () => ({
    prompts: [{ name: PROMPT, description: "How to use Haft's tools.", arguments: [topic] }],
  }));
  server.setRequestHandler("prompts/get", ({ params: { name, arguments: { topic: wanted } = {} } }) => {
    if (name !== PROMPT || (wanted && !NAMES.includes(wanted)))
      throw new ProtocolError(
        ProtocolErrorCode.InvalidParams,
        `The one prompt is ${PROMPT}. Topics: ${topic.description}.`,
      );
    return {
      messages: [{ role: "user", content: { type: "text", text: helpText(options, wanted ? [wanted] : NAMES) } }],
    };
  });
  server.setRequestHandler("completion/complete", ({ params: { ref, argument } }) => ({
    completion: {
      values: "name" in ref && ref.name === PROMPT ? NAMES.filter((each) => each.startsWith(argument.value)) : [],
    },
  }));
}
