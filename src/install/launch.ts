/** The command line that starts this very Haft, whatever the PATH and the working folder. */

import { existsSync, realpathSync } from "node:fs";
import { parseValue, path } from "../config/schemas.ts";
import { ALL_SETTINGS, flagOf } from "../config/settings.ts";

const REACH_FLAGS = ["config", "baseDir", "walkCwd", "allowCwd"];
const OWN_REACH = ["achetronic", "filescope", "mcp-ssh"];

function nodePath(): string {
  // Homebrew deletes the folder of a version at the next upgrade.
  const lasting = process.execPath.replace(/\/Cellar\/([^/]+)\/[^/]+\//, "/opt/$1/");
  return existsSync(lasting) ? lasting : process.execPath;
}

/** Such as `${workspaceFolder}`, which the client fills in. */
export function startsWithVariable(typed: string): boolean {
  return /^(\$\{[^}]+\}|\{env:[^}]+\})/.test(typed);
}

/** `usual` are the arguments that give the roots where nothing else does. */
export function launchOf(
  roots: readonly string[],
  flags: Record<string, unknown>,
  usual = ["--walk-cwd"],
): [command: string, args: string[]] {
  const absolute = (given: unknown): string =>
    startsWithVariable(String(given)) ? String(given) : parseValue(path, given, process.cwd());
  const settings = ALL_SETTINGS.filter(([key]) => flags[key] !== undefined).flatMap(
    ([key, { placeholder, split, accumulates }]) => {
      if (!placeholder) return flagOf(key);
      const values = [flags[key]].flat().map(/^(DIR|FILE)$/.test(placeholder) ? absolute : String);
      return (split && !accumulates ? [values.filter((each) => !each.includes(",")).join(",")] : values).flatMap(
        (value) => [flagOf(key), value],
      );
    },
  );
  const files = ((flags.config ?? []) as string[]).flatMap((file) => ["--config", absolute(file)]);
  // It would widen what a config, or a profile's own default, has chosen.
  const hasReach =
    roots.length > 0 || REACH_FLAGS.some((key) => flags[key]) || OWN_REACH.includes(flags.profile as string);
  const folders = hasReach ? roots.map(absolute) : usual;
  return [nodePath(), [realpathSync(process.argv[1] as string), ...folders, ...files, ...settings]];
}
