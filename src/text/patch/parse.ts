import { ToolError } from "../../base/errors.ts";
import { splitLines } from "../lines.ts";
import { isEnvelope, parseEnvelope } from "./envelope.ts";
import type { FilePatch } from "./patch.ts";
import { parseUnified } from "./unified.ts";

function doesNothing({ action, other, mode, hunks }: FilePatch): boolean {
  const changesLines = hunks.some(({ lines }) => lines.some(({ mark }) => mark === "+" || mark === "-"));
  return action === "update" && !changesLines && mode === undefined && (other?.relation ?? "unstated") === "unstated";
}

export function parsePatch(text: string): FilePatch[] {
  // A diff of a file with a BOM has the mark in its first line.
  const lines = splitLines(text.replace(/^([-+ ]?)\uFEFF/gm, "$1"));
  const patches = isEnvelope(lines) ? parseEnvelope(lines) : parseUnified(lines);
  const idle = patches.find(doesNothing);
  if (patches.length > 0 && !idle) return patches;
  const problem = `No hunk that changes anything was recognised${idle?.path ? ` for ${idle.path}` : ""}.`;
  throw new ToolError("INVALID_INPUT", problem, "Start each hunk with @@, and mark its lines with a space, - or +.");
}
