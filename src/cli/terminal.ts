import { createInterface } from "node:readline/promises";
import { styleText } from "node:util";
import type { LineKind } from "../text/diff-lines.ts";
import { kindsOfLines } from "../text/diff-lines.ts";

type Style = Parameters<typeof styleText>[0];

export function hasTerminal(): boolean {
  return Boolean(process.stdin.isTTY);
}

function useColour(): boolean {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  if (NO_COLOR) return false;
  return FORCE_COLOR ? FORCE_COLOR !== "0" : Boolean(process.stdout.isTTY) && TERM !== "dumb";
}

export function paint(style: Style, text: string): string {
  return useColour() ? (styleText as (...args: unknown[]) => string)(style, text, { validateStream: false }) : text;
}

export function paintDiff(text: string): string {
  const styles: Partial<Record<LineKind, Style>> = { file: "bold", hunk: "cyan", added: "green", removed: "red" };
  const lines = text.split("\n");
  return kindsOfLines(lines)
    .map((kind, at) => (styles[kind] ? paint(styles[kind], lines[at] as string) : lines[at]))
    .join("\n");
}

export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

/** Anything but a clear yes is a no. Undefined if the user ends the input instead. */
export async function askYesNo(question: string): Promise<boolean | undefined> {
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  process.stderr.write(`${paintDiff(question)}\n`);
  const closed = new Promise<undefined>((resolve) => prompt.once("close", () => resolve(undefined)));
  const answer = await Promise.race([prompt.question("Allow? [y/N] ").catch(() => undefined), closed]);
  prompt.close();
  return answer === undefined ? undefined : /^y(es)?$/i.test(answer.trim());
}

export function localTime(ms: number): string {
  return new Date(ms - new Date(ms).getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace("T", " ");
}
