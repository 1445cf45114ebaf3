/** The rules for what a file imports and exports. */

import type { Rules } from "../language.ts";
import { EVERYTHING, MODULE_VALUE } from "../shared/facts.ts";
import type { Expression, Reader } from "../shared/reader.ts";
import { literal } from "../shared/rules.ts";
import { plainName } from "../shared/symbols.ts";
import type { SyntaxNode } from "../shared/syntax-tree.ts";

function taken(statement: SyntaxNode, source: string, name: SyntaxNode, reader: Reader): Expression {
  return reader.import(statement, source, { name: plainName(name.text) }, name);
}

function importClause(statement: SyntaxNode, source: string, clause: SyntaxNode, reader: Reader): void {
  if (clause.type === "identifier") reader.bindName(clause.text, reader.import(statement, source, { name: "default" }));
  else if (clause.type === "namespace_import")
    reader.bindName(clause.first?.text ?? "", reader.import(statement, source));
  else if (clause.type !== "import_specifier")
    for (const part of clause.parts) importClause(statement, source, part, reader);
  else if (clause.first && clause.last)
    reader.bindName(clause.last.text, taken(statement, source, clause.first, reader));
}

function namesIn(declaration: SyntaxNode): SyntaxNode[] {
  if (/^(identifier|type_identifier|shorthand_property_identifier_pattern)$/.test(declaration.type))
    return [declaration];
  const own = declaration.child("name") ?? declaration.child("left") ?? declaration.child("value");
  return (own ? [own] : declaration.parts).flatMap(namesIn);
}

/** `require("x")` and `import("x")`. */
export function loadedBy(call: SyntaxNode, reader: Reader): Expression | undefined {
  const callee = call.child("function");
  const form = callee?.type === "import" ? undefined : "require";
  if (form && !(callee?.type === "identifier" && callee.text === "require")) return undefined;
  const source = literal(call.child("arguments")?.first);
  return source === undefined ? undefined : reader.import(call, source, { form });
}

export const MODULE_RULES: Rules = {
  import_statement(node, reader) {
    const required = node.ofType("import_require_clause");
    const source = literal((required ?? node).child("source"));
    const count = reader.imports.length;
    if (source === undefined) return;
    if (required) reader.bindName(required.first?.text ?? "", reader.import(node, source, { form: "require" }));
    else for (const clause of node.ofType("import_clause")?.parts ?? []) importClause(node, source, clause, reader);
    if (reader.imports.length === count) reader.import(node, source);
  },

  export_statement(node, reader) {
    const { holder } = reader;
    const [source, clause, declaration] = [
      literal(node.child("source")),
      node.ofType("export_clause"),
      node.child("declaration"),
    ];
    const give = (name: string, value: Expression | undefined): void =>
      reader.alias(plainName(name), value, holder?.node === node ? holder.parent : holder);
    if (source !== undefined && !clause?.first)
      return give(
        node.ofType("namespace_export")?.first?.text ?? (clause ? "" : EVERYTHING),
        reader.import(node, source),
      );
    for (const { first, last } of clause?.parts ?? [])
      if (first && last) give(last.text, source ? taken(node, source, first, reader) : reader.name(first.text, first));
    if (clause) return;
    const inner = declaration ?? node.child("value") ?? node.last;
    const value = reader.visit(inner);
    const keywords = node.textBefore(inner);
    reader.visitRest(node, inner);
    if (!declaration)
      give(/=\s*$/.test(keywords) ? MODULE_VALUE : "default", holder?.node === node ? reader.symbol(holder) : value);
    else
      for (const { text } of namesIn(declaration))
        give(/\bdefault\s*$/.test(keywords) ? "default" : text, reader.name(text));
  },

  comment(node, reader) {
    const [, path] = /^\/\/\/\s*<reference\s+path=["']([^"']+)/.exec(node.text) ?? [];
    if (path) reader.import(node, /^[./]/.test(path) ? path : `./${path}`);
    else reader.comments.push(node);
  },
};
