import * as z from "zod";
import { LIMITS } from "../../base/limits.ts";
import { operation } from "../operation.ts";
import { CWD, listOf, path, READ, text, word } from "../parameters.ts";

const row = (...cells: (string | false | undefined)[]): string => cells.filter(Boolean).join("  ");

export const discovery = [
  operation(
    "list_servers",
    "The configured hosts.",
    {},
    {
      keywords: "aliases machines fleet",
      role: "hosts",
      answer: (_, all) =>
        all.map((host) => row(host.alias, host.readOnly && "(read-only)", host.description)).join("\n"),
    },
  ),
  operation("ping_server", "Whether the SSH login works.", {}, { keywords: "alive reachable connect", role: "ping" }),
  operation(
    "list_working_directories",
    "The host's named directories.",
    {},
    {
      answer: ({ directories }) =>
        Object.entries(directories)
          .map(([name, each]) => row(name, each.path, each.description))
          .join("\n"),
    },
  ),
  operation(
    "check_dependencies",
    "Which programs are installed.",
    { commands: listOf(word).min(1) },
    {
      keywords: "missing available",
      command: ({ commands }) => [
        "sh",
        "-c",
        `for p; do command -v "$p" || printf '%s: missing\\n' "$p"; done`,
        "sh",
        commands,
      ],
    },
  ),
  operation(
    "execute_batch",
    "Several operations in order, stopping at the first failure.",
    {
      commands: z
        .array(z.strictObject({ name: z.string(), arguments: z.record(z.string(), z.unknown()).optional() }))
        .min(1)
        .max(LIMITS.operationSteps),
      ...CWD,
    },
    { risk: "normal", role: "batch" },
  ),
  operation("cd", "Set the folder for later steps.", { path }, { role: "cd", paths: () => ({ path: READ }) }),
  operation(
    "execute_command",
    "Run a free shell command.",
    { command: text.min(1), ...CWD },
    { risk: "high", role: "free" },
  ),
];
