// Writes the generated parts of docs/, and the config's schema, from the declarations. With --check, fails if they are out of date.
import { readFileSync, writeFileSync } from "node:fs";
import { evaluate } from "./evaluate.js";
import { LIMIT_ROWS } from "./limits-table.js";

const { TOOLSETS } = await evaluate("src/tools/toolsets.ts");
const { ALL_SETTINGS, flagOf, jsonSchemaOf } = await evaluate("scripts/config-schema.js");
const { fullInputSchema } = await evaluate("src/tools/json-schema.ts");

const { BUILT_IN, HAFTS_OWN } = await evaluate("src/ops/catalog.ts");
const { signatureOf } = await evaluate("src/tools/ops/signature.ts");

const code = (text) => (text === undefined ? "" : `\`${String(text).replaceAll("|", "\\|")}\``);
const table = (header, rows) =>
  [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");

function typeOf({ type, enum: choices, items, properties, required = [] }) {
  if (choices) return choices.join(" / ");
  if (items) return `[${typeOf(items)}]`;
  if (!properties) return type;
  return `{${Object.keys(properties)
    .map((name) => name + (required.includes(name) ? "" : "?"))
    .join(", ")}}`;
}

function toolSection(tool) {
  const { properties, required = [] } = fullInputSchema(tool);
  const rows = Object.entries(properties).map(([name, schema]) => {
    const remarks = [
      required.includes(name) && "required",
      schema.default !== undefined && `default ${code(schema.default)}`,
      schema.description,
      tool.unlisted?.includes(name) && "accepted, but not in the listed schema",
    ];
    return [code(name), code(typeOf(schema)), remarks.filter(Boolean).join("; ")];
  });
  const effect = tool.mode === "reads" ? "Changes nothing." : "Off under `--read-only`.";
  return [
    `### ${tool.name}`,
    `${tool.description.replaceAll("*", "\\*")} ${effect}`,
    rows.length > 0 && table(["Argument", "Type", ""], rows),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function operationRow(operation) {
  const { name, about, risk, sudo, tool } = operation;
  const marks = [
    risk ? `changes, ${risk} risk` : "reads",
    tool && "file tools",
    sudo && "sudo",
    HAFTS_OWN.has(name) && "not in the profile",
  ];
  return [code(signatureOf(operation)), about, marks.filter(Boolean).join("; ")];
}

const GENERATED = {
  "docs/tool-reference.md": Object.entries(TOOLSETS)
    .flatMap(([name, tools]) => [`## Toolset ${code(name)}`, ...tools.map(toolSection)])
    .join("\n\n"),
  "docs/ops-reference.md": Object.entries(BUILT_IN)
    .flatMap(([group, operations]) => [
      `## ${group}`,
      table(["Operation", "Does", "Effect"], operations.map(operationRow)),
    ])
    .join("\n\n"),
  "docs/limits.md": table(["What", "Limit", "Past it"], LIMIT_ROWS),
  "docs/configuration.md": table(
    ["Key", "Flag", "Variable", "Default", "Meaning"],
    ALL_SETTINGS.map(([key, { help, placeholder, fallback, variable, noFlag }]) => [
      code(key),
      noFlag ? (key === "roots" ? "arguments" : "") : code([flagOf(key), placeholder].filter(Boolean).join(" ")),
      code(variable),
      code(fallback),
      help,
    ]),
  ),
};

const CONFIG_SCHEMA = {
  $schema: "http://json-schema.org/draft-07/schema#",
  title: "Haft's config file",
  type: "object",
  properties: {
    $schema: { type: "string" },
    ...Object.fromEntries(
      ALL_SETTINGS.map(([key, { help, type, fallback }]) => [
        key,
        { description: fallback ? `${help} Default: ${fallback}` : help, ...jsonSchemaOf(type) },
      ]),
    ),
  },
  additionalProperties: false,
};

function write(path, wanted) {
  if (!process.argv.includes("--check")) writeFileSync(path, wanted);
  else if (wanted !== readFileSync(path, "utf8")) throw new Error(`${path} is out of date. Run npm run fix.`);
}

// One key to a line.
const schemaLines = Object.entries(CONFIG_SCHEMA.properties).map(([key, each]) => `"${key}":${JSON.stringify(each)}`);
write(
  "config.schema.json",
  `${JSON.stringify({ ...CONFIG_SCHEMA, properties: 0 }).replace('"properties":0', () => `"properties":{\n${schemaLines.join(",\n")}\n}`)}\n`,
);

for (const [path, content] of Object.entries(GENERATED)) {
  const wanted = readFileSync(path, "utf8").replace(
    /(<!-- generated.*-->\n)[\s\S]*(<!-- end -->)/,
    (_, start, end) => `${start}\n${content}\n\n${end}`,
  );
  if (!wanted.includes(content)) throw new Error(`${path} has lost its markers.`);
  write(path, wanted);
}
