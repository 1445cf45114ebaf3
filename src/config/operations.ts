/** The `operations` of a config file. */
import * as z from "zod";
import { type Declared, PLACEHOLDER } from "../ops/custom-declaration.ts";
import { boolean, choice, converted, fields, listOf, mapOf, regex, text } from "./schemas.ts";

const word = z.union([text, z.number().transform(String)]);
const PARAMETER = fields({
  type: choice(["string", "integer", "switch", "readPath", "writePath"]),
  pattern: regex,
  choices: listOf(word),
  flag: text,
  optional: boolean,
});
const OPERATION = fields(
  {
    description: text,
    command: listOf(word),
    parameters: mapOf(PARAMETER),
    effect: choice(["reads", "changes"]),
    risk: choice(["normal", "high", "critical"]),
    sudo: boolean,
  },
  ["description", "command", "effect"],
);
const RUNS_TEXT = /(^|\/)((ba|da|z|k|a|fi)?sh|su|python[\d.]*|perl|ruby|node)$/;

function flawOf({ name, command, parameters, risk }: Declared): string | undefined {
  const namesIn = (template = ""): string[] => [...template.matchAll(PLACEHOLDER)].map(([, key]) => key as string);
  const used = command.flatMap((each) => namesIn(each));
  const unknown = used.find((key) => !Object.hasOwn(parameters, key));
  const unused = Object.keys(parameters).find((key) => !used.includes(key));
  const interpreter = command.findIndex((each) => RUNS_TEXT.test(each));
  const script =
    interpreter < 0
      ? undefined
      : command.find((_, at) => at > interpreter + 1 && /^-\w*[ce]$/.test(command[at - 1] ?? ""));
  const all = Object.values(parameters);
  if (!/^[a-z]\w{0,63}$/i.test(name)) return "a name has only letters, digits and _";
  if (command.length === 0 || (command.length === 1 && /\s/.test(command[0] as string)))
    return "command is a list of words, the program first";
  if (namesIn(command[0]).length > 0) return "the program cannot be a parameter";
  if (unknown) return `{${unknown}} is not among its parameters`;
  if (unused) return `the command does not use {${unused}}`;
  if (used.some((key) => key === "cwd" || key === "grep")) return "every operation has cwd and grep already";
  if (namesIn(script).length > 0)
    return 'a parameter inside a script would run as code; pass it after the script, and use "$1"';
  if (all.some(({ type, flag }) => (type === "switch") !== (flag !== undefined)))
    return "a switch, and only a switch, has a flag";
  if (!risk && all.some(({ type }) => type === "writePath")) return "with a writePath, its effect is changes";
  return undefined;
}

export const operations = converted(mapOf(OPERATION), (all) =>
  Object.entries(all).map(([name, { effect, risk, parameters = {}, ...given }]) => {
    const declared = {
      ...given,
      name,
      parameters: Object.fromEntries(
        Object.entries(parameters).map(([key, each]) => [key, { type: "string", ...each }]),
      ),
      risk: effect === "changes" ? (risk ?? "normal") : undefined,
    } as Declared;
    const flaw = flawOf(declared);
    if (flaw) throw new Error(`${name}: ${flaw}`);
    return declared;
  }),
);
