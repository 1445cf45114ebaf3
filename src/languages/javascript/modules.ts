/** The rules for what a file imports and exports. */

import type { Rules } from "../language.ts";
import { EVERYTHING, MODULE_VALUE } from "../shared/facts.ts";
import type { Expression, Reader } from "../shared/reader.ts";
import { literal } from "../shared/rules.ts";
import { plainName } from "../shared/symbols.ts";
import type { SyntaxNode } from "../shared/syntax-tree.ts";

/** The two names of `a as b`. JavaScript's grammar has no node for one that is `default`. */
function namesOf(specifier: SyntaxNode): { name: string; alias: string; node?: SyntaxNode } {
  const node = specifier.child("name");
  const name = node?.text ?? "default";
  const alias = specifier.child("alias")?.text ?? (/\sdefault$/.test(specifier.text) ? "default" : name);
  return { name, alias, node };
}

function taken(statement: SyntaxNode, source: string, specifier: SyntaxNode, reader: Reader): Expression {
  const { name, node } = namesOf(specifier);
  return reader.import(statement, source, { name: plainName(name) }, node);
}

function importClause(statement: SyntaxNode, source: string, clause: SyntaxNode, reader: Reader): void {
  if (clause.type === "identifier") reader.bindName(clause.text, reader.import(statement, source, { name: "default" }));
  else if (clause.type === "namespace_import")
    reader.bindName(clause.first?.text ?? "", reader.import(statement, source));
  else if (clause.type !== "import_specifier")
    for (const part of clause.parts) importClause(statement, source, part, reader);
  else reader.bindName(namesOf(clause).alias, taken(statement, source, clause, reader));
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
    const namespace = node.ofType("namespace_export");
    if (source !== undefined && !clause?.first)
      return give(
        namespace ? (namespace.first?.text ?? "default") : clause ? "" : EVERYTHING,
        reader.import(node, source),
      );
    for (const specifier of clause?.parts ?? []) {
      const { name, alias, node: own } = namesOf(specifier);
      give(alias, source ? taken(node, source, specifier, reader) : reader.name(name, own));
    }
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
