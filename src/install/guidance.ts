/** What tells an agent how to use Haft: the skill, and a block in a project's instructions. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ToolError } from "../base/errors.ts";
import { hashOf } from "../base/hash.ts";
import { TextFile } from "../text/encoding/text-file.ts";
import { bytesAt, type FileChange, marked } from "./file-change.ts";
import { appended } from "./formats/format.ts";

const [START, END] = ["<!-- haft:start -->", "<!-- haft:end -->"];
const BLOCK = `${START}
## Haft

Use the Haft MCP tools for files and code. Start with \`overview\`; prefer \`find_symbol\`, \`outline\` and \`read\` with
\`symbol\` to reading whole files. Put related changes in one \`edit\` call. \`undo\` takes a change back.
${END}
`;

/** Undefined if the user has edited the skill, which a hash beside it tells. */
export function skillChanges(folder: string, isWanted: boolean): FileChange[] | undefined {
  const skill = readFileSync(join(__dirname, "..", "skills", "haft", "SKILL.md"));
  const [path, hashPath] = ["SKILL.md", ".sha256"].map((name) => join(folder, "haft", name)) as [string, string];
  const [before, hash] = [bytesAt(path), bytesAt(hashPath)];
  if (before && !before.equals(skill) && hashOf(before) !== hash?.toString()) return undefined;
  return [
    { path, before, after: isWanted ? skill : undefined, shown: marked(isWanted ? "+" : "-", "the skill") },
    { path: hashPath, before: hash, after: isWanted ? Buffer.from(hashOf(skill)) : undefined },
  ];
}

export async function instructionsChange(path: string, isWanted: boolean): Promise<FileChange> {
  const before = bytesAt(path);
  const file = await TextFile.open(before ?? Buffer.alloc(0));
  const { text } = file.content;
  const [start, last] = [text.indexOf(START), text.indexOf(END)];
  if (start < 0 !== last < 0 || last < start)
    throw new ToolError(
      "INVALID_INPUT",
      `${path} has lost a marker of Haft's block.`,
      "Remove the rest of it by hand.",
    );
  const end = Math.min(last + END.length + Number(text[last + END.length] === "\n"), text.length);
  if (start < 0 && !isWanted) return { path, before, after: before };
  if (start < 0) file.content.replace([appended(text, text ? `\n${BLOCK}` : BLOCK)]);
  else if (isWanted) file.content.replace([{ start, end, text: BLOCK }]);
  else file.content.replace([{ start: text.slice(0, start).replace(/(?<=\n)\n$/, "").length, end, text: "" }]);
  const after = file.content.text === "" ? undefined : file.toBytes();
  return { path, before, after, shown: isWanted ? marked("+", BLOCK) : marked("-", text.slice(start, end)) };
}
