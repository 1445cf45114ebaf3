/** The command line. Each command's code is loaded only when it is chosen. */

import { existsSync } from "node:fs";
import { Argument, Command, InvalidArgumentError, Option } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { messageOf } from "../base/errors.ts";
import { ALL_SETTINGS, flagOf } from "../config/settings.ts";
import { nearestName } from "../text/nearest.ts";
import { serve } from "./commands/serve.ts";
import { configure, type Flags, type Started, startUp } from "./start-up.ts";

function append(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function positive(text: string): number {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Expected a whole number above 0.");
}

function settingOptions(): Option[] {
  return ALL_SETTINGS.filter(([, { noFlag }]) => !noFlag).map(
    ([key, { help, fallback, variable, placeholder, split }]) => {
      const remarks = [split && "repeatable", fallback && `default ${fallback}`, variable].filter(Boolean).join("; ");
      const option = new Option(
        flagOf(key) + (placeholder ? ` <${placeholder}>` : ""),
        remarks ? `${help} (${remarks})` : help,
      );
      // A setting whose name starts with "no" is no negation of another.
      option.negate = false;
      // The whole stays too, in case a comma is part of a name.
      return split
        ? option.argParser((text, earlier: string[] = []) => [...earlier, ...new Set([text, ...split(text)])])
        : option;
    },
  );
}

export function createProgram(): Command {
  const program = new Command("haft")
    .description(
      "An MCP server that gives AI agents files, with one policy and undo.\nWith no command, it serves the folders DIR on stdio, or on HTTP with --port.",
    )
    .version(manifest.version, "-v, --version", "Print the version.")
    .helpOption("-h, --help", "Print this help.")
    .argument("[DIR...]")
    .option("--config <FILE>", "Read settings from a YAML or JSON file. (repeatable)", append)
    .option("--print-config", "Print the settings in force, with secrets masked, and exit.")
    // An unknown option's value may be a secret.
    .configureOutput({
      outputError: (text, write) =>
        write(
          `haft: ${text
            .replace(/^error: /, "")
            .replace(/(unknown option '[^'=]*)=.*'/, "$1=…'")
            .trim()
            .replaceAll("\n", " ")}\n`,
        ),
    });
  for (const option of settingOptions()) program.addOption(option);

  const run = async (roots: string[], command: (started: Started) => Promise<number>): Promise<void> => {
    const started = await startUp(program.opts<Flags>(), roots);
    if (started) process.exitCode = await command(started);
  };

  program.action((roots: string[]) => {
    const [first = ""] = roots;
    const meant = nearestName(
      first,
      program.commands.map((command) => command.name()),
      2,
    );
    if (meant && first.length > 3 && !existsSync(first) && !first.includes("/"))
      program.error(`${first} is neither a folder nor a command. Did you mean ${meant}?`);
    return run(roots, serve);
  });
  program
    .command("call")
    .description("Make one tool call. JSON may be - for stdin. The root defaults to the current folder.")
    .arguments("<TOOL> [JSON] [DIR...]")
    .option("--claims <JSON>", "Apply the access rules as for a token with these claims.")
    .action((tool: string, json = "{}", roots: string[], { claims }) =>
      run(roots, async ({ config, ...started }) => {
        const { callTool, parseJsonArgument } = await import("./commands/call.ts");
        return callTool(
          {
            ...started,
            config:
              config.roots.length > 0 || config.accessRules.length > 0 ? config : { ...config, roots: [process.cwd()] },
          },
          tool,
          await parseJsonArgument(json),
          claims && (await parseJsonArgument(claims)),
        );
      }),
    );
  program
    .command("history")
    .description("Show who changed what in the current project, newest first, with diffs.")
    .argument("[PATH]", "Only changes to this file or folder.")
    .option("-n, --limit <N>", "How many changes to show.", positive, 10)
    .option("--change <N>", "Show one change, whole.", positive)
    .option("--all", "In any folder.")
    .option("--by <NAME>", "Only this caller's: a user, or a token's sub.")
    .option("--no-diff", "Leave the diffs out.")
    .action((path, options) =>
      run([], async (started) => (await import("./commands/history.ts")).showHistory(started, path, options)),
    );
  program
    .command("undo")
    .description("Take back change N, or the current project's latest one that still stands. Undoing an undo redoes.")
    .argument("[N]", "The change's number, from haft history.", positive)
    .option("--all", "The latest one in any folder.")
    .option("--by <NAME>", "The latest one of this caller.")
    .option("--force", "Also where a file has changed since. That can be undone too.")
    .option("--since <X>", "Take the whole project back to a checkpoint, to before a change, or to start.")
    .option("-y, --yes", "With --since, do not ask.")
    .action((id, options) => {
      if ([id, options.since, options.by].filter(Boolean).length > 1) program.error("Pass one of N, --since and --by.");
      return run([], async (started) =>
        options.since
          ? (await import("./commands/task.ts")).undoSince(started, options)
          : (await import("./commands/undo.ts")).undoChange(started, id, options),
      );
    });
  program
    .command("checkpoint")
    .description("Name the current project's present state. With no name, list its checkpoints.")
    .argument("[NAME]")
    .option("--hook", "For a client's hook: take one named prompt, print nothing and never fail.")
    .action(async (name, { hook }) => {
      const { takeCheckpoint, takePromptCheckpoint } = await import("./commands/task.ts");
      // A hook's failure would keep the user's prompt from being sent.
      if (hook)
        await run([], takePromptCheckpoint).catch((error: unknown) =>
          process.stderr.write(`haft: no checkpoint: ${messageOf(error)}\n`),
        );
      else await run([], (started) => takeCheckpoint(started, name));
    });
  program
    .command("diff")
    .description("Show all that has changed in the current project since its latest checkpoint, or else since start.")
    .argument("[PATH]", "Only this file or folder.")
    .option(
      "--since <X>",
      "A checkpoint, a change's number, or start: where the latest connection began to change things.",
    )
    .action((path, { since }) =>
      run([], async (started) => (await import("./commands/task.ts")).showDiff(started, since, path)),
    );
  program
    .command("index")
    .description("Build or refresh the code index, and with --llm-url the summaries.")
    .argument("[DIR...]", "The current folder by default.")
    .action((roots: string[]) =>
      run(roots, async (started) => (await import("./commands/index-and-graph.ts")).buildIndex(started)),
    );
  program
    .command("graph")
    .description("Print the import graph.")
    .argument("[DIR]", "The current folder by default.")
    .addOption(new Option("--format <FORMAT>", "How to write it.").choices(["json", "mermaid", "dot"]).default("json"))
    .action((root: string | undefined, { format }) =>
      run(root ? [root] : [], async (started) =>
        (await import("./commands/index-and-graph.ts")).printGraph(started, format),
      ),
    );
  program
    .command("dashboard")
    .description("Serve the dashboard on loopback, on --port or a free one, and print its URL.")
    .argument("[DIR...]", "Folders to show besides those that have an index.")
    .action((roots: string[]) =>
      // A port from the config or a variable is meant for the MCP server.
      run(roots, async (started) =>
        (await import("./commands/dashboard.ts")).runDashboard(started, Number(program.opts().port ?? 0)),
      ),
    );
  program
    .command("approve")
    .description("Answer the calls that wait for a yes because their client cannot ask.")
    .action(() => run([], async (started) => (await import("./commands/approve.ts")).approve(started)));
  program
    .command("store")
    .description("Take the state folder's history and notes into the empty PostgreSQL database that --store names.")
    .addArgument(new Argument("<ACTION>").choices(["copy"]))
    .action(() => run([], async (started) => (await import("./commands/store.ts")).copyToStore(started)));
  program
    .command("install")
    .description("Add Haft to a client's config, with the folders and any settings that are given here.")
    .argument(
      "<CLIENT>",
      "claude-code, claude-desktop, codex, cursor, vscode, visual-studio, gemini, hermes or opencode. Any other prints a snippet.",
    )
    .argument("[DIR...]", "With none, Haft serves the project that the client starts it in.")
    .option("--project", "Write the current folder's config, not the user's.")
    .option("--name <NAME>", "The entry's name. Give an old server's to take its place.", "haft")
    .option("--instructions", "Also add a block on Haft to the current folder's AGENTS.md or CLAUDE.md.")
    .option("--hooks", "Also have the client take a checkpoint before each prompt.")
    .option("--no-skill", "Leave the agent skill out.")
    .option("--remove", "Take it all out again.")
    .option("--dry-run", "Only show the change.")
    .option("-y, --yes", "Do not ask.")
    .action(async (client: string, roots: string[], options) => {
      const flags = program.opts<Flags>();
      if (flags.printConfig) return void (await startUp(flags, roots));
      const { install } = await import("./commands/install.ts");
      process.exitCode = await install(await configure(flags, roots), { ...options, client, roots, flags });
    });
  program
    .command("doctor")
    .description("Check the config, roots, state, hosts, sandbox, LLM endpoint and clients, and say how to mend each.")
    .argument("[DIR...]")
    .action(async (roots: string[]) => {
      const flags = program.opts<Flags>();
      if (flags.printConfig) return void (await startUp(flags, roots));
      process.exitCode = await (await import("./commands/doctor.ts")).doctor(flags, roots);
    });
  return program;
}
