import * as z from "zod";
import { operation } from "../operation.ts";
import { CWD, GREP, path, READ, text, word } from "../parameters.ts";

const SUMMARY = 'echo "user: $(id -un)"; echo "uptime:$(uptime)"; echo "kernel: $(uname -a)"; free -m';

export const system = [
  operation(
    "get_system_info",
    "User, uptime, kernel and memory.",
    {},
    {
      keywords: "overview health slow",
      command: () => ["sh", "-c", SUMMARY],
    },
  ),
  operation("hostname", "The machine's name.", GREP, { command: () => ["hostname"] }),
  operation("id", "The login's user and groups.", GREP, { keywords: "whoami", command: () => ["id"] }),
  operation(
    "uname",
    "Kernel and architecture.",
    { all: z.boolean().default(true), ...GREP },
    {
      keywords: "version os",
      command: ({ all }) => ["uname", all ? "-a" : "-s"],
    },
  ),
  operation("uptime", "Time since boot, and load.", GREP, {
    keywords: "cpu slow busy rebooted",
    command: () => ["uptime"],
  }),
  operation("free", "Memory and swap in use, in MB.", GREP, {
    keywords: "ram oom slow",
    command: () => ["free", "-m"],
  }),
  operation("env", "Environment variables, with secrets masked.", GREP, {
    command: () => ["env"],
    outputFilter: "secrets",
  }),
  operation("pwd", "The folder that commands run in.", CWD, { command: () => ["pwd"] }),
  operation("echo", "Print text as it is.", { text }, { command: (args) => ["printf", "%s\\n", args.text] }),
  operation(
    "which",
    "Where a program is.",
    { commandName: word, ...GREP },
    {
      keywords: "installed",
      command: ({ commandName }) => ["command", "-v", commandName],
    },
  ),
  operation("mount", "Mounted file systems.", GREP, { keywords: "disk volume readonly", command: () => ["mount"] }),
  operation("df_h", "Free space on each disk.", GREP, {
    keywords: "full usage storage left",
    command: () => ["df", "-h"],
  }),
  operation("df_inode", "Free inodes on each disk.", GREP, { keywords: "full space", command: () => ["df", "-i"] }),
  operation(
    "du_sh",
    "The disk space that a path takes.",
    { path, ...GREP },
    {
      keywords: "full usage size big folder",
      paths: () => ({ path: READ }),
      command: (args) => ["du", "-sh", args.path],
    },
  ),
  operation(
    "du_largest",
    "What takes the most disk space in a folder, in KB.",
    { path },
    {
      keywords: "full usage size big biggest",
      paths: () => ({ path: READ }),
      command: (args) => ["sh", "-c", 'du -akx -d 2 "$1" 2>/dev/null | sort -rn | head -n 30', "sh", args.path],
      outputFilter: "paths",
    },
  ),
  operation("nvidia_smi", "GPU use.", {}, { keywords: "cuda graphics", command: () => ["nvidia-smi"] }),
];
