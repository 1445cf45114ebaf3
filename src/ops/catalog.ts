/** All built-in operations, by group. */
import { archives } from "./groups/archives.ts";
import { discovery } from "./groups/discovery.ts";
import { compose, docker } from "./groups/docker.ts";
import { files } from "./groups/files.ts";
import { git } from "./groups/git.ts";
import { network } from "./groups/network.ts";
import { processes } from "./groups/processes.ts";
import { services } from "./groups/services.ts";
import { system } from "./groups/system.ts";
import type { Operation } from "./operation.ts";

export type Catalog = Record<string, readonly Operation[]>;

export const BUILT_IN: Catalog = {
  discovery,
  system,
  files,
  git,
  services,
  docker,
  compose,
  network,
  processes,
  archives,
};

/** The operations that mcp-ssh does not have. */
export const HAFTS_OWN = new Set([
  "du_largest",
  "git_diff",
  "git_show",
  "systemctl_failed",
  "systemctl_list",
  "systemctl_reload",
  "systemctl_daemon_reload",
  "firewall_list",
  "ps_top",
]);

/** An operator's operation takes the place of a built-in one of its name. */
export function catalogWith(custom: readonly Operation[]): Catalog {
  const isFree = ({ name }: Operation): boolean => !custom.some((each) => each.name === name);
  const groups = Object.entries(BUILT_IN).map(([group, operations]) => [group, operations.filter(isFree)]);
  return { ...(custom.length > 0 && { custom }), ...Object.fromEntries(groups) };
}
