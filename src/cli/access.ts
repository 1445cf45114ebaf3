/** Loaded only where there are access rules. */
import { existsSync } from "node:fs";
import { attempt, ToolError } from "../base/errors.ts";
import { withHosts } from "../base/host-paths.ts";
import type { Log } from "../base/log.ts";
import type { Config } from "../config/config.ts";
import { thisMachine } from "../hosts/local/this-machine.ts";
import { AccessRules } from "../policy/access-rules.ts";
import { fixedPart } from "../text/glob.ts";

const { paths } = thisMachine;

/** Paths are judged with their links resolved, so a rule on `/tmp` must hold on `/private/tmp` too. */
async function bothSpellings(glob: string, allows: boolean): Promise<string[]> {
  // Whoever may write a file that a rule opens could put a link in its place.
  const fixed = allows ? fixedPart(glob).replace(/[^/]*$/, "") : fixedPart(glob);
  const real = paths.isAbsolute(fixed) ? await attempt(() => thisMachine.realPath(paths.resolve(fixed))) : undefined;
  if (real === undefined || real instanceof ToolError || real === paths.resolve(fixed)) return [glob];
  const escaped = real.replaceAll(paths.sep, "/").replace(/[*?[\]{]/g, "\\$&");
  return [glob, [escaped, glob.slice(fixed.length)].filter(Boolean).join("/")];
}

/** A rule that denies the wrong path leaves the right one open, and nothing else would tell. */
function warnOfMisses({ accessRules }: Config, log: Log): void {
  for (const { name, paths: globs } of accessRules.filter(({ allows }) => !allows))
    for (const fixed of globs.map(fixedPart))
      if (paths.isAbsolute(fixed) && !existsSync(fixed))
        log("warning", `the access rule "${name}" denies ${fixed}, which does not exist`);
}

export async function accessRulesOf(config: Config, log: Log): Promise<AccessRules> {
  const { accessRules, accessDefault, roots } = config;
  warnOfMisses(config, log);
  const rules = await Promise.all(
    accessRules.map(async (rule) => ({
      ...rule,
      paths: (await Promise.all(rule.paths.map((glob) => bothSpellings(glob, rule.allows)))).flat(),
    })),
  );
  return new AccessRules(
    { rules, allowsOthers: accessDefault === "allow", addsRoots: roots.length === 0 },
    withHosts(paths),
  );
}
