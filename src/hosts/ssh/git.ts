import { posix } from "node:path";
import type { TaskContext } from "../../base/task-context.ts";
import { quoted } from "../../text/shell-words.ts";
import type { Repository } from "../host.ts";
import { type GitPlace, gitFailure, openRepository } from "../repository.ts";
import type { Channels } from "./channels.ts";
import { outputOf, streamed } from "./scripts.ts";

/** Before this, git takes no settings from variables, and would run the programs that a repository names. */
// Inside `$( )`, bash 3.2 needs the bracket that opens a pattern.
const VERSION_CHECK = `case $(git --version) in (*" 1."*|*" 2."?.*|*" 2."[12]?.*|*" 2.30."*) echo "it is older than 2.31" >&2; exit 1 ;; esac`;

export function remoteRepository(channels: Channels, folder: string, task: TaskContext): Promise<Repository> {
  const runner: GitPlace["runner"] =
    (variables) =>
    async (args, input = "") => {
      const words = [...Object.entries(variables).map((pair) => pair.join("=")), "git", "-C", folder, ...args];
      const output = streamed(
        channels,
        `${VERSION_CHECK}\nprintf %s ${quoted(input)} | env ${words.map(quoted).join(" ")}`,
        task,
      );
      for (const chunks: Buffer[] = []; ; ) {
        const { done, value } = await output.next();
        if (!done) chunks.push(value);
        else if (value.status === 0) return Buffer.concat(chunks);
        else throw gitFailure(value.complaints);
      }
    };
  const printed = async (script: string): Promise<string> => String(await outputOf(channels, script, task));
  const [text, exists] = [
    (path: string) => printed(`cat ${quoted(path)}`),
    async (path: string) => (await printed(`ls -d ${quoted(path)}`)) !== "",
  ];
  return openRepository({ folder, paths: posix, runner, text, exists }, task.signal);
}
