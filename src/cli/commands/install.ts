/** `haft install`. */

import { existsSync } from "node:fs";
import { rmdir } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { attempt, ToolError } from "../../base/errors.ts";
import type { Config } from "../../config/config.ts";
import { ConfigError } from "../../config/config-file.ts";
import { parseValue, path } from "../../config/schemas.ts";
import { ANY_CLIENT, CLIENTS, type Client, clientNamed } from "../../install/clients.ts";
import { commandOf, entryChange, installedCommands, snippet } from "../../install/entry.ts";
import { applyChange, bytesAt, type FileChange, isIdle } from "../../install/file-change.ts";
import { instructionsChange, skillChanges } from "../../install/guidance.ts";
import { HOOK_ARGUMENTS, hasHook, hookChange } from "../../install/hooks.ts";
import { launchOf, startsWithVariable } from "../../install/launch.ts";
import { foldersIn, isWrapped, keptRestrictions } from "../../install/restrictions.ts";
import { terminalSafe } from "../../policy/path-syntax.ts";
import { nearestName } from "../../text/nearest.ts";
import { commandText } from "../../text/shell-words.ts";
import type { Flags, Started } from "../start-up.ts";
import { askYesNo, hasTerminal, paintDiff, print } from "../terminal.ts";

export interface InstallOptions {
  name: string;
  project?: boolean;
  remove?: boolean;
  instructions?: boolean;
  hooks?: boolean;
  skill: boolean;
  dryRun?: boolean;
  yes?: boolean;
}

const NO_ENTRY = { entry: undefined, hook: undefined, replacesHaft: true };

interface Request extends InstallOptions {
  client: string;
  roots: string[];
  flags: Flags;
}

function printSnippet({ client, name, roots, flags }: Request): number {
  const names = Object.keys(CLIENTS);
  const meant = nearestName(client, names, 2);
  if (meant) throw new ConfigError(`There is no client ${client}. Did you mean ${meant}?`);
  process.stderr.write(`Haft writes the configs of ${names.join(", ")}.\nMost other clients take this:\n`);
  print(snippet(ANY_CLIENT, name, ANY_CLIENT.entry(...launchOf(roots, flags))).trimEnd());
  return 0;
}

/** Several clients read one folder of skills. */
async function isSkillShared(client: Client, scope: "user" | "project"): Promise<boolean> {
  for (const other of Object.values(CLIENTS)) {
    const places = other[scope];
    if (other === client || !places || places.skills !== client[scope]?.skills) continue;
    const commands = await attempt(() => installedCommands(other, resolve(places.config)));
    if (commands instanceof ToolError || commands.length > 0) return true;
  }
  return false;
}

/** It is never wider than the entry that it replaces, except as the user says now. */
async function entryFor(
  client: Client,
  path: string,
  { name, roots, flags }: Request,
  { hosts, shell, ops, configVariables }: Config,
): Promise<{ entry: Record<string, unknown>; hook: string; replacesHaft: boolean }> {
  const old = await commandOf(client, path, name);
  if (isWrapped(old.words))
    throw new ConfigError(
      `The entry ${name} starts through ${old.words[0]}, so Haft cannot tell what it restricts. Choose another --name, pass those restrictions, and remove the old entry by hand.`,
    );
  const folders = foldersIn(old.words);
  const readsConfig = old.isHafts || flags.profile === "achetronic" || flags.profile === "mcp-ssh";
  const hasOwnReach = folders.length > 0 || old.hasFoldersInEnv || (old.isHafts && old.words.includes("--config"));
  const usual = hasOwnReach
    ? [...folders, ...old.words.filter((word) => /^--(walk|allow)-cwd$/.test(word))]
    : undefined;
  const [command, args] = launchOf(roots, flags, usual);
  const kept = keptRestrictions(old.words, args, readsConfig);
  if (kept.length > 0)
    print(terminalSafe(`Kept from the old entry: ${kept.join(" ")}. To drop that, --remove the entry first.`));
  // Of two config files, the later one wins.
  const restricted = (words: string[]): string[] =>
    words.toSpliced(words.includes("--config") ? words.indexOf("--config") : words.length, 0, ...kept);
  const needed = [...(hosts.length > 0 || shell || ops ? ["SSH_AUTH_SOCK"] : []), ...configVariables];
  return {
    entry: {
      ...client.entry(command, restricted(args)),
      ...(needed.length > 0 && client.passing?.(needed, old.entry)),
    },
    // With other settings, it would copy denied files, or into another state folder.
    hook: commandText([command, ...restricted(launchOf([], flags, [])[1]), ...HOOK_ARGUMENTS]),
    replacesHaft: old.isHafts,
  };
}

