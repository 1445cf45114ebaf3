import * as z from "zod";
import { optionalText } from "./arguments.ts";
import { readingTool } from "./tool.ts";
import { aliasOfHost } from "./whereabouts.ts";

export const systemInfo = readingTool({
  name: "system_info",
  description: "Where and as whom commands run: platform, user, shell, cwd, PATH.",
  needs: [],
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

  async run({ host }, workspace) {
    const alias = aliasOfHost(host, workspace);
    const cwd = alias === undefined ? workspace.roots[0]?.path : (await workspace.locate(`${alias}:`)).shown;
    const { path, sandbox, ...rest } = await (await workspace.context.hosts.shell(alias)).describe();
    return { data: { ...rest, cwd, path, sandbox } };
  },

  render: (data) =>
    Object.entries(data)
      .flatMap(([name, value]) => (value ? `${name}: ${value}` : []))
      .join("\n"),
});
