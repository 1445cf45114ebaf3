/** An operation in one line, as a model needs it to make the call. */
import type { Operation } from "../../ops/operation.ts";
import { fullInputSchema, type PlainSchema } from "../json-schema.ts";

const TYPE_MARKS: Record<string, string> = { integer: ":int", boolean: ":bool", array: "[]", object: ":{}" };

function parametersOf({ properties = {}, required = [] }: PlainSchema): string {
  const each = Object.entries(properties).map(([name, { type = "", enum: choices, default: usual, items }]) => {
    const mark = choices
      ? `:${choices.join("|")}`
      : items?.properties
        ? `[{${parametersOf(items)}}]`
        : (TYPE_MARKS[type] ?? "");
    if (usual !== undefined) return `${name}${choices || items ? mark : ""}=${usual}`;
    return `${name}${required.includes(name) ? "" : "?"}${mark}`;
  });
  return each.join(", ");
}

export function signatureOf(operation: Operation): string {
  return `${operation.name}(${parametersOf(fullInputSchema(operation))})`;
}

export function describeOperation(operation: Operation): string {
  const { about, risk } = operation;
  return `${signatureOf(operation)} ${about}${risk ? ` [ops_change${risk === "normal" ? "" : `, ${risk} risk`}]` : ""}`;
}
