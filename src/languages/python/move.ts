/**
 * Mends Python's imports. A module that a file has bound to a name keeps that name, through `as`, so that no other
 * name in the file can clash with it. A stem is a module's path with no ending.
 */

import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { groupBy } from "../../base/group-by.ts";
import type { Span, Splice } from "../../text/edits/editable-text.ts";
import { joined } from "../shared/facts.ts";
import type { MovedFile, Mover, Moving } from "../shared/mover.ts";
import { relativePath, Unmendable } from "../shared/mover.ts";
import type { SourceFile } from "../shared/resolver.ts";
import { foldersAbove, isIn } from "../shared/resolver.ts";
import type { SyntaxNode } from "../shared/syntax-tree.ts";
import type { PythonResolver } from "./resolve.ts";

const NAME = /^[\p{ID_Start}_]\p{ID_Continue}*$/u;

const stemOfFile = (path: string): string => path.replace(/(^|\/)__init__\.\w+$|\.\w+$/, "");
const dotted = (node: SyntaxNode | undefined): string => node?.text.replace(/[\s\\]/g, "") ?? "";
const replacing = ({ start, end }: Span, text: string): Splice => ({ start, end, text });
const withAlias = (name: string, bound: string): string => (name === bound ? name : `${name} as ${bound}`);

/** By the stubs that the language server ships. */
function isStandard(name: string): boolean {
  const home = dirname(createRequire(__filename).resolve("basedpyright/package.json"));
  return [name, `${name}.pyi`].some((each) => existsSync(join(home, "dist/typeshed-fallback/stdlib", each)));
}

class ImportMender {
  readonly splices: Splice[] = [];
  readonly #file: MovedFile;
  readonly #moving: Moving;
  readonly #old: PythonResolver;
  readonly #now: PythonResolver;

  constructor(file: MovedFile, moving: Moving) {
    this.#file = file;
    this.#moving = moving;
    this.#old = moving.before.resolver as PythonResolver;
    this.#now = moving.after.resolver as PythonResolver;
  }

  /** `import a.b` binds `a`, and its uses spell the whole path. */
  plainImports(all: readonly SyntaxNode[]): void {
    const items = all.filter(({ type }) => type === "import_statement").flatMap((node) => node.all("name"));
    const aliased = new Set<string>();
    for (const item of items) {
      const [module, alias] = [dotted(item.child("name") ?? item), item.child("alias")?.text];
      const text = this.#respelled(module, item.line);
      const bound = alias ?? (module.includes(".") ? undefined : module);
      if (text !== module) this.splices.push(replacing(item, bound ? withAlias(text, bound) : text));
      if (text !== module && !alias && bound) aliased.add(bound);
    }
    const tops = new Set(
      items.filter((item) => !item.child("alias")).map((item) => dotted(item).split(".")[0] as string),
    );
    const names = new Set(
      all
        .filter(
          ({ type, field, parent }) => type === "identifier" && field !== "attribute" && parent?.type !== "dotted_name",
        )
        .map(({ text }) => text),
    );
    // A package that imports its own module goes on binding it to the old name.
    const isBoundByPackage = (module: SyntaxNode): boolean =>
      !items.some((item) => `${dotted(item)}.`.startsWith(`${dotted(module.parent)}.`)) &&
      this.#initOf(dotted(module))?.imports.some(({ name }) => name === module.parent?.last?.text) === true;
    for (const first of all.filter(
      ({ type, field, text }) => type === "identifier" && field === "object" && tops.has(text),
    )) {
      let module = first;
      while (
        module.field === "object" &&
        this.#isSubmodule(dotted(module), module.parent?.last?.text ?? "", dotted(module.parent)) &&
        !isBoundByPackage(module)
      )
        module = module.parent as SyntaxNode;
      const text = aliased.has(first.text) ? dotted(module) : this.#respelled(dotted(module), module.line);
      if (text === dotted(module)) continue;
      const [top = ""] = text.split(".");
      const isImported =
        tops.has(top) ||
        this.splices.some((splice) => splice.text.split(".")[0] === top && !splice.text.includes(" as "));
      if (!isImported || (!tops.has(top) && names.has(top)))
        throw new Unmendable(module.line, `${top} would not mean the package there`);
      this.splices.push(replacing(module, text));
    }
  }

