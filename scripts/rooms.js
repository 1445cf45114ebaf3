// Checks the import rules of docs/architecture.md.
import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";

/** Each may import only from those before it. */
const ROOMS =
  "base text ops policy hosts store languages journal documents processes walk search snapshots lsp llm index workspace tools effects call config compat mcp http dashboard install cli".split(
    " ",
  );
/** Where users' files and processes are reached only through `Host`. */
const ENCLOSED =
  /^(text|policy|ops|journal|walk|snapshots|llm|workspace|tools|effects|call|compat\/tools|mcp|index(?!\/(worker\/client|build\/locations)\.ts))\//;
const DIRECT_ACCESS = /^(node:(fs|child_process)|hosts\/local\/)/;
/** A tool sees these only through its workspace. */
const BEHIND_WORKSPACE =
  /^(store\/|lsp\/|journal\/|snapshots\/|hosts\/(hosts|ssh)|node:(?!buffer|url)|@photostructure|koffi|.*pty)/;

const rank = (path) => ROOMS.indexOf(path.split("/")[0]);
const files = readdirSync("src", { recursive: true }).filter((name) => /\.tsx?$/.test(name));
const faults = files.flatMap((name) => {
  const file = name.replaceAll("\\", "/");
  const code = readFileSync(`src/${file}`, "utf8");
  const imports = code.matchAll(/(?:from |import\()"([^"]+)"/g);
  if (/as AllowedPath/.test(code) && !/^(walk|workspace)\//.test(file))
    return `src/${file} may not cast to AllowedPath: get one from workspace.file, folder or locate`;
  if (/import \{[^}]*\bz\b[^}]*\} from "zod"/.test(code))
    return `src/${file} must import * as z from "zod", or every start loads all of zod's locales`;
  return [...imports].flatMap(([, source]) => {
    const target = source.startsWith(".") ? posix.join(posix.dirname(file), source) : source;
    const isAllowed =
      rank(file) >= (source.startsWith(".") ? Math.max(rank(target), 0) : 0) &&
      !(ENCLOSED.test(file) && DIRECT_ACCESS.test(target)) &&
      !(/^(compat\/)?tools\/(?!capabilities)/.test(file) && BEHIND_WORKSPACE.test(target));
    const isInItsPlace =
      target === "ssh2"
        ? file === "hosts/ssh/connection.ts"
        : !target.startsWith("compat/") || /^(compat|cli)\//.test(file);
    return isAllowed && isInItsPlace
      ? []
      : `src/${file} may not import ${target}: see "Rooms" in docs/architecture.md, and tools/capabilities.ts`;
  });
});
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
