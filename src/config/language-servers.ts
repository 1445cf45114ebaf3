import { existsSync } from "node:fs";
import * as z from "zod";
import type { ServerSetting } from "../lsp/server-choice.ts";
import { boolean, converted, fields, listOf, mapOf, text } from "./schemas.ts";

/** Not read from `languages.ts`, which a start does not load. A test holds the two together. */
export const LANGUAGE_KEYS =
  "typescript javascript python c cpp rust go ruby lua zig php csharp java kotlin swift dart vue svelte shell markdown".split(
    " ",
  );

const SERVER = z.preprocess(
  (raw) => (typeof raw === "string" || Array.isArray(raw) ? { command: raw } : raw),
  fields({ command: listOf(text), args: listOf(text), needsShell: boolean }, ["command"]),
);

export const languageServers = converted(mapOf(z.union([SERVER, z.literal(false)])), (all) =>
  Object.entries(all).map(([given, server]): [string, ServerSetting | false] => {
    const key = given.toLowerCase().replace("++", "pp").replace("#", "sharp");
    if (!LANGUAGE_KEYS.includes(key))
      throw new Error(`unknown language "${given}"; there are ${LANGUAGE_KEYS.join(", ")}`);
    if (!server) return [key, false];
    const { command, args, needsShell } = server;
    const [only = ""] = command;
    // One text is a command line, unless it names a program whose path has spaces.
    const words = command.length === 1 && !args && !existsSync(only) ? only.trim().split(/\s+/) : command;
    return [key, { command: [...words, ...(args ?? [])], needsShell }];
  }),
);