  fromImport(statement: SyntaxNode): void {
    const moduleNode = statement.child("module_name") as SyntaxNode;
    const [module, { line }] = [dotted(moduleNode), statement];
    const items = statement.all("name").map((node) => {
      const name = dotted(node.child("name") ?? node);
      const bound = node.child("alias")?.text ?? name;
      const path = module.endsWith(".") ? module + name : `${module}.${name}`;
      if (!this.#isSubmodule(module, name, path)) return { node, from: this.#respelled(module, line), text: node.text };
      const [, dots = "", parent = "", own = ""] = /^(\.*)(?:(.*)\.)?([^.]+)$/.exec(this.#respelled(path, line)) ?? [];
      return { node, from: dots + parent, text: own === name ? node.text : withAlias(own, bound) };
    });
    const staying =
      items.find(({ from }) => from === module)?.from ??
      items.find(({ from }) => from)?.from ??
      (items.length > 0 ? "" : this.#respelled(module, line));
    const leaving = [
      ...groupBy(
        items.filter(({ from }) => from !== staying || !from),
        ({ from }) => from,
      ),
    ].map(([from, all]) => `${from && `from ${from} `}import ${all.map(({ text }) => text).join(", ")}`);
    if (!staying) return void this.splices.push(replacing(statement, leaving.join("")));
    if (staying !== module) this.splices.push(replacing(moduleNode, staying));
    const last = items.findLastIndex(({ from }) => from === staying);
    for (const [at, { node, from, text }] of items.entries()) {
      if (from === staying && text !== node.text) this.splices.push(replacing(node, text));
      if (from === staying) continue;
      const previous = items[at - 1]?.node.end ?? 0;
      const isAtEnd = at > last && !statement.source.text.slice(previous, node.start).includes("#");
      // A comment stays, with the line break that ends it.
      const comma =
        /^[ \t]*,?(\s*(?![\s#)])|[ \t]*)/.exec(statement.source.text.slice(node.end, statement.end))?.[0] ?? "";
      this.splices.push(
        replacing(
          isAtEnd ? { start: previous, end: node.end } : { start: node.start, end: node.end + comma.length },
          "",
        ),
      );
    }
    const { source, start } = statement;
    const separator = source.opensLine(start)
      ? `\n${source.text.slice(source.text.lastIndexOf("\n", start) + 1, start)}`
      : "; ";
    if (leaving.length > 0)
      this.splices.push({ start, end: start, text: leaving.map((each) => each + separator).join("") });
  }

  /** A package may give the name of one of its modules to a function. */
  #isSubmodule(module: string, name: string, path: string): boolean {
    if (this.#stemOf(path) === undefined) return false;
    const facts = this.#initOf(module);
    return !facts || facts === this.#file.file || !this.#moving.hasValue(facts.path, name);
  }

  #initOf(module: string): SourceFile | undefined {
    const init = this.#old.fileOf(this.#stemOf(module) ?? "\0");
    return this.#moving.before.project.sources.find((each) => each.path === init);
  }

  #stemOf(module: string, resolver = this.#old, file = this.#file.file): string | undefined {
    const stems = resolver.stemsOf(file, module);
    return stems.find((stem) => resolver.fileOf(stem)) ?? stems.find((stem) => resolver.hasFolder(stem));
  }

  /** In the old style if that can be: relative, or from the same root. */
  #respelled(module: string, line: number): string {
    const { moved } = this.#moving;
    const { movedFile } = this.#file;
    const stem = this.#stemOf(module);
    if (stem === undefined) return module;
    const file = this.#old.fileOf(stem);
    const target = file ? stemOfFile(moved(file)) : moved(stem);
    const isPackage = (folder: string): boolean => this.#now.fileOf(join(folder, "__init__")) !== undefined;
    const above = foldersAbove(movedFile.path);
    const roots = this.#now.searchPath(movedFile.path);
    const shared = above.findIndex((folder) => isIn(target, folder));
    const isInPackage =
      isPackage(above[shared] as string) || !roots.some((root) => isIn(root, above[shared] as string));
    const relative =
      module.startsWith(".") && isInPackage
        ? [".".repeat(shared + 1) + relativePath(above[shared] as string, target).replaceAll("/", ".")]
        : [];
    const oldRoot = module.startsWith(".") ? [] : [moved(stem.slice(0, Math.max(stem.length - module.length - 1, 0)))];
    const absolute = [...oldRoot, ...roots.toSorted((a, b) => b.length - a.length)]
      .filter((root) => isIn(target, root))
      .map((root) => relativePath(root, target).replaceAll("/", "."));
    // Where the project's own folder is the package.
    const inOwn = isPackage("") ? [joined(module.split(".")[0], target.replaceAll("/", "."))] : [];
    const leadsThere = (text: string): boolean =>
      text !== "" &&
      text.split(".").every((name) => name === "" || NAME.test(name)) &&
      this.#stemOf(text, this.#now, movedFile) === target;
    const text = [
      ...(this.#file.file.path === movedFile.path ? [module] : []),
      ...relative,
      module,
      ...inOwn,
      ...absolute,
    ].find(leadsThere);
    if (text === undefined) throw new Unmendable(line, `no import would lead to ${target}`);
    const [top = ""] = text.split(".");
    if (top && top !== module.split(".")[0] && isStandard(top))
      throw new Unmendable(line, `${top} is a module of Python's own`);
    return text;
  }
}

export const MOVER: Mover = {
  mend(file, moving) {
    const [mender, all] = [new ImportMender(file, moving), file.root.descendants()];
    mender.plainImports(all);
    for (const statement of all) if (statement.type === "import_from_statement") mender.fromImport(statement);
    return mender.splices.sort((a, b) => a.start - b.start || a.end - b.end);
  },
};
