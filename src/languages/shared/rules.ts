/** The rules that most languages are made of. Arguments are field names. */
import type { Rule } from "../language.ts";
import { BUILTIN, type Expression, type Reader } from "./reader.ts";
import type { SyntaxNode } from "./syntax-tree.ts";

export const mention: Rule = (node, reader) => reader.name(node.text, node);
export const typeName: Rule = (node, reader) => reader.name(node.text, node, "type");
export const self: Rule = (_, reader) => reader.self();
export const parentClass: Rule = (_, reader) => ({ kind: "base", of: reader.self() });
export const ignored: Rule = () => undefined;
export const bound: Rule = (node, reader) => reader.bind(node);

/** A string, list or the like, whose methods are not the project's. */
export const builtin: Rule = (node, reader) => {
  reader.visitRest(node);
  return BUILTIN;
};

/** Stands for what a child stands for: the one in `field`, or else the first. */
export function through(field?: string): Rule {
  return (node, reader) => {
    const inner = field ? node.child(field) : node.first;
    const value = reader.visit(inner);
    reader.visitRest(node, inner);
    return value;
  };
}

/** Has names in `fields` that refer to nothing, as a keyword argument does. */
export function without(...fields: string[]): Rule {
  return (node, reader) => reader.visitRest(node, ...fields.flatMap((field) => node.all(field)));
}

export function member(object: string, property: string): Rule {
  return (node, reader) => {
    const name = node.child(property);
    const of = reader.visit(node.child(object));
    return name && reader.member(of, name.text, name);
  };
}

export function call(callee: string, kind?: "instance"): Rule {
  return (node, reader) => {
    const inner = node.child(callee);
    const result = reader.call(reader.visit(inner), kind);
    reader.visitRest(node, inner);
    return result;
  };
}

/** A call of what its first child names. */
export const invocation: Rule = (node, reader) => reader.call(through()(node, reader) ?? undefined);

/** `a.b`, where the name is the last child, or is wrapped in it. */
export const navigation: Rule = ({ first, last }, reader) => {
  const [of, name] = [reader.visit(first), last?.last ?? last];
  return name && reader.member(of, name.text, name);
};

/** `a.B<C>`, as a row of children. */
export const qualifiedType: Rule = (node, reader) => {
  const names = node.children.filter(({ type }) => type.endsWith("identifier"));
  reader.visitRest(node, ...names);
  return names.reduce<Expression | undefined>(
    (of, name, at) => (at === 0 ? reader.name(name.text, name, "type") : reader.member(of, name.text, name)),
    undefined,
  );
};

/** Stands for a value of the type in `field`, as a cast does. */
export function valueOfType(field: string): Rule {
  return (node, reader) => {
    const type = node.child(field);
    reader.visitRest(node, type);
    return reader.typed(type);
  };
}

/** Binds the names of a pattern. Only a name on its own gets the value. */
export type Binder = (
  pattern: SyntaxNode | undefined,
  value: Expression | undefined,
  reader: Reader,
  statement: SyntaxNode,
) => void;

/** `names` are the node types that bind; parts in `otherFields` or of `otherTypes` are expressions. */
export function binder(names: string[], otherFields: string[] = [], otherTypes: string[] = []): Binder {
  const bind: Binder = (pattern, value, reader, statement) => {
    if (!pattern) return;
    if (otherTypes.includes(pattern.type)) reader.visit(pattern);
    else if (names.includes(pattern.type)) reader.bind(pattern, value, statement);
    else
      for (const part of pattern.children) {
        if (otherFields.includes(part.field ?? "")) reader.visit(part);
        else bind(part, undefined, reader, statement);
      }
  };
  return bind;
}

const bindName = binder(["identifier"]);

/** Declares the variables in `name`. A stated type beats the value. */
export function variable(name: string, type = "type", value = "value", bind = bindName): Rule {
  return (node, reader) => {
    const [patterns, typeNode, valueNode] = [node.all(name), node.child(type), node.child(value)];
    const [stated, given] = [reader.typed(typeNode), reader.visit(valueNode)];
    for (const pattern of patterns) bind(pattern, stated ?? given, reader, valueNode ?? pattern);
    reader.visitRest(node, typeNode, valueNode, ...patterns);
  };
}

/** A function, with its return type in `field`. */
export function returning(field: string): Rule {
  return (node, reader) =>
    reader.inFunction(node, () => {
      const type = node.child(field);
      reader.returns(reader.typed(type));
      reader.visitRest(node, type);
    });
}

export const returned: Rule = (node, reader) => reader.returns(through()(node, reader) ?? undefined);

/** A name for the type in `field`. */
export function typeAlias(field: string): Rule {
  return (node, reader) => reader.link("value", through(field)(node, reader) ?? undefined);
}

/** Stands for its constraint, if that is in `field`. */
export function typeParameter(field?: string): Rule {
  return (node, reader) => {
    const name = node.child("name") ?? node.children.find(({ type }) => type.endsWith("identifier"));
    const constraint = field ? node.child(field) : undefined;
    if (name) reader.bindName(name.text, reader.visit(constraint));
    reader.visitRest(node, name, constraint);
  };
}

/** Each child is a base of the enclosing type. */
export const bases: Rule = (node, reader) => {
  for (const child of node.children) reader.inherit(reader.visit(child));
};

/** Fields of the type in `type`. Those of a type that has no name are no symbols. */
export function field(name: string, type: string): Rule {
  return (node, reader) => {
    const [names, typeNode] = [node.all(name), node.child(type)];
    const value = reader.typed(typeNode);
    for (const each of names)
      if (reader.symbolNamedBy(each)) reader.bind(each, value);
      else if (reader.holder) reader.alias(each.text, value, reader.holder);
    reader.visitRest(node, typeNode, ...names);
  };
}

/** A generic type. One of `wrappers` passes its members on to its first argument, as a smart pointer does. */
export function generic(wrappers: string): Rule {
  const names = new Set(wrappers.split(" "));
  return (node, reader) => {
    const [name, list] = node.parts;
    const type = reader.visit(name);
    const [first] = (list?.parts ?? []).map((argument) => reader.visit(argument));
    return names.has(type?.name ?? "") ? first : type;
  };
}

/** A union of one type with "nothing" is that type. */
export function optional(nothing: RegExp): Rule {
  return (node, reader) => {
    const types = node.parts.filter(({ text }) => !nothing.test(text)).map((part) => reader.visit(part));
    return types.length === 1 ? types[0] : undefined;
  };
}

/** The text of a string that has no parts to fill in. */
export function literal(node: SyntaxNode | undefined): string | undefined {
  const isPlain =
    node?.type.includes("string") && node.children.every(({ type }) => /content|fragment|escape/.test(type));
  return isPlain ? node?.children.map(({ text }) => text).join("") || undefined : undefined;
}
