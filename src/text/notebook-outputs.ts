/** What a notebook's cell has printed and drawn. */

import { stripVTControlCharacters } from "node:util";
import * as z from "zod";

export const multiline = z.union([z.string(), z.array(z.string()).transform((lines) => lines.join(""))]);
export const outputSchema = z.object({
  name: z.string().optional(),
  text: multiline.optional(),
  traceback: z.array(z.string()).optional(),
  data: z.record(z.string(), z.unknown()).optional(),
});
type Output = z.infer<typeof outputSchema>;

export const PLOT_LINE = "# output (image)";
const SHOWN_TYPES = ["image/png", "image/jpeg", "text/markdown", "text/latex", "text/plain"];

/** As a terminal would leave it: a progress bar draws over its own line. */
function lastState(printed: string): string {
  const lines: string[] = [];
  for (const line of printed.split(/\r*\n/)) {
    const [first = "", ...rest] = line.split("\x1b[A");
    lines.push(first);
    for (const again of rest) lines.splice(-2, 2, `${lines.at(-2) ?? ""}\r${again}`);
  }
  return lines
    .map((line) => stripVTControlCharacters(line.split(/[\r\b]+/).findLast((state) => state.trim()) ?? ""))
    .join("\n")
    .trimEnd();
}

/** Returns the text, and for each `PLOT_LINE` in it the image, in base64. */
export function showOutputs(outputs: readonly Output[]): { text: string; images: string[] } {
  const [joined, images]: [Output[], string[]] = [[], []];
  // A stream comes in as many pieces as it was flushed in.
  for (const output of outputs) {
    const last = joined.at(-1);
    if (output.name !== undefined && last?.name === output.name) last.text = (last.text ?? "") + (output.text ?? "");
    else joined.push({ ...output });
  }
  const texts = joined.map(({ text, traceback, data = {} }) => {
    const type = SHOWN_TYPES.find((each) => each in data);
    const value = multiline.safeParse(data[type ?? ""]).data ?? "";
    if (type?.startsWith("image") && images.push(value)) return `${PLOT_LINE}\n`;
    const others = Object.keys(data).filter((each) => !SHOWN_TYPES.includes(each));
    const body = lastState(text ?? traceback?.join("\n") ?? value);
    return `# output${others.length > 0 ? ` (${others.join(", ")} not shown)` : ""}\n${body && `${body}\n`}`;
  });
  return { text: texts.join(""), images };
}
