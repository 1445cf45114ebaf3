/** The instructions, files, and results that were too long for one page, as resources. */

import {
  ProtocolError,
  ProtocolErrorCode,
  type ReadResourceResult,
  ResourceNotFoundError,
  type Server,
} from "@modelcontextprotocol/server";
import { ToolError } from "../base/errors.ts";
import { clipped } from "../base/format.ts";
import type { PipelineOptions } from "../call/pipeline.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { ServerOptions } from "./connection.ts";
import { helpText } from "./help.ts";

const INSTRUCTIONS_URI = "internal://instructions";
const FILE = "filesystem-mcp://file/";
const RESULT = "filesystem-mcp://result/";

/** Files are resources only where a tool could read them too. */
function offersFiles({ tools }: ServerOptions): boolean {
  return tools.some(({ name }) => name === "read");
}

/** Undefined for a URI that names no file. */
export function fileIn(uri: string, options: ServerOptions): string | undefined {
  if (!offersFiles(options)) return undefined;
  if (uri.startsWith("file://")) return uri;
  try {
    return uri.startsWith(FILE) ? decodeURIComponent(uri.slice(FILE.length)) : undefined;
  } catch {
    // A bare percent sign: the path was not encoded at all.
    return uri.slice(FILE.length);
  }
}

/** Runs `use` in the caller's view, and turns its failure into the protocol's. */
export async function readAs<T>(
  method: string,
  uri: string,
  options: ServerOptions,
  use: (workspace: Workspace, options: PipelineOptions) => Promise<T>,
): Promise<T> {
  const connection = await options.connect();
  return connection.pipeline.read(method, { ...connection, client: "" }, use).catch((error: ToolError) => {
    throw error.code === "NOT_FOUND"
      ? new ResourceNotFoundError(uri, error.message)
      : new ProtocolError(ProtocolErrorCode.InvalidParams, error.message);
  });
}

async function contentOf(uri: string, options: ServerOptions): Promise<ReadResourceResult["contents"][number]> {
  if (uri === INSTRUCTIONS_URI) return { uri, mimeType: "text/markdown", text: helpText(options) };
  const path = fileIn(uri, options);
  const { pipeline, ...origin } = await options.connect();
  return readAs("resources/read", uri, options, async (workspace, { hosts }) => {
    const { wholeFile } = await import("./resource-contents.ts");
    if (path !== undefined) return { uri, ...(await wholeFile(workspace, path, hosts.masks)) };
    const text =
      uri.startsWith(RESULT) && pipeline.pager.wholeText({ ...origin, client: "" }, uri.slice(RESULT.length));
    if (text) return { uri, mimeType: "text/plain", text };
    throw new ToolError(
      "NOT_FOUND",
      `There is no resource ${clipped(uri, 200)}, or it has expired.`,
      "See the templates.",
    );
  });
}

export function serveResources(server: Server, options: ServerOptions): void {
  server.setRequestHandler("resources/list", () => ({
    resources: [
      { uri: INSTRUCTIONS_URI, name: "instructions", description: "How to use Haft.", mimeType: "text/markdown" },
    ],
  }));
  server.setRequestHandler("resources/templates/list", () => ({
    resourceTemplates: [
      ...(offersFiles(options)
        ? [{ uriTemplate: `${FILE}{+path}`, name: "file", description: "A whole file. Subscribe to hear of changes." }]
        : []),
      {
        uriTemplate: `${RESULT}{id}`,
        name: "result",
        description: "The whole of a cut result, by the id in its cursor /id:offset.",
      },
    ],
  }));
  server.setRequestHandler("resources/read", async ({ params: { uri } }) => ({
    contents: [await contentOf(uri, options)],
  }));
}
