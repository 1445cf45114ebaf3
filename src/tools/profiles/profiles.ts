import type { Tool } from "../tool.ts";

/** Other servers' tools, each offered in place of Haft's own. Only the chosen one is loaded. */
export const PROFILES = {
  official: () => import("./official.ts"),
  achetronic: () => import("./achetronic.ts"),
  extended: () => import("./extended.ts"),
  filescope: () => import("./filescope.ts"),
  "mcp-ssh": () => import("./mcp-ssh.ts"),
} satisfies Record<string, () => Promise<{ tools: Tool[] }>>;

export type ProfileName = keyof typeof PROFILES;
