/** Masks secrets on their way out, and keeps a mask from being written back over one. */
import { ToolError } from "../base/errors.ts";
import { MASK } from "../base/format.ts";
import type { Step } from "../base/plan.ts";
import { readFile } from "../hosts/reading.ts";
import { decodeFile } from "../text/codec.ts";
import { splitLines, toLf, trimmed } from "../text/lines.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Question, Result } from "./reply.ts";

const NOTE = `${MASK} stands for a secret.`;

/** A question goes to the user, who must see exactly what would be done. */
export function masked(ending: Result | Question | ToolError, mask: (text: string) => string): typeof ending {
  if (ending instanceof ToolError) {
    const [problem, next] = [mask(ending.problem), mask(ending.next)];
    const isSame = problem === ending.problem && next === ending.next;
    return isSame ? ending : new ToolError(ending.code, problem, `${next} ${NOTE}`, ending.cause);
  }
  if ("question" in ending) return ending;
  const [text, notes] = [mask(ending.text), ending.notes.map(mask)];
  if (text === ending.text && notes.every((note, at) => note === ending.notes[at])) return ending;
  const data = JSON.parse(JSON.stringify(ending.data), (_, value: unknown) =>
    typeof value === "string" ? mask(value) : value,
  );
  return { ...ending, text, data, notes: ending.repeatable ? [...notes, NOTE] : notes };
}

export async function refuseMaskedWrites(steps: readonly Step[], workspace: Workspace): Promise<void> {
  const { host, hosts } = workspace.context;
  for (const { path, before, content } of steps) {
    if (before?.kind !== "file" || content?.from !== "bytes" || !content.bytes.includes(MASK)) continue;
    if (before.size > workspace.settings.maxFileSize) continue;
    const linesOf = (text: string): string[] => splitLines(toLf(text)).map(trimmed);
    const [old, now] = [
      toLf(await decodeFile(await readFile(host, path))),
      new Set(linesOf(await decodeFile(content.bytes))),
    ];
    const real = linesOf(old);
    for (const shown of [hosts.masks.inText(old), hosts.masks.inOutput(old)]) {
      const lost = linesOf(shown).findIndex(
        (line, at) => line !== real[at] && now.has(line) && !now.has(real[at] as string),
      );
      if (lost >= 0)
        throw new ToolError(
          "INVALID_INPUT",
          `That would write ${MASK} over the secret in line ${lost + 1} of ${workspace.show(path)}.`,
          "Edit around it; to remove it on purpose, use another placeholder.",
        );
    }
  }
}
