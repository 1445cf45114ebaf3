import { operation, option } from "../operation.ts";
import { count, flag, GREP, matching, path, READ, text, word } from "../parameters.ts";

export const processes = [
  operation("ps", "All processes.", GREP, {
    keywords: "running",
    command: () => ["ps", "aux"],
    outputFilter: "secrets",
  }),
  operation(
    "ps_top",
    "The processes that use the most CPU, or memory.",
    { byMemory: flag },
    {
      keywords: "slow busy load ram eating",
      // BusyBox's ps cannot sort, and knows nothing of the CPU.
      command: ({ byMemory }) => [
        "sh",
        "-c",
        `{ ps aux --sort=-${byMemory ? "rss" : "pcpu"} || ${byMemory ? "top -bmn1 || " : ""}top -bn1; } 2>/dev/null | head -n 16`,
      ],
      outputFilter: "secrets",
    },
  ),
  operation(
    "pgrep",
    "Find processes by name.",
    { pattern: text, fullCommand: flag },
    {
      keywords: "pid running",
      command: ({ pattern, fullCommand }) => ["pgrep", fullCommand ? "-af" : "-a", "--", pattern],
      answerCodes: [1],
      outputFilter: "secrets",
    },
  ),
  operation(
    "lsof",
    "Which process has a file or port open.",
    {
      path: path.optional(),
      process: word.regex(/^[^+]/, "it cannot start with +").optional(),
      port: count(1, 65_535).optional(),
      ...GREP,
    },
    {
      keywords: "using listening locked",
      sudo: true,
      paths: () => ({ path: READ }),
      command: (args) => ["lsof", "-nPw", option("-c", args.process), args.port && ["-i", `:${args.port}`], args.path],
      answerCodes: [1],
    },
  ),
  operation(
    "kill_process",
    "Send a signal to a process.",
    { pid: count(1, 2 ** 31 - 1), signal: matching(/^[a-z\d]+$/i, "a signal such as TERM").default("TERM") },
    {
      keywords: "stop terminate stuck",
      risk: "critical",
      sudo: true,
      command: ({ pid, signal }) => ["kill", "-s", signal.toUpperCase().replace(/^SIG/, ""), pid],
    },
  ),
];
