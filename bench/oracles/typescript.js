// Imports and calls as the TypeScript compiler sees them.
import fs from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative, resolve } from "node:path";
import { installed } from "../support/fixtures.js";
import { sources } from "./sources.js";

const ts = createRequire(import.meta.url)(join(installed("typescript", ["typescript@5.9.3"]), "typescript"));

const WITHOUT_CONFIG = {
  module: ts.ModuleKind.Preserve,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  target: ts.ScriptTarget.ESNext,
  jsx: ts.JsxEmit.Preserve,
  strict: true,
};

const configs = new Map();

function configAt(root, folder) {
  const path = ts.findConfigFile(folder, (candidate) => candidate.startsWith(root) && fs.existsSync(candidate));
  if (!path) return { options: WITHOUT_CONFIG };
  const host = { ...ts.sys, onUnRecoverableConfigFileDiagnostic() {} };
  if (!configs.has(path)) configs.set(path, ts.getParsedCommandLineOfConfigFile(path, {}, host));
  return configs.get(path);
}

function walk(node, visit) {
  visit(node);
  ts.forEachChild(node, (child) => walk(child, visit));
}

function specifierOf(node) {
  if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node)) return node.moduleSpecifier;
  if (ts.isExternalModuleReference(node)) return node.expression;
  if (ts.isImportTypeNode(node)) return node.argument.literal;
  if (ts.isCallExpression(node) && /^(import|require)$/.test(node.expression.getText())) return node.arguments[0];
}

export function typescriptImports({ root }) {
  const rows = [];
  for (const from of sources(root, /\.[cm]?[jt]sx?$/)) {
    const path = join(root, from);
    const options = { ...configAt(root, dirname(path)).options, allowJs: true };
    const impliedNodeFormat = ts.getImpliedNodeFormatForFile(path, undefined, ts.sys, options);
    const settings = { languageVersion: ts.ScriptTarget.Latest, impliedNodeFormat };
    const file = ts.createSourceFile(path, fs.readFileSync(path, "utf8"), settings, true);
    const add = (specifier, mode, ...mark) => {
      // JavaScript loads the code, not the declarations that lie beside it.
      const own = { ...options, noDtsResolution: /\.[cm]?jsx?$/.test(path) };
      const found = ts.resolveModuleName(specifier, path, own, ts.sys, undefined, undefined, mode).resolvedModule;
      if (found) rows.push([from, relative(root, found.resolvedFileName), ...mark]);
    };
    rows.push([from]);
    for (const { fileName } of file.referencedFiles) rows.push([from, relative(root, resolve(path, "..", fileName))]);
    walk(file, (node) => {
      const literal = specifierOf(node);
      if (literal && ts.isStringLiteralLike(literal))
        add(literal.text, ts.getModeForUsageLocation(file, literal, options));
    });
    // These name a module without importing it: types in comments, require.resolve and augmentations.
    const mention = /(?:\bimport\(|@import\b[^'"]*|require\.resolve\(\s*|declare module )['"]([^'"]+)/g;
    for (const [, specifier] of file.text.matchAll(mention)) add(specifier, undefined, "unsure");
  }
  return rows;
}

function calledName(node) {
  let callee;
  if (ts.isCallExpression(node) || ts.isNewExpression(node)) callee = node.expression;
  else if (ts.isTaggedTemplateExpression(node)) callee = node.tag;
  else if (ts.isJsxOpeningLikeElement(node)) callee = node.tagName;
  while (callee && (ts.isNonNullExpression(callee) || ts.isParenthesizedExpression(callee))) callee = callee.expression;
  if (callee && ts.isPropertyAccessExpression(callee)) return callee.name;
  return callee && ts.isIdentifier(callee) ? callee : undefined;
}

/** The name and kind (function, local or method) of a declaration that can be called. */
function callable(node, checker) {
  if (!node.name || !ts.isMemberName(node.name)) return;
  const { parent, initializer } = node;
  const holdsFunction = initializer && ts.isFunctionLike(initializer);
  if (ts.isClassDeclaration(parent) || ts.isInterfaceDeclaration(parent)) {
    const isMethod = ts.isMethodDeclaration(node) || ts.isMethodSignature(node) || holdsFunction;
    if (isMethod && parent.name) return { name: `${parent.name.text}.${node.name.text}`, kind: "method" };
  }
  const kind = ts.findAncestor(parent, ts.isFunctionLike) ? "local" : "function";
  const isConst = ts.isVariableDeclaration(node) && parent.flags & ts.NodeFlags.Const;
  const isWrapped = () => kind === "function" && checker.getTypeAtLocation(node).getCallSignatures().length > 0;
  if (ts.isFunctionDeclaration(node) || ts.isClassDeclaration(node) || (isConst && (holdsFunction || isWrapped()))) {
    return { name: node.name.text, kind };
  }
}

/** Each callable declaration with its calls as `path:line`, and the calls whose target the checker does not know. */
export function typescriptCalls({ root }, packages) {
  const { options, fileNames = sources(root, /\.tsx?$/).map((path) => join(root, path)) } = configAt(root, root);
  // The types of the project's dependencies lie outside it, so that both benchmarks see the same files.
  const modules = packages && installed(`types-${packages[0]}`, packages);
  const paths = modules ? { "*": [`${modules}/@types/*`, `${modules}/*`] } : options.paths;
  const program = ts.createProgram(fileNames, { ...options, paths, types: [] });
  const checker = program.getTypeChecker();
  const files = program.getSourceFiles().filter(({ fileName }) => fileName.startsWith(`${root}/`));
  const declarations = new Map();
  const byNode = new Map();
  for (const file of files) {
    const path = relative(root, file.fileName);
    walk(file, (node) => {
      const found = callable(node, checker);
      if (!found) return;
      // Overloads, and namesakes in one file, are one question.
      const key = `${path} ${found.name}`;
      if (!declarations.has(key)) declarations.set(key, { path, ...found, calls: [] });
      byNode.set(node, declarations.get(key));
    });
  }
  const unknown = [];
  for (const file of files) {
    walk(file, (node) => {
      const name = calledName(node);
      if (!name) return;
      const site = `${relative(root, file.fileName)}:${file.getLineAndCharacterOfPosition(name.getStart()).line + 1}`;
      let symbol = checker.getSymbolAtLocation(name);
      if (symbol && symbol.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol);
      if (!symbol?.declarations?.length) unknown.push(`${site} ${name.text}`);
      for (const declaration of symbol?.declarations ?? []) byNode.get(declaration)?.calls.push(site);
    });
  }
  return {
    files: files.map(({ fileName }) => relative(root, fileName)),
    declarations: [...declarations.values()],
    unknown,
  };
}
