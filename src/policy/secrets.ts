/** Masks what looks like a secret in a program's output. It goes by names and shapes, so it cannot find every one. */
import { MASK } from "../base/format.ts";
import { SECRET_NAME } from "./built-in-lists.ts";

const SHAPES = [
  /(?<=-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)[\s\S]*?(?=-----END|$)/g,
  /(?<=:\/\/[^\s:/@]{0,100}:)[^\s/]{1,500}(?=@)/g,
  /(?<=\b(?:Bearer|Basic) )[\w.+/=~-]{8,}/g,
  /\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|sk-|[sr]k_live_|AKIA|eyJ)[\w.-]{16,}/g,
];
const OPTION = /((?<![\w-])(--[\w-]{1,100}) )[^\s-]\S*/g;
/** A value ends with its line, with its quoted string, or else at a space. */
const ASSIGNMENTS = [
  /^([ \t]*(?:- )?([\w.-]{1,100})(?:=|: ))(?:[|>][-+]?(?:\n[ \t]+[^\n:]*$)+|.+)/gm,
  /("([\w.-]{1,100})(?:=|": ?"))(?:[^"\\\n]|\\.)+/g,
  /((?<![\w.-])([\w.-]{1,100})=)[^\s"]+/g,
  OPTION,
];

/** In a command a value is one word, so that what follows it stays to be read. */
const IN_COMMANDS = [/((?<![\w.-])([\w.-]{1,100})(?:=|"?: ?))(?:"[^"$`]*"|'[^']*'|[^\s"'$`;|&]+)/g, OPTION];

function masked(text: string, assignments: readonly RegExp[]): string {
  const byShape = SHAPES.reduce((rest, shape) => rest.replace(shape, MASK), text);
  return assignments.reduce(
    (rest, pattern) =>
      rest.replace(pattern, (whole, start: string, name: string) => (SECRET_NAME.test(name) ? start + MASK : whole)),
    byShape,
  );
}

export function withoutSecrets(text: string): string {
  return masked(text, ASSIGNMENTS);
}

export function commandWithoutSecrets(command: string): string {
  return masked(command, IN_COMMANDS);
}
