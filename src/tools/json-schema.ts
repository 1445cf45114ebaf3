/** The schemas that clients see: flat, plain and short, because some reject more and all pay for it. */
import * as z from "zod";
import type { Access } from "../policy/permit.ts";
import { needsOf, type Tool } from "./tool.ts";

export interface PlainSchema {
  type?: string;
  description?: string;
  enum?: unknown[];
  default?: unknown;
  items?: PlainSchema;
  properties?: Record<string, PlainSchema>;
  required?: string[];
  /** Of an object whose keys are free. */
  additionalProperties?: PlainSchema | false;
}

function plain({
  type,
  description,
  enum: choices,
  default: fallback,
  items,
  properties,
  required,
  additionalProperties,
}: PlainSchema): PlainSchema {
  const schema: PlainSchema = { type, description, enum: choices, default: fallback, required };
  if (additionalProperties && !properties) schema.additionalProperties = plain(additionalProperties);
  if (items) schema.items = plain(items);
  if (properties)
    schema.properties = Object.fromEntries(
      Object.entries(properties).map(([name, property]) => [name, plain(property)]),
    );
  return JSON.parse(JSON.stringify(schema)) as PlainSchema;
}

const inputSchemas = new Map<object, PlainSchema>();

/** With the unlisted arguments too. */
export function fullInputSchema(tool: Pick<Tool, "input">): PlainSchema {
  const schema = inputSchemas.get(tool) ?? plain(z.toJSONSchema(tool.input, { io: "input" }) as PlainSchema);
  inputSchemas.set(tool, schema);
  return schema;
}

/** Every field is optional, because a result too long for one page comes as `text` alone. */
function usualOutput({ output }: Tool): z.ZodObject {
  const shared = { notes: z.array(z.string()), text: z.string(), more: z.object({}) };
  return output.extend(shared).partial();
}

export interface ListedTool {
  name: string;
  description: string;
  inputSchema: PlainSchema;
  outputSchema?: PlainSchema;
  /** Not for the client. */
  needs: readonly Access[];
  annotations: { readOnlyHint?: boolean; openWorldHint: boolean };
}

function without(unlisted: readonly string[], schema: PlainSchema, prefix = ""): PlainSchema {
  if (schema.items) return { ...schema, items: without(unlisted, schema.items, prefix) };
  if (!schema.properties) return schema;
  const kept = Object.entries(schema.properties)
    .filter(([name]) => !unlisted.includes(prefix + name))
    .map(([name, property]) => [name, without(unlisted, property, `${prefix}${name}.`)]);
  return { ...schema, properties: Object.fromEntries(kept) };
}

export function listed(tool: Tool, output = usualOutput(tool)): ListedTool {
  return {
    name: tool.name,
    description: tool.description,
    inputSchema: without(tool.unlisted ?? [], fullInputSchema(tool)),
    outputSchema: plain(z.toJSONSchema(output) as PlainSchema),
    needs: needsOf(tool),
    // Hints that are left out default to "changes things, perhaps destructively", which is true.
    annotations: {
      ...(tool.mode === "reads" && !tool.remembers && { readOnlyHint: true }),
      openWorldHint: tool.isOpenWorld ?? false,
    },
  };
}
