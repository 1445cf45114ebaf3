import * as z from "zod";
import { ToolError } from "../../base/errors.ts";
import { abridged, counted } from "../../base/format.ts";
import { LIMITS } from "../../base/limits.ts";
import { printable } from "../../policy/path-syntax.ts";
import { invalid, optionalText } from "../arguments.ts";
import { readingTool } from "../tool.ts";

/** It stays on with --read-only, because it touches nothing but the caller's own memory. */
export const scratch = readingTool({
  name: "scratch",
  description: "Keep text under a key for this connection.",
  needs: [],
  remembers: true,
  uses: ["scratch"],
  input: z.strictObject({
    action: z.enum(["set", "get", "delete", "list"]),
    key: z.string().max(200).optional(),
    value: optionalText,
    cursor: optionalText,
  }),
  output: z.object({ value: optionalText, keys: z.array(z.string()).optional() }),

  async run({ action, key, value }, { scratch: memory }) {
    const values = new Map(memory.entries());
    const keys = [...values.keys()].map(printable);
    if (action === "list") return { data: { keys } };
    if (!key || (action === "set" && value === undefined))
      throw invalid(`${key ? "value" : "key"} is missing.`, `${action} needs it.`);
    if (action === "set") {
      const after = new Map(values).set(key, value as string);
      const size = [...after.values()].reduce((sum, { length }) => sum + length, 0);
      if (after.size > LIMITS.scratchKeys || size > LIMITS.scratchCharacters) {
        const limit = `${counted(LIMITS.scratchKeys, "key")} and ${counted(LIMITS.scratchCharacters, "character")}`;
        throw new ToolError("TOO_LARGE", `Scratch holds at most ${limit}.`, "Delete some, or use a file.");
      }
      memory.set(key, value as string);
    } else if (!values.has(key)) {
      const next = keys.length > 0 ? `Keys: ${abridged(keys, 20)}.` : "There are none.";
      throw new ToolError("NOT_FOUND", `There is no key ${printable(key)}.`, next);
    }
    if (action === "delete") memory.delete(key);
    return { data: { value: action === "get" ? values.get(key) : undefined } };
  },

  render: ({ value, keys }) => (keys ? keys.join("\n") || "No keys." : value === "" ? "(empty)" : (value ?? "Done.")),
});
