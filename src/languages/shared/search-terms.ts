/** The terms under which the index files a name. They ignore case, so a hit is only a candidate. */

function term(prefix: string, name: string): string {
  return prefix + (/^[\w.]{0,200}$/.test(name) ? name : name.slice(0, 200).replace(/[^\w.$\u0080-\uD7FF]/g, "_"));
}

export function definedTerm(name: string): string {
  return term("d.", name);
}

export function usedTerm(name: string): string {
  return term("u.", name);
}

/** A name that the file passes on under another. */
export function renamedTerm(name: string): string {
  return term("r.", name);
}

/** By the member's name and its holder's. */
export function memberTerm(fullName: string): string {
  return term("m.", fullName.split(".").slice(-2).join("."));
}

/** `parseHTTPHeader` as `parse HTTP Header`. */
export function wordsIn(names: string): string {
  return names.replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, " ");
}
