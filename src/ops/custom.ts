/** Turns an operator's declaration into an operation. */
import * as z from "zod";
import { type Declared, type DeclaredParameter, PLACEHOLDER } from "./declared.ts";
import { type Operation, operation } from "./operation.ts";
import { CWD, GREP, path, READ, WRITE, word } from "./parameters.ts";

function typeOf({ type, pattern, choices }: DeclaredParameter): z.ZodType {
  if (type === "switch") return z.boolean();
  if (type === "integer") return z.int().min(0);
  if (choices) return z.enum(choices);
  const base = type === "string" ? word : path;
  return pattern ? base.regex(new RegExp(`^(?:${pattern})$`), `it must match ${pattern}`) : base;
}

export function customOperation({ name, description, command, parameters, risk, sudo }: Declared): Operation {
  const entries = Object.entries(parameters);
  const shape = entries.map(([key, each]) => [
    key,
    each.optional || each.type === "switch" ? typeOf(each).optional() : typeOf(each),
  ]);
  const uses = entries.map(([key, { type }]) => [
    key,
    type === "readPath" ? READ : type === "writePath" ? WRITE : undefined,
  ]);
  return operation(
    name,
    description,
    { ...Object.fromEntries(shape), ...CWD, ...GREP },
    {
      risk,
      sudo,
      paths: () => Object.fromEntries(uses),
      command: (args: Record<string, unknown>) =>
        command.map((template) => {
          const isGiven = [...template.matchAll(PLACEHOLDER)].every(([, key = ""]) => (args[key] ?? false) !== false);
          return (
            isGiven && template.replace(PLACEHOLDER, (_, key: string) => parameters[key]?.flag ?? String(args[key]))
          );
        }),
    },
  );
}
