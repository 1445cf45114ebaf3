import { join, posix } from "node:path";
import { visit } from "jsonc-parser";
import type { Splice } from "../../text/edits/editable-text.ts";
import { at, json, stringsAt } from "../shared/manifest-data.ts";
import type { MovedFile, Mover, Moving } from "../shared/mover.ts";
import { relativePath } from "../shared/mover.ts";
import type { ImportSite } from "../shared/path-imports.ts";
import { mendPaths, sitesIn } from "../shared/path-imports.ts";
import { baseName, folderOf } from "../shared/resolver.ts";
import type { SyntaxNode } from "../shared/syntax-tree.ts";

/** Paths that are not imports to the index, but break as they do. */
const IN_CODE =
  /(?:\b(?:(?:vi|jest|mock)\.(?:\w*[mM]ock\w*|\w+Actual|module)|require\.resolve|import\.meta\.resolve)(?:<[^(]*>)?\(\s*|\bnew URL\(\s*(?=["'][^"'\n]+["'],\s*import\.meta\.url)|\bdeclare module\s+|\b(?:import|require)\(\s*(?=`))["'`]([^"'`\n$]+)["'`]/dg;
/** Also in syntax that the grammar lacks, such as Flow's. */
const AS_IMPORT = /\b(?:from|import|(?:import|require)\s*\()\s*["']([^"'\n]+)["'](?!\s*\+)/dg;
const IN_COMMENT = /(?:\bimport\(|@import\s[^"']*|<reference\s+path=)["']([^"'\n]+)["']/dg;
const IN_MARKUP = /(?:\ssrc=|@import\s+|@use\s+|\burl\()["']?([.@~][^"'\s)]+)/dg;
const PATH_KEYS =
  /^(main|module|types|typings|browser|source|bin|exports|imports|files|extends|include|exclude|references|compilerOptions\.(paths|baseUrl|rootDirs?|typeRoots))(\.|$)/;

function otherSites({ root }: MovedFile): ImportSite[] {
  const { source } = root;
  const found = (pattern: RegExp, isIn: (node: SyntaxNode) => boolean): ImportSite[] =>
    [...source.text.matchAll(pattern)].flatMap(({ 1: path = "", indices, index }) => {
      const start = indices?.[1]?.[0] as number;
      const wanted = { source: path, line: source.lineAt(start) };
      // These two are relative even with no dot.
      const isBare = /^(new URL|<reference)/.test(source.text.slice(index, start)) && !/^[./]/.test(path);
      return isIn(root.leafAt(index)) ? { wanted: isBare ? { ...wanted, form: "beside" } : wanted, start } : [];
    });
  const isCode = ({ type, isComment }: SyntaxNode): boolean => !isComment && !/string|markup/.test(type);
  return [
    ...found(IN_CODE, isCode),
    ...(root.hasError ? found(AS_IMPORT, isCode) : []),
    ...found(IN_COMMENT, ({ isComment }) => isComment),
    ...found(IN_MARKUP, ({ type }) => type === "markup"),
  ];
}

/** With no entry named, a package's is its `index.js`. */
function namedEntry(path: string, text: string, moved: Moving["moved"]): Splice[] {
  const entry = relativePath(folderOf(moved(path)), moved(join(folderOf(path), "index.js")));
  const [, opening, gap] = /^(\s*\{)(\s*)"/.exec(text) ?? [];
  const hasEntry = ["main", "exports"].some((key) => at(json(text), key) !== undefined);
  if (baseName(path) !== "package.json" || entry === "index.js" || hasEntry || !opening) return [];
  return [{ start: opening.length, end: opening.length, text: `${gap}"main": ${JSON.stringify(entry)},` }];
}

function mendManifest(path: string, text: string, moved: Moving["moved"]): Splice[] {
  const splices = namedEntry(path, text, moved);
  const baseUrl = stringsAt(json(text), "compilerOptions", "baseUrl")[0] ?? "";
  visit(text, {
    onLiteralValue(value: unknown, offset, length, _line, _column, keysOf) {
      const keys = keysOf().join(".");
      const isPackage = /^(extends|imports)/.test(keys) && !String(value).startsWith(".");
      if (typeof value !== "string" || !PATH_KEYS.test(keys) || isPackage || /^[/!$]/.test(value)) return;
      const base = join(folderOf(path), keys.startsWith("compilerOptions.paths") ? baseUrl : "");
      const newBase = keys.startsWith("compilerOptions.paths") && baseUrl ? moved(base) : folderOf(moved(path));
      const named = join(base, value);
      // An alias may leave out its file's ending.
      const ending = ["", ".ts", ".tsx", ".js"].find((each) => moved(named + each) !== named + each) ?? "";
      const target = moved(named + ending);
      const spelled = ending ? target.slice(0, -posix.extname(target).length) : target;
      if (join(newBase, value) === spelled) return;
      const relative = relativePath(newBase, spelled) || ".";
      const dot = value.startsWith(".") && !relative.startsWith(".") ? "./" : "";
      splices.push({
        start: offset,
        end: offset + length,
        text: JSON.stringify(dot + relative + (value.endsWith("/") ? "/" : "")),
      });
    },
  });
  return splices;
}

export const MOVER: Mover = {
  mend(file, moving) {
    const code = sitesIn(file).filter(({ start }) =>
      start < 0 ? false : !/comment|markup/.test(file.root.leafAt(start).type),
    );
    return mendPaths([...code, ...otherSites(file)], file, moving, { isExact: true, needsDot: true });
  },
  manifests: /^(package|jsr|deno|[tj]sconfig([.-].*)?)\.json$/,
  mendManifest,
};
