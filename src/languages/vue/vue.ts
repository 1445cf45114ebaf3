import { componentLanguage, pascalCase } from "../typescript/components.ts";

const CODE = /<([A-Z][\w.]*|[a-z]\w*(?:-\w+)+)|\{\{(.*?)\}\}|\s(v-|[:@])[^\s=<>"']*\s*=\s*(?:"([^"]*)"|'([^']*)')/gs;

export const vue = componentLanguage("Vue", function* (markup) {
  for (const { 0: all, 1: tag, 2: inBraces, 3: prefix, 4: double, 5: single, index } of markup.matchAll(CODE)) {
    const text = inBraces ?? double ?? single ?? "";
    if (tag) yield { text: tag.includes("-") ? pascalCase(tag) : tag, start: index, isCall: true };
    else yield { text, start: index + all.lastIndexOf(text), isCall: prefix === "@" || all.includes("v-on:") };
  }
});
