/** Python's own rules for indentation, which the grammar is too forgiving to enforce. */
import { widthOf } from "../../text/edits/indentation.ts";
import type { SyntaxProblem } from "../shared/syntax-errors.ts";

/** A comment, a string, a joined line, or one character that is no space. */
const TOKEN =
  /#.*|"""(?:[^"\\]+|\\[\s\S]|"(?!""))*(?:"""|$)|'''(?:[^'\\]+|\\[\s\S]|'(?!''))*(?:'''|$)|"(?:[^"\\\n]+|\\[\s\S])*"?|'(?:[^'\\\n]+|\\[\s\S])*'?|\\\n|\w+|[^ \t\f\r]/g;

interface Statement {
  line: number;
  indent: string;
  opensBlock: boolean;
}

function* logicalLines(text: string): Generator<Statement> {
  let [line, lineStart, depth] = [1, 0, 0];
  let open: Statement | undefined;
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (token === "\n") {
      if (open && depth === 0) yield open;
      if (depth === 0) open = undefined;
      lineStart = index + 1;
    } else if (token[0] !== "#") {
      open ??= { line, indent: text.slice(lineStart, index).replace(/.*\f/, ""), opensBlock: false };
      open.opensBlock = token === ":";
      if ("([{".includes(token)) depth++;
      if (")]}".includes(token)) depth = Math.max(depth - 1, 0);
    }
    for (let at = token.indexOf("\n"); at >= 0; at = token.indexOf("\n", at + 1)) line++;
  }
  if (open) yield open;
}

export function indentationProblems(text: string): SyntaxProblem[] {
  const flaws: SyntaxProblem[] = [];
  const levels = [""];
  let above: Statement | undefined;
  const flaw = (line: number, what: string): void => void flaws.push({ line, endLine: line, what });
  for (const statement of logicalLines(text)) {
    const { line, indent } = statement;
    const top = (): string => levels.at(-1) as string;
    const isDeeper = widthOf(indent) > widthOf(top());
    if (isDeeper !== (above?.opensBlock ?? false))
      flaw(line, isDeeper ? "unexpected indent" : "expected an indented block");
    while (widthOf(indent) < widthOf(top())) levels.pop();
    if (!isDeeper && widthOf(indent) !== widthOf(top())) flaw(line, "indentation matches no outer level");
    // The nesting must be the same whether a tab counts as eight columns or as one.
    else if (isDeeper ? indent.length <= top().length : indent.length !== top().length)
      flaw(line, "tabs and spaces are mixed");
    if (widthOf(indent) > widthOf(top())) levels.push(indent);
    above = statement;
  }
  if (above?.opensBlock) flaw(above.line, "expected an indented block");
  return flaws;
}
