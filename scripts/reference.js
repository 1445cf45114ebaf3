// Writes the generated parts of docs/ from the declarations. With --check, fails if they are out of date.
import { readFileSync, writeFileSync } from "node:fs";
import { evaluate } from "./evaluate.js";

const { TOOLSETS } = await evaluate("src/tools/toolsets.ts");
const { ALL_SETTINGS, flagOf } = await evaluate("src/config/settings.ts");
const { fullInputSchema } = await evaluate("src/tools/json-schema.ts");

const { BUILT_IN, HAFTS_OWN } = await evaluate("src/ops/catalog.ts");
const { signatureOf } = await evaluate("src/tools/signature.ts");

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
  const effect = tool.effect === "reads" ? "Changes nothing." : "Off under `--read-only`.";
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
    .filter(([name]) => name !== "mcp-ssh")
    .flatMap(([name, tools]) => [`## Toolset ${code(name)}`, ...tools.map(toolSection)])
    .join("\n\n"),
  "docs/ops-reference.md": Object.entries(BUILT_IN)
    .flatMap(([group, operations]) => [
      `## ${group}`,
      table(["Operation", "Does", "Effect"], operations.map(operationRow)),
    ])
    .join("\n\n"),
  "docs/configuration.md": table(
    ["Key", "Flag", "Variable", "Default", "Meaning"],
    ALL_SETTINGS.map(([key, { help, type, fallback, variable, noFlag }]) => [
      code(key),
      noFlag ? (key === "roots" ? "arguments" : "") : code([flagOf(key), type.placeholder].filter(Boolean).join(" ")),
      code(variable),
      code(fallback),
      help,
    ]),
  ),
};

for (const [path, content] of Object.entries(GENERATED)) {
  const current = readFileSync(path, "utf8");
  const wanted = current.replace(
    /(<!-- generated.*-->\n)[\s\S]*(<!-- end -->)/,
    (_, start, end) => `${start}\n${content}\n\n${end}`,
  );
  if (!wanted.includes(content)) throw new Error(`${path} has lost its markers.`);
  if (!process.argv.includes("--check")) writeFileSync(path, wanted);
  else if (wanted !== current) throw new Error(`${path} is out of date. Run npm run fix.`);
}
