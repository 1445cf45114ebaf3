import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { at, entriesAt, json, stringsAt } from "../shared/manifest-data.ts";
import type { ServerContext, ServerSpec } from "../shared/server.ts";
import { isExports } from "./declarations.ts";

const CONFIG = /(^|\/)[tj]sconfig([.-][^/]*)?\.json$/;
const UNCHECKED = /\.[cm]?jsx?$/;
const CALLED_BY_NAME = /^(toJSON|toString|toLocaleString|valueOf|then)$/;
/** What TypeScript 6 changed the defaults of. */
const OLD_DEFAULTS = { strict: false, types: ["*"], noUncheckedSideEffectImports: false };

/** The project's own version, as installed or else as declared. */
async function isOlderThan6({ read }: ServerContext): Promise<boolean> {
  const manifest = json(await read("package.json"));
  const [version = ""] = [
    ...stringsAt(json(await read("node_modules/typescript/package.json")), "version"),
    ...["devDependencies", "dependencies"].flatMap((list) => stringsAt(manifest, list, "typescript")),
  ];
  return /^\D{0,2}[1-5]\b/.test(version);
}

/** TypeScript 7 ignores `baseUrl`, and would silently miss every import that rests on it. */
async function pathsFor(path: string, { top, read }: ServerContext): Promise<object | undefined> {
  let [baseUrl, paths]: [string | undefined, [string, unknown][] | undefined] = [undefined, undefined];
  const chain = new Set([path]);
  for (const file of chain) {
    const data = json(await read(file));
    const options = at(data, "compilerOptions");
    baseUrl ??= stringsAt(options, "baseUrl").map((folder) => join(top, dirname(file), folder))[0];
    paths ??= at(options, "paths") ? entriesAt(options, "paths") : undefined;
    for (const parent of stringsAt(data, "extends").toReversed())
      if (parent.startsWith(".")) chain.add(join(dirname(file), parent.replace(/(\.json)?$/, ".json")));
  }
  if (baseUrl === undefined) return undefined;
  const placed = (target: string): string => join(baseUrl, target).replaceAll("\\", "/");
  const all = [["*", "*"] as const, ...(paths ?? [])].map(([key, list]) => [key, stringsAt(list).map(placed)]);
  return Object.fromEntries(all);
}

async function translatedConfigs(context: ServerContext): Promise<Map<string, string>> {
  const configs = new Map<string, string>();
  const defaults = (await isOlderThan6(context)) ? [join(context.scratch, "defaults.json")] : [];
  for (const path of defaults) writeFileSync(path, JSON.stringify({ compilerOptions: OLD_DEFAULTS }));
  for (const path of [...context.paths].filter((each) => CONFIG.test(each))) {
    const [data, paths] = [json(await context.read(path)), await pathsFor(path, context)];
    if (!data || (!paths && defaults.length === 0)) continue;
    const compilerOptions = { ...(at(data, "compilerOptions") as object), baseUrl: undefined, ...(paths && { paths }) };
    const config = { ...data, extends: [...defaults, ...stringsAt(data, "extends")], compilerOptions };
    configs.set(join(context.top, path), JSON.stringify(config));
  }
  return configs;
}

export const SERVER: ServerSpec = {
  name: "TypeScript",
  bundled() {
    const own = createRequire(createRequire(__filename).resolve("typescript/package.json"));
    const manifest = own.resolve(`@typescript/typescript-${process.platform}-${process.arch}/package.json`);
    return [join(dirname(manifest), "lib", process.platform === "win32" ? "tsc.exe" : "tsc")];
  },
  args: ["--lsp", "--stdio"],
  languageIds: { ".tsx": "typescriptreact", ".jsx": "javascriptreact" },
  manifests: /^(package|[tj]sconfig([.-].*)?)\.json$/,
  async setUp(context) {
    // Or it would run `npm install` for packages that have no types.
    const own = { disableAutomaticTypeAcquisition: true, tsserver: { automaticTypeAcquisition: { enabled: false } } };
    const all = { ...own, reportStyleChecksAsWarnings: false };
    return {
      env: { PATH: context.scratch },
      options: { disablePushDiagnostics: true, runExternalCode: false, userPreferences: all },
      settings: { "js/ts": all, typescript: all, javascript: all },
      configs: await translatedConfigs(context),
    };
  },
  declarationFiles: /\.d\.[cm]?ts$/,
  standIn: (path) => (path.endsWith(".json") ? "{}" : "export {};"),
  endings: ["", ".ts", ".tsx", ".d.ts", ".js", ".json", "/index.ts", "/index.js"],
  literals: /"((?:[^"\\]|\\.)*)"/g,
  keywords:
    /^(break|case|catch|class|const|continue|debugger|default|delete|do|else|enum|export|extends|false|finally|for|function|if|import|in|instanceof|new|null|return|super|switch|this|throw|true|try|typeof|var|void|while|with)$/,
  isPassedOn({ parent }) {
    const holder = parent?.parent;
    if (parent?.type === "object") return holder?.type === "assignment_expression" && isExports(holder.child("left"));
    if (parent?.type === "object_pattern") return /^(require|await import)\(/.test(holder?.child("value")?.text ?? "");
    return /^(import|export)_specifier$/.test(parent?.type ?? "");
  },
  uncheckedFiles: UNCHECKED,
  isUncheckedMember: ({ field, parent, source }) =>
    UNCHECKED.test(source.fileName) &&
    (parent?.type === "object" ||
      (/^(object|class_body)$/.test(parent?.parent?.type ?? "") && (field === "key" || field === "name"))),
  objection({ text, type, parent }, newName) {
    if (type === "property_identifier" && CALLED_BY_NAME.test(text)) return "JavaScript itself calls it by that name";
    const isTag = /^jsx_(opening|self_closing)_element$/.test(parent?.type ?? "");
    return isTag && /^[a-z]/.test(newName) ? `JSX would take ${newName} for an HTML tag` : undefined;
  },
  decoy: ({ parent, source }, oldName) =>
    /\.[cm]?tsx?$/.test(source.fileName) && /^(class_body|interface_body|object_type)$/.test(parent?.parent?.type ?? "")
      ? `${oldName}?: { renamed: never };`
      : undefined,
  pairs: ["pair", "pair_pattern", "import_specifier", "export_specifier"],
};