async function changesFor(client: Client, request: Request, { config }: Started): Promise<FileChange[]> {
  const { name, remove } = request;
  const scope = request.project ? "project" : "user";
  const places = client[scope];
  if (!places) throw new ConfigError(`${request.client} has no config for a project. Leave --project out.`);
  const { entry, hook, replacesHaft } = remove
    ? NO_ENTRY
    : await entryFor(client, resolve(places.config), request, config);
  const changes = [await entryChange(client, resolve(places.config), name, entry)];
  // The skill speaks of Haft's own tools.
  if (places.skills && request.skill && !(remove ? await isSkillShared(client, scope) : config.profile)) {
    const skill = skillChanges(resolve(places.skills), !remove);
    if (!skill) print(`${resolve(places.skills, "haft")} has been edited, and is left as it is.`);
    changes.push(...(skill ?? []));
  }
  if (request.instructions) changes.push(await instructionsChange(resolve(client.instructions), !remove));
  if (places.hooks && client.promptEvent && (request.hooks || (replacesHaft && hasHook(resolve(places.hooks))))) {
    const path = resolve(places.hooks);
    // Some clients keep servers and hooks in one file.
    const earlier = changes.find((change) => change.path === path);
    const change = await hookChange(path, earlier ? earlier.after : bytesAt(path), client.promptEvent, hook);
    if (earlier)
      Object.assign(earlier, { after: change.after, shown: [earlier.shown, change.shown].filter(Boolean).join("\n") });
    else changes.push(change);
  }
  return changes.filter((change) => !isIdle(change));
}

export async function install(started: Started, request: Request): Promise<number> {
  const { name, remove, roots, flags } = request;
  if (!/^[\w-]+$/.test(name)) throw new ConfigError("--name takes only letters, digits, - and _.");
  const httpFlag = ["port", "apiKey"].find((key) => flags[key] !== undefined);
  if (httpFlag) throw new ConfigError("A client starts Haft on stdio. For HTTP, give it the URL; see docs/http.md.");
  if (request.instructions && started.config.profile && !remove)
    throw new ConfigError(
      "--instructions speaks of Haft's own tools, which a profile replaces. Leave one of them out.",
    );
  const missing = roots
    .filter((root) => !startsWithVariable(root))
    .map((root) => parseValue(path, root, process.cwd()))
    .find((root) => !existsSync(root));
  if (missing && !remove && !started.config.allowMissingRoots)
    throw new ConfigError(`${missing} does not exist. Correct it, or pass --allow-missing-roots.`);
  const client = clientNamed(request.client);
  if (request.hooks && !client?.promptEvent && !remove) {
    const able = Object.keys(CLIENTS).filter((each) => CLIENTS[each]?.promptEvent);
    throw new ConfigError(
      `Nothing was installed, as Haft writes hooks only for ${able.join(", ")}. In another client, have a hook run: haft ${HOOK_ARGUMENTS.join(" ")}`,
    );
  }
  if (!client) return printSnippet(request);

  const changes = await changesFor(client, request, started);
  for (const { path, shown } of changes) if (shown) print(paintDiff(terminalSafe(`${path}\n${shown}`)));
  if (changes.length === 0) print(remove ? `There is no entry ${name} to remove.` : "All is in place already.");
  if (changes.length === 0 || request.dryRun) return 0;
  if (hasTerminal() && !request.yes && !(await askYesNo("Haft will change these files."))) {
    print("Nothing was changed.");
    return 1;
  }
  for (const change of changes) applyChange(change);
  // The folder stays if the user has put more in it.
  const emptied = changes.find(({ path, after }) => !after && path.endsWith("SKILL.md"));
  if (emptied) await rmdir(dirname(emptied.path)).catch(() => {});
  print(`Done. Restart ${request.client}${client.next && !remove ? `, and ${client.next}` : ""}.`);
  if (!remove && roots.length === 0 && !client.project && !flags.config)
    print(`With no folder named, Haft reaches only the project that ${request.client} starts it in, if any.`);
  return 0;
}
