/** Finds and ends all that a command has started, also what has left its group, its session or its parent. */
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { GRACE_MS } from "../shell.ts";

/** The variable by which a command's descendants are known. Under a Haft that a Haft has started, it lists both marks. */
export const MARK = "HAFT_RUN";

export interface Tree {
  /** Those that lead a session, for as long as their ids cannot have gone to others. */
  leaders: readonly number[];
  /** The start of a mark. */
  mark: string;
  /** It is left to end by itself, as it would take the others with it before their time. */
  spared?: number;
}

interface Entry {
  pid: number;
  parent: number;
  session: number;
}

const CHECK_MS = 20;
const MAX_KILL_ROUNDS = 50;

function readProc(pid: number, name: string): string {
  try {
    return fs.readFileSync(`/proc/${pid}/${name}`, "latin1");
  } catch {
    // It has ended, or is another user's.
    return "";
  }
}

/** Without zombies, which in a container may never be collected. */
function livingProcesses(): Entry[] {
  if (process.platform !== "linux")
    return [
      ...String(execFileSync("ps", ["-axo", "pid=,ppid=,pgid=,stat="])).matchAll(/(\d+) +(\d+) +(\d+) +[^Z ]/g),
    ].map(([, pid, parent, group]) => ({ pid: Number(pid), parent: Number(parent), session: Number(group) }));
  return fs.readdirSync("/proc").flatMap((name) => {
    const stat = /^\d/.test(name) ? readProc(Number(name), "stat") : "";
    const [state = "Z", parent, , session] = stat.slice(stat.lastIndexOf(")") + 2).split(" ", 4);
    return stat === "" || state === "Z" ? [] : { pid: Number(name), parent: Number(parent), session: Number(session) };
  });
}

/** `known` are earlier members, whose parents may have died since. */
export function membersOf({ leaders, mark }: Tree, known: readonly number[] = []): number[] {
  if (process.platform === "win32") return [];
  const all = livingProcesses().filter(({ pid }) => pid !== process.pid);
  const marked = new RegExp(`(^|\0)${MARK}=([^\0]* )?${mark}`);
  const members = new Set(
    all
      .filter(
        ({ pid, session }) => leaders.includes(session) || known.includes(pid) || marked.test(readProc(pid, "environ")),
      )
      .map(({ pid }) => pid),
  );
  for (const member of members) for (const { pid, parent } of all) if (parent === member) members.add(pid);
  return [...members];
}

function send(pids: readonly number[], signal: NodeJS.Signals): void {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch {
      // It has ended, or has become another user's.
    }
  }
}

export function signalTree(tree: Tree, signal: NodeJS.Signals): number[] {
  const members = membersOf(tree);
  send(
    members.filter((pid) => pid !== tree.spared),
    signal,
  );
  return members;
}

function killOnWindows(pid: number): void {
  try {
    execFileSync("taskkill", ["/T", "/F", "/PID", String(pid)], { stdio: "ignore", windowsHide: true });
  } catch {
    // It has ended.
  }
}

export async function killTree(tree: Tree): Promise<void> {
  if (process.platform === "win32") return tree.leaders.forEach(killOnWindows);
  let members = signalTree(tree, "SIGTERM");
  // A stopped process would not hear it.
  send(members, "SIGCONT");
  for (const deadline = performance.now() + GRACE_MS; members.length > 0 && performance.now() < deadline; ) {
    await delay(CHECK_MS);
    members = membersOf(tree, members);
  }
  for (let round = 0; members.length > 0 && round < MAX_KILL_ROUNDS; round++) {
    send(members, "SIGKILL");
    await delay(CHECK_MS);
    members = membersOf(tree, members);
  }
}
