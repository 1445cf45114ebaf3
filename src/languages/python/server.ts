import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, posix } from "node:path";
import { json, stringsAt } from "../shared/manifest-data.ts";
import { baseName, foldersAbove } from "../shared/resolver.ts";
import type { ServerContext, ServerSpec } from "../shared/server.ts";
import type { SyntaxNode } from "../shared/syntax-tree.ts";
import { MANIFEST, rootsIn } from "./resolve.ts";

const WINDOWS = process.platform === "win32";
const MANGLED = /^__(?!.*__$)/;
const ASK_FOR_PATH = "import json, site, sys; print(json.dumps([site.getusersitepackages(), *sys.path]))";

/** The project's own virtual environments, or else what a Python from outside the roots has. */
async function packagesFor({ packageFolders, run }: ServerContext): Promise<string[]> {
  const own = packageFolders.filter((folder) => folder.endsWith("site-packages")).sort((a, b) => a.length - b.length);
  return own.length > 0
    ? own.slice(0, 1)
    : stringsAt(json(await run(WINDOWS ? "python" : "python3", ["-I", "-c", ASK_FOR_PATH])));
}

/**
 * The server asks a Python where packages are. It would take the one in `.venv`, and run it in the project, where a
 * version manager obeys the project's files. So it gets a script that only prints the answer.
 */
function answeringScript(scratch: string, path: readonly string[]): string {
  const script = join(scratch, WINDOWS ? "answer.cmd" : "answer");
  writeFileSync(`${script}.json`, JSON.stringify({ path, prefix: scratch }));
  writeFileSync(script, WINDOWS ? '@type "%~f0.json"' : '#!/bin/sh\ncommand -p cat "$0.json"', { mode: 0o700 });
  return script;
}

async function sourceRoots({ top, paths, read }: ServerContext): Promise<string[]> {
  const roots = ["src"];
  for (const path of [...paths].filter((each) => MANIFEST.test(baseName(each))))
    for (const root of [...rootsIn(path, (await read(path)) ?? ""), "", "src"])
      roots.push(posix.join(dirname(path), root));
  const holdsCode = new Set([...paths].filter((path) => path.endsWith(".py")).flatMap(foldersAbove));
  return [...new Set(roots)]
    .filter((root) => holdsCode.has(root) && !paths.has(`${root}/__init__.py`))
    .map((root) => join(top, root));
}

function isInClass({ parent }: SyntaxNode): boolean {
  return parent?.type === "decorated_definition" ? isInClass(parent) : parent?.parent?.type === "class_definition";
}

const prefixOf = (className: string): string => className.replace(/^_*/, "_");

/** In the body of `Box`, `__size` is `_Box__size`, except as a call's keyword. */
function mangled(node: SyntaxNode, text: string): string {
  if (!MANGLED.test(text) || (node.parent?.type === "keyword_argument" && node.field === "name")) return text;
  for (let inner = node; inner.parent; inner = inner.parent)
    if (inner.field === "body" && inner.parent.type === "class_definition")
      return prefixOf(inner.parent.child("name")?.text ?? "") + text;
  return text;
}

export const SERVER: ServerSpec = {
  name: "basedpyright",
  bundled: () => [process.execPath, createRequire(__filename).resolve("basedpyright/langserver.index.js")],
  args: ["--stdio"],
  manifests: /^(pyproject\.toml|pyrightconfig\.json|setup\.cfg)$/,
  async setUp(context) {
    const extraPaths = await sourceRoots(context);
    const python = { pythonPath: answeringScript(context.scratch, [...extraPaths, ...(await packagesFor(context))]) };
    const analysis = {
      typeCheckingMode: "standard",
      baselineMode: "discard",
      autoImportCompletions: false,
      extraPaths,
    };
    return { settings: { python, basedpyright: { analysis } } };
  },
  isReady: (_, { message }) => /^(Found \d+|No) source files?/.test(String(message)) || undefined,
  inherited: (holder, name) => `\ndef _(it: ${holder}): super(${holder}, it).${name}`,
  objection: ({ parent }) =>
    parent?.type === "function_definition" &&
    /^@(\w+\.)?fixture\b(?![^\n]*\bname=)/m.test(
      parent.parent?.type === "decorated_definition" ? parent.parent.textBefore(parent).replace(/^\s+/gm, "") : "",
    )
      ? "pytest finds a fixture by the name of a test's parameter"
      : undefined,
  mangled,
  mangledForms(node) {
    if (node.parent?.type === "class_definition") return `\\b${prefixOf(node.text)}__\\w`;
    const spelling = mangled(node, node.text);
    return spelling === node.text ? undefined : `\\b${spelling}\\b`;
  },
  isUncheckedMember: ({ field, parent }) =>
    field === "name" && parent?.type === "function_definition" && !parent.child("return_type") && isInClass(parent),
  hasKeywordArguments: true,
  declarationFiles: /\.pyi$/,
  stubOf: (path) => `${path}i`,
  unknownName: /^\(function\) [^\s:]+: (Unknown|Any)\b/,
  standIn: () => "def __getattr__(name): ...\n",
  literals: /(?<=Literal\[[^\]]*)'((?:[^'\\]|\\.)*)'/g,
};
