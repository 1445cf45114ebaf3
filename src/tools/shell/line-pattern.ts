import { messageOf } from "../../base/errors.ts";
import { clipped } from "../../base/format.ts";
import { invalid } from "../arguments.ts";

/** A test for output, on a linear-time engine, as the pattern is a model's. */
export async function linePattern(argument: string, pattern: string): Promise<(text: string) => boolean> {
  const { RE2JS } = await import("re2js");
  try {
    const compiled = RE2JS.compile(RE2JS.translateRegExp(pattern), RE2JS.MULTILINE);
    return (text) => compiled.test(text);
  } catch (error) {
    throw invalid(
      `${argument} is not a valid regex (${clipped(messageOf(error), 150)}).`,
      "Lookaround and backreferences are not supported.",
    );
  }
}
