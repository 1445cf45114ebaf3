import { c, declaration, tagged, withBody } from "../c/c.ts";
import { bundledGrammar, each, type Language } from "../language.ts";
import { EVERYTHING, type Visibility } from "../shared/facts.ts";
import type { Expression, Reader } from "../shared/reader.ts";
import { bases, call, generic, mention, self, through, typeAlias } from "../shared/rules.ts";
import { labelAbove } from "../shared/symbols.ts";
import type { SyntaxNode } from "../shared/syntax-tree.ts";

const template = generic("unique_ptr shared_ptr optional");

/** `a::b::c` nests to the right, and any of its names may have template arguments. */
function memberOf(
  holder: Expression | undefined,
  node: SyntaxNode | undefined,
  reader: Reader,
): Expression | undefined {
  if (node?.type === "qualified_identifier")
    return memberOf(memberOf(holder, node.child("scope"), reader), node.child("name"), reader);
  const name = node?.child("name") ?? node;
  const [argument] = (node?.child("arguments")?.parts ?? []).map((part) => reader.visit(part));
  return (
    name && (/^(unique_ptr|shared_ptr|optional)$/.test(name.text) ? argument : reader.member(holder, name.text, name))
  );
}

export const cpp: Language = {
  ...c,
  name: "C++",
  // A `.h` may be either language, and this grammar reads both.
  files: [".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx", ".cppm", ".ixx", ".ipp", ".tcc", ".inl"],
  grammar: bundledGrammar("cpp"),
  declarations: {
    ...c.declarations,
    ...each("alias_declaration concept_definition", "type"),
    class_specifier: withBody("class"),
    namespace_definition: "module",
  },
  wrappers: ["template_declaration"],
  visibility(declaration) {
    const { whole, parent } = declaration;
    if (parent?.kind !== "class" && parent?.kind !== "struct") return c.visibility(declaration);
    const label = labelAbove(whole, ({ type }) => type === "access_specifier");
    return (label?.text as Visibility | undefined) ?? (parent.kind === "class" ? "private" : "public");
  },
  rules: {
    ...c.rules,
    ...each("optional_parameter_declaration for_range_loop", declaration),
    ...each("template_type template_function", template),
    namespace_identifier: mention,
    class_specifier: tagged,
    this: self,
    base_class_clause: bases,
    new_expression: call("type", "instance"),
    alias_declaration: typeAlias("type"),
    dependent_type: through(),
    field_expression: (node, reader) => memberOf(reader.visit(node.child("argument")), node.child("field"), reader),
    qualified_identifier(node, reader) {
      const [scope, name] = [node.child("scope"), node.child("name")];
      return scope ? memberOf(reader.visit(scope), name, reader) : reader.visit(name);
    },
    using_declaration(node, reader) {
      const value = reader.visit(node.last);
      if (/\bnamespace\b/.test(node.textBefore(node.last))) reader.alias(EVERYTHING, value, reader.enclosingType);
      else if (value?.kind === "member") reader.bindName(value.name as string, value);
    },
    namespace_alias_definition({ first, last }, reader) {
      reader.bindName(first?.text ?? "", reader.path(last?.text.split("::").filter(Boolean) ?? []));
    },
    module_declaration(node, reader) {
      const [name, partition] = [node.child("name")?.text ?? "", node.child("partition")?.text ?? ""];
      reader.notes.set("module", name);
      if (partition || node.text.startsWith("export")) reader.declares.push([name + partition, ""]);
      else reader.import(node, name, { form: "module" });
    },
    import_declaration(node, reader) {
      const [header, partition] = [node.child("header")?.text, node.child("partition")?.text];
      if (header) reader.import(node, header.slice(1, -1), { form: header[0] === "<" ? "angles" : undefined });
      else
        reader.import(node, partition ? reader.notes.get("module") + partition : (node.child("name")?.text ?? ""), {
          form: "module",
        });
    },
  },
  scopes: [...c.scopes, "for_range_loop", "lambda_expression"],
  naming: { linked: true, self: ["this"], implicitSelf: true, splitTypes: true, reopened: ["module"] },
};
