import type * as z from "zod";
import type { ProfileName } from "../../config/settings.ts";
import type { Reply, Tool } from "../../tools/tool.ts";

interface Profile {
  tools: Tool[];
  /** For a server whose results programs parse: gives a reply that shape, and lists it. */
  reshape?(reply: Reply): Reply;
  outputOf?(tool: Tool): z.ZodObject;
}

/** Other servers' tools, each offered in place of Haft's own. Only the chosen one is loaded. */
export const PROFILES: Record<ProfileName, () => Promise<Profile>> = {
  official: () => import("./official.ts"),
  achetronic: () => import("./achetronic.ts"),
  extended: () => import("./extended.ts"),
  filescope: () => import("./filescope.ts"),
  "mcp-ssh": () => import("./mcp-ssh.ts"),
};
