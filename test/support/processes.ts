import { spawnSync } from "node:child_process";
import { randomInt } from "node:crypto";
import { startHaft } from "./haft.ts";

export const startShell = ({ flags = [], env, ...rest } = {}) =>
  startHaft({ ...rest, flags: ["--shell", ...flags], env: { SHELL: "/bin/bash", ...env } });

/** A sleep that no other test runs, and a count of those that live. */
export function uniqueSleep() {
  const sleep = `sleep 300.${randomInt(1e9)}`;
  const commands = () => String(spawnSync("ps", ["-Aww", "-o", "args="]).stdout).split("\n");
  return { sleep, count: () => commands().filter((line) => line.trim() === sleep).length };
}

export const idIn = (text) => /\bp\d+\b/.exec(text)[0];
