/** Words as a POSIX shell reads them. */

export function quoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** As a person would type it: only what needs quotes has them. */
export function commandText(argv: readonly string[]): string {
  return argv.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : quoted(word))).join(" ");
}
