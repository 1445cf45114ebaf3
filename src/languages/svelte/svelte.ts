import { componentLanguage } from "../typescript/components.ts";

const CODE = /<([A-Z][\w.]*)|\s(?:use|transition|in|out|animate):([\w.]+)|(\son:?[\w|]+=)?\{|\}/g;

export const svelte = componentLanguage("Svelte", function* (markup) {
  let [depth, start, isCall] = [0, 0, false];
  for (const { 0: all, 1: tag, 2: action, 3: event, index } of markup.matchAll(CODE)) {
    const name = tag ?? action;
    if (name) {
      if (depth === 0) yield { text: name, start: index + 1, isCall: true };
    } else if (all !== "}") {
      if (depth++ === 0) [start, isCall] = [index + all.length, event !== undefined];
    } else if (depth > 0 && --depth === 0) yield { text: markup.slice(start, index), start, isCall };
  }
});
