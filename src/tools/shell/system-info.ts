import * as z from "zod";
import { optionalText } from "../arguments.ts";
import { readingTool } from "../tool.ts";
import { aliasOfHost } from "./working-directory.ts";

export const systemInfo = readingTool({
  name: "system_info",
  description: "Where and as whom commands run: platform, user, shell, cwd, PATH.",
  needs: [],
  uses: ["workspace", "systemInfo"],
  input: z.strictObject({ host: optionalText }),
  output: z.object({
    platform: z.string(),
    hostname: z.string(),
    user: z.string(),
    shell: z.string(),
    cwd: optionalText,
    path: z.string(),
    sandbox: optionalText,
  }),

  async run({ host }, { workspace, systemInfo: describe }) {
    const alias = aliasOfHost(host, workspace);
    const cwd = alias === undefined ? workspace.roots[0]?.path : (await workspace.locate(`${alias}:`)).shown;
    const { path, sandbox, ...rest } = await describe(alias);
    return { data: { ...rest, cwd, path, sandbox } };
  },

  render: (data) =>
    Object.entries(data)
      .flatMap(([name, value]) => (value ? `${name}: ${value}` : []))
      .join("\n"),
});
