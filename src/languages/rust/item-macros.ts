/** To the grammar, what a macro is given is only tokens. Where that is plain items, as in `cfg_net! { … }`, this blanks the call. */
import { blank } from "../language.ts";

const OPENING = /^([ \t]*)(?!\w*quote)[\w:]+! ?\{\s*$/;
const ASIDE = /^\s*(\/\/|#|$)/;
const ITEM =
  /^\s*(pub(\([\w: ]+\))? )?((unsafe|async|const) )*(fn \w+[<(]|(struct|enum|trait) \w+(?!\w|: u\d)|impl\b|mod |use |type |(const|static) \w+:|macro_rules!|[\w:]+! ?\{)/;

export function withoutItemMacros(text: string): string {
  const lines = text.split("\n");
  const open: { at: number; closing: string }[] = [];
  for (const [at, line] of lines.entries()) {
    const indentation = OPENING.exec(line)?.[1];
    if (indentation !== undefined) open.push({ at, closing: `${indentation}}` });
    else if (line.trimEnd() === open.at(-1)?.closing) {
      const start = open.pop()?.at as number;
      let first = start + 1;
      while (ASIDE.test(lines[first] as string)) first++;
      if (ITEM.test(lines[first] as string)) for (const each of [start, at]) lines[each] = blank(lines[each] as string);
    }
  }
  return lines.join("\n");
}
