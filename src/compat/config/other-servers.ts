/** What Haft takes over from the servers that it can replace: their config files, and their habits. */
import type { OtherServers } from "../../config/config.ts";
import type { Values } from "../../config/settings.ts";
import { fromAchetronic, isAchetronicFile } from "./achetronic.ts";
import { fromBroker, isBrokerFile } from "./filescope.ts";
import { fromMcpSsh, isMcpSshFile } from "./mcp-ssh.ts";

/** By profile: what its server reads, in the working folder, when no file is named. */
const USUAL_FILES = new Map<unknown, string>([
  ["mcp-ssh", "config.json"],
  ["achetronic", "config.yaml"],
]);

/** What a profile's server does with no flag for it. */
function withHabits(values: Values): Values {
  const { profile, baseDir } = values;
  const roots = [...(baseDir ? [baseDir] : []), ...values.roots];
  return {
    ...values,
    roots,
    allowCwd: values.allowCwd || (profile === "filescope" && roots.length === 0 && !values.walkCwd),
    index: values.index || profile === "filescope",
    shell: values.shell || profile === "achetronic",
    structured: values.structured || profile === "official",
    toolPrefix: profile === "achetronic" ? values.toolPrefix : "",
  };
}

export const OTHER_SERVERS: OtherServers = {
  withHabits,

  read(raw, folder, expand, environment) {
    if (isMcpSshFile(raw)) return fromMcpSsh(raw, folder, expand);
    if (isBrokerFile(raw)) return fromBroker(expand(raw, ""), environment);
    return isAchetronicFile(raw) ? fromAchetronic(raw, folder, expand, environment) : undefined;
  },

  impliedFile(profile, { MCP_SSH_CONFIG }, given) {
    if (given.some(({ isForeign, values }) => isForeign && values.hosts)) return undefined;
    if (MCP_SSH_CONFIG) return { name: MCP_SSH_CONFIG, namedBy: "MCP_SSH_CONFIG" };
    const name = given.length === 0 && USUAL_FILES.get(profile);
    return name ? { name, namedBy: `--profile ${profile}` } : undefined;
  },
};
