/** Turns an operator's declaration into an operation. */
import * as z from "zod";
import { type Declared, type DeclaredParameter, PLACEHOLDER } from "./custom-declaration.ts";
import { type Operation, operation } from "./operation.ts";
import { CWD, GREP, path, READ, WRITE, word } from "./parameters.ts";

function typeOf({ type, pattern, choices }: DeclaredParameter): z.ZodType {
  if (type === "switch") return z.boolean();
  const whole = pattern && new RegExp(`^(?:${pattern})$`);
  if (type === "integer")
    return z
      .int()
      .min(0)
      .refine((value) => choices?.includes(String(value)) ?? true, `it must be one of ${choices?.join(", ")}`)
      .refine((value) => !whole || whole.test(String(value)), `it must match ${pattern}`);
  if (choices) return z.enum(choices);
  const base = type === "string" ? word : path;
  return whole ? base.regex(whole, `it must match ${pattern}`) : base;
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
