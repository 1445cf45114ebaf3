/** Office's equations, on one line. */

import type { Element } from "./package.ts";

const enclosed = (text: string, [open, close] = "()"): string =>
  /^([\p{L}]|[\p{N}.]+|\([^()]*\))$/u.test(text) ? text : `${open}${text}${close}`;
const script = (mark: string, text: string): string => text && mark + enclosed(text, "{}");

export function equationText(element: Element | undefined): string {
  if (!element || element.name.endsWith("Pr") || element.name === "del") return "";
  const part = (name: string): string => equationText(element.child(name));
  const each = (name: string, parent = element): string[] => parent.all(name).map(equationText);
  const setting = (name: string): string | undefined => element.value(`${element.name}Pr`, name);
  const scripts = (): string => script("_", part("sub")) + script("^", part("sup"));
  switch (element.name) {
    case "t":
      return element.text;
    case "f":
      return setting("type") === "noBar"
        ? `${part("num")} atop ${part("den")}`
        : `(${enclosed(part("num").trim())}/${enclosed(part("den").trim())})`;
    case "sSub":
    case "sSup":
    case "sSubSup":
      return `${enclosed(part("e"))}${scripts()} `;
    case "sPre":
      return `{}${scripts()} ${part("e")}`;
    case "rad":
      return `${part("deg") ? `root[${part("deg")}]` : "√"}(${part("e")})`;
    case "nary":
      return `${setting("chr") ?? "∫"}${scripts()} ${part("e")}`;
    case "d":
      return `${setting("begChr") ?? "("}${each("e").join(setting("sepChr") ?? "|")}${setting("endChr") ?? ")"}`;
    case "func":
      return `${part("fName")} ${enclosed(part("e"))}`;
    case "limLow":
    case "limUpp":
      return `${part("e")}${script(element.name === "limLow" ? "_" : "^", part("lim"))}`;
    case "acc":
      return enclosed(part("e")) + (setting("chr") ?? "\u0302");
    case "bar":
      return `bar(${part("e")})`;
    case "m":
      return `[${element
        .all("mr")
        .map((row) => each("e", row).join(", "))
        .join("; ")}]`;
    case "eqArr":
      return each("e").join("; ");
    default:
      return element.children.map(equationText).join("");
  }
}
