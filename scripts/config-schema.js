// The JSON Schema of a setting, for editors. It is bundled with the settings, so that both share one zod.
import * as z from "zod";
import { SYNTAX } from "../src/config/schemas.ts";

export { ALL_SETTINGS, flagOf } from "../src/config/settings.ts";

function override({ zodSchema, jsonSchema }) {
  const { json, split, accumulates } = SYNTAX.get(zodSchema) ?? {};
  const isList = jsonSchema.type === "array" && SYNTAX.has(zodSchema);
  const single = split && !accumulates ? { type: "string" } : jsonSchema.items;
  const wanted = json ?? (isList ? { anyOf: [{ ...jsonSchema }, single] } : undefined);
  // A variable may stand for any text.
  for (const key of wanted ? Object.keys(jsonSchema) : ["format", "pattern", "minLength", "maxLength"])
    delete jsonSchema[key];
  Object.assign(jsonSchema, wanted);
}

export function jsonSchemaOf(type) {
  const { $schema: _, ...schema } = z.toJSONSchema(type, {
    io: "input",
    target: "draft-07",
    override,
    unrepresentable: "any",
  });
  return schema;
}
