/** Tells comment lines from code, by a file's name. In a file of unknown kind, no line is a comment. */

interface Syntax {
  files: RegExp;
  line?: RegExp;
  block?: [open: string, close: string];
}

const extensions = (list: string): RegExp => new RegExp(`\\.(${list.replaceAll(" ", "|")})$`, "i");

const SYNTAXES: Syntax[] = [
  {
    files: extensions(
      "[ch] [ch]pp [ch]xx cc hh mm? cs java kts? scala groovy gradle swift dart go rs zig [cm]?[jt]sx? jsonc scss less proto",
    ),
    line: /^\/\//,
    block: ["/*", "*/"],
  },
  { files: extensions("php tf hcl"), line: /^(\/\/|#(?!\[))/, block: ["/*", "*/"] },
  { files: extensions("css"), block: ["/*", "*/"] },
  { files: extensions("py[iw]? rb sh bash zsh fish p[lm] r jl exs? ya?ml toml conf mk cmake ps1 nix"), line: /^#/ },
  { files: /(^|[\\/])(Makefile|Dockerfile|Gemfile|Rakefile|CMakeLists\.txt|\.gitignore)$/, line: /^#/ },
  { files: extensions("ini cfg"), line: /^[#;]/ },
  { files: extensions("sql"), line: /^--/, block: ["/*", "*/"] },
  { files: extensions("lua hs elm"), line: /^--/ },
  { files: extensions("html? xml svg md vue svelte"), block: ["<!--", "-->"] },
];

/** For each trimmed line, whether it holds nothing but a comment. */
export function commentLines(lines: readonly string[], fileName: string): boolean[] {
  const { line: lineComment, block } = SYNTAXES.find(({ files }) => files.test(fileName)) ?? {};
  let isInBlock = false;
  return lines.map((line) => {
    if (!block || !(isInBlock || line.startsWith(block[0]))) return lineComment?.test(line) ?? false;
    const close = line.indexOf(block[1], isInBlock ? 0 : block[0].length);
    isInBlock = close < 0;
    return isInBlock || close + block[1].length === line.length;
  });
}
