import { each, type Rule, type Rules } from "../language.ts";
import { EVERYTHING, MODULE_VALUE } from "../shared/facts.ts";
import { BUILTIN, type Expression, type Reader } from "../shared/reader.ts";
import {
  type Binder,
  bases,
  builtin,
  call,
  ignored,
  member,
  mention,
  parentClass,
  returned,
  self,
  through,
  variable,
} from "../shared/rules.ts";
import { plainName } from "../shared/symbols.ts";
import type { SyntaxNode } from "../shared/syntax-tree.ts";
import { isExports, receiverOf } from "./declarations.ts";
import { loadedBy, MODULE_RULES } from "./modules.ts";

export const bindPattern: Binder = (pattern, value, reader, statement) => {
  if (!pattern) return;
  const part = (key: SyntaxNode | undefined): Expression | undefined =>
    key && reader.member(value, plainName(key.text), key);
  const bindAll = (patterns: SyntaxNode[], given?: Expression): void => {
    for (const inner of patterns) bindPattern(inner, given, reader, statement);
  };
  if (/^(identifier|(private_)?property_identifier)$/.test(pattern.type)) reader.bind(pattern, value, statement);
  else if (pattern.type === "shorthand_property_identifier_pattern") reader.bind(pattern, part(pattern), statement);
  else if (pattern.type === "pair_pattern") bindAll(pattern.all("value"), part(pattern.child("key")));
  else if (pattern.type === "object_pattern") bindAll(pattern.parts, value);
  else if (pattern.type === "array_pattern" || pattern.type === "rest_pattern") bindAll(pattern.parts);
  else if (pattern.type.endsWith("assignment_pattern")) {
    reader.visit(pattern.child("right"));
    bindAll(pattern.all("left"), value);
  } else reader.visit(pattern);
};

/** The function or class itself, if `node` is a symbol's value. */
function ownSymbol(node: SyntaxNode, reader: Reader): Expression | undefined {
  const { holder } = reader;
  return holder && holder.declared.body === node.child("body") ? reader.symbol(holder) : undefined;
}

export const functionRule: Rule = (node, reader) => {
  const [name, parameter, type, body] = ["name", "parameter", "return_type", "body"].map((field) => node.child(field));
  const own = body && ownSymbol(node, reader);
  reader.inFunction(node, () => {
    if (name && node.type === "function_expression") reader.bindName(name.text, own);
    reader.bind(parameter);
    reader.returns(reader.typed(type));
    reader.visitRest(node, name?.type === "identifier" ? name : undefined, parameter, type, body);
    reader.returns(reader.visit(body));
  });
  return own;
};

/** The keys of an object become members of what receives it. */
const object: Rule = (node, reader) => {
  const receiver = receiverOf(node);
  const isModule = receiver?.type === "assignment_expression" && isExports(receiver.child("left"));
  const isDefault = receiver?.type === "export_statement";
  const holder =
    receiver?.type === "return_statement" ? reader.returning : reader.symbolNamedBy(receiver?.child("name"));
  for (const child of node.children) {
    const key = child.child("key") ?? child.child("name") ?? child;
    const visited = reader.visit(child);
    if (!(holder || isModule || isDefault) || child.isComment) continue;
    const own = reader.symbolNamedBy(key);
    const name = child.type === "spread_element" ? EVERYTHING : plainName(key.text.slice(0, 200));
    if (own && holder) continue;
    reader.alias(isDefault ? `default.${name}` : name, own ? reader.symbol(own) : visited, holder);
  }
  if (isModule) return { kind: "file" };
  return holder && holder === reader.returning ? { kind: "instance", of: reader.symbol(holder) } : undefined;
};

const assignment: Rule = (node, reader) => {
  const left = node.child("left");
  const [object, property] = [left?.child("object"), left?.child("property")];
  const value = reader.visit(node.child("right"));
  const constant = reader.symbolNamedBy(property);
  if (isExports(left)) reader.alias(MODULE_VALUE, value);
  else if (constant?.symbol.kind === "constant") {
    reader.bind(property, value);
    reader.alias(constant.symbol.name, reader.symbol(constant));
  } else if (property && isExports(object)) reader.alias(property.text, value);
  else if (!reader.symbolNamedBy(property)) reader.visit(left);
  if (property && object?.type === "this" && value && reader.enclosingType)
    reader.alias(property.text, value, reader.enclosingType);
  if (property && object?.type === "this") reader.field(property, node);
  return value;
};

const element: Rule = (node, reader) => {
  const name = node.child("name");
  if (name && !(name.type === "identifier" && /^[a-z]/.test(name.text))) reader.call(reader.visit(name));
  reader.visitRest(node, name);
};

const invocation = call("function");

export const RULES: Rules = {
  ...MODULE_RULES,
  ...each("identifier shorthand_property_identifier", mention),
  ...each("string template_string array regex", builtin),
  ...each("parenthesized_expression await_expression spread_element", through()),
  ...each("jsx_opening_element jsx_self_closing_element", element),
  ...each(
    `function_declaration generator_function_declaration function_expression generator_function arrow_function
     method_definition`,
    functionRule,
  ),
  number: () => BUILTIN,
  this: self,
  super: parentClass,
  jsx_closing_element: ignored,
  member_expression(node, reader) {
    const [object, property] = [node.child("object"), node.child("property")];
    if (property?.text === "prototype") return reader.visit(object);
    if (property && isExports(object)) return reader.member({ kind: "file" }, property.text, property);
    return member("object", "property")(node, reader);
  },
  call_expression: (node, reader) => loadedBy(node, reader) ?? invocation(node, reader),
  new_expression: call("constructor", "instance"),
  variable_declarator: variable("name", "type", "value", bindPattern),
  field_definition: variable("property", "type", "value", bindPattern),
  formal_parameters(node, reader) {
    for (const parameter of node.children) bindPattern(parameter, undefined, reader, parameter);
  },
  for_in_statement(node, reader) {
    const left = node.child("left");
    bindPattern(left, undefined, reader, left ?? node);
    reader.visitRest(node, left);
  },
  catch_clause: variable("parameter", "type", "value", bindPattern),
  return_statement: returned,
  class(node, reader) {
    reader.visitRest(node, node.child("name"));
    return ownSymbol(node, reader);
  },
  class_heritage: bases,
  pair: through("value"),
  object,
  assignment_expression: assignment,
};
