/** Finds the syntax error that a change has introduced, and keeps quiet about those that were there. */
import type { Node } from "web-tree-sitter";
import { linesAt } from "../../text/lines.ts";
import { dataFormatOf, languageOf } from "../languages.ts";
import { withTree } from "./grammars.ts";

export interface SyntaxProblem {
  line: number;
  endLine: number;
  what?: string;
}

/** JSON files whose readers take comments and trailing commas. */
const RELAXED_JSON =
  /\.jsonc$|^([jt]sconfig.*|\.?devcontainer|settings|launch|tasks|keybindings|extensions|deno|\.eslintrc)\.json$/i;

function flawsInTree(root: Node): SyntaxProblem[] {
  const flaws: SyntaxProblem[] = [];
  const waiting = [root];
  for (let node = waiting.pop(); node; node = waiting.pop()) {
    const inner = node.children.filter(({ hasError }) => hasError);
    const what = node.isMissing ? `missing ${node.type}` : undefined;
    if (node.isError || (node.hasError && inner.length === 0))
      flaws.push({ line: node.startPosition.row + 1, endLine: node.endPosition.row + 1, what });
    for (const child of inner.toReversed()) waiting.push(child);
  }
  return flaws;
}

function flawsAt(text: string, errors: { offset: number; what: string }[]): SyntaxProblem[] {
  const sorted = errors.toSorted((a, b) => a.offset - b.offset);
  return linesAt(
    text.trimEnd(),
    sorted.map(({ offset }) => offset),
  ).map((line, index) => ({ line, endLine: line, what: sorted[index]?.what }));
}

const DATA_PARSERS = {
  async json(text: string, fileName: string): Promise<SyntaxProblem[]> {
    const { visit, printParseErrorCode } = await import("jsonc-parser");
    const errors: { offset: number; what: string }[] = [];
    const relaxed = RELAXED_JSON.test(fileName);
    const onError = (code: number, offset: number): void => {
      errors.push({
        offset,
        what: printParseErrorCode(code)
          .replace(/\B[A-Z]/g, " $&")
          .toLowerCase(),
      });
    };
    visit(text, { onError }, { disallowComments: !relaxed, allowTrailingComma: relaxed, allowEmptyContent: true });
    return flawsAt(text, errors);
  },

  async yaml(text: string): Promise<SyntaxProblem[]> {
    const { default: yaml } = await import("yaml");
    const errors = [...yaml.parseAllDocuments(text, { prettyErrors: false })].flatMap((document) => document.errors);
    return flawsAt(
      text,
      errors.map(({ pos, code }) => ({ offset: pos[0], what: code.toLowerCase().replaceAll("_", " ") })),
    );
  },

  async toml(text: string): Promise<SyntaxProblem[]> {
    const { parse, TomlError } = await import("smol-toml");
    try {
      parse(text, { integersAsBigInt: "asNeeded" });
      return [];
    } catch (error) {
      if (!(error instanceof TomlError)) throw error;
      return [{ line: error.line, endLine: error.line, what: /: (.*)/.exec(error.message)?.[1] }];
    }
  },
};

async function flawsIn(fileName: string, text: string): Promise<SyntaxProblem[]> {
  const [language, format] = [languageOf(fileName), dataFormatOf(fileName)];
  if (!language) return format ? DATA_PARSERS[format](text, fileName) : [];
  const code = (language.checksPrepared && language.prepare?.(text)) || text;
  const inTree = await withTree(language, code, ({ rootNode }) => (rootNode.hasError ? flawsInTree(rootNode) : []));
  return [...(language.check?.(text) ?? []), ...inTree].sort((a, b) => a.endLine - b.endLine);
}

export async function newSyntaxProblem(
  fileName: string,
  before: string,
  after: string,
): Promise<SyntaxProblem | undefined> {
  const now = await flawsIn(fileName, after);
  if (now.length === 0) return undefined;
  const earlier = await flawsIn(fileName, before);
  const [oldLines, newLines] = [before.split("\n"), after.split("\n")];
  const key = (lines: string[], { line, what }: SyntaxProblem): string => `${what} ${lines[line - 1]?.trim()}`;
  const unmatched = new Map<string, SyntaxProblem[]>();
  for (const flaw of earlier) unmatched.set(key(oldLines, flaw), [...(unmatched.get(key(oldLines, flaw)) ?? []), flaw]);
  const fresh = now.filter((flaw) => !unmatched.get(key(newLines, flaw))?.pop());
  // An error on a line that was edited, and is still wrong, is not new.
  const gone = new Set(
    [...unmatched.values()].flat().flatMap(({ line }) => [line, line + newLines.length - oldLines.length]),
  );
  const flaw = fresh.find(({ line }) => !gone.has(line));
  if (!flaw) return undefined;
  // A parser that cannot recover blames a whole block; the first changed line in it is the better guess.
  const firstChanged = newLines.findIndex((line, index) => line !== oldLines[index]) + 1;
  return before !== "" && firstChanged > flaw.line && firstChanged <= flaw.endLine + 1
    ? { ...flaw, line: firstChanged }
    : flaw;
}
