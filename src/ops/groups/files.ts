import * as z from "zod";
import { ToolError } from "../../base/errors.ts";
import { operation, option, type ToolCall } from "../operation.ts";
import { CWD, count, flag, GREP, listOf, matching, path, READ, text, WRITE } from "../parameters.ts";

const FILE = { filePath: path };
const CONTENT = { ...FILE, content: z.string() };
const ENTRY = { access: "write", follow: false } as const;
const reading = () => ({ filePath: READ }) as const;
const writing = () => ({ filePath: WRITE }) as const;
const lineNumber = count(1, 10_000_000);
const margin = count(0, 1000).optional();
const mode = matching(
  /^([0-7]{3,4}|(?!-)[ugoa]*[-+=][rwxXstugo]*(,[ugoa]*[-+=][rwxXstugo]*)*)$/,
  "a mode such as 644, u+x or a-w",
);

function read(filePath: string, lines?: object): ToolCall {
  return { tool: "read", args: { path: filePath, lineNumbers: false, ...lines } };
}

function search(where: string, searchPattern: string, ignoreCase?: boolean, more?: object): ToolCall {
  const args = { path: where, searchPattern, isRegex: true, caseSensitive: !ignoreCase, maxResults: 10_000 };
  return { tool: "search_text", args: { ...args, ...more } };
}

/** As with `mv` and `cp`, a folder is moved into, and a file is replaced. */
function move(source: string, destination: string, kinds: (string | undefined)[], more?: object): ToolCall {
  const [from, to] = kinds;
  const moves = [{ source, destination: to === "folder" ? `${destination}/` : destination }];
  return { tool: "move", args: { moves, overwrite: from !== "folder", ...more } };
}

export const files = [
  operation(
    "ll",
    "List the folder cwd, with modes, owners and sizes.",
    { all: flag, ...CWD, ...GREP },
    {
      keywords: "ls directory files permissions",
      command: ({ all }) => ["ls", all ? "-la" : "-l"],
      env: { TIME_STYLE: "locale", LC_TIME: "C", QUOTING_STYLE: "literal" },
      outputFilter: "listing",
    },
  ),
  operation(
    "cat",
    "A file's text.",
    { ...FILE, ...GREP },
    {
      keywords: "read view config",
      paths: reading,
      command: ({ filePath }) => ["cat", filePath],
      tool: ({ filePath, grep }) => (grep ? search(filePath, grep) : read(filePath)),
    },
  ),
  operation(
    "head",
    "A file's first lines.",
    { ...FILE, lines: count().default(40), ...GREP },
    {
      paths: reading,
      command: ({ filePath, lines }) => ["head", "-n", lines, filePath],
      tool: ({ filePath, lines }) => read(filePath, { head: lines }),
    },
  ),
  operation(
    "tail",
    "A file's last lines.",
    { ...FILE, lines: count().default(50), ...GREP },
    {
      keywords: "log recent",
      paths: reading,
      command: ({ filePath, lines }) => ["tail", "-n", lines, filePath],
      tool: ({ filePath, lines }) => read(filePath, { tail: lines }),
    },
  ),
  operation(
    "sed",
    "A range of a file's lines.",
    { ...FILE, startLine: lineNumber, endLine: lineNumber, ...GREP },
    {
      paths: reading,
      command: ({ filePath, startLine, endLine }) => ["sed", "-n", `${startLine},${endLine}p`, filePath],
      tool: ({ filePath, startLine, endLine }) => read(filePath, { startLine, endLine }),
    },
  ),
  operation(
    "grep",
    "Search one file by regex.",
    { ...FILE, pattern: text, ignoreCase: flag },
    {
      paths: reading,
      command: ({ filePath, pattern, ignoreCase }) => ["grep", ignoreCase ? "-inE" : "-nE", pattern, filePath],
      tool: ({ filePath, pattern, ignoreCase }) => search(filePath, pattern, ignoreCase),
    },
  ),
  operation(
    "grep_r",
    "Search a folder's files by regex.",
    {
      path,
      pattern: text,
      ignoreCase: flag,
      context: margin,
      beforeContext: margin,
      afterContext: margin,
      include: listOf(text).optional(),
      excludeDir: listOf(text).optional(),
    },
    {
      keywords: "text recursive",
      paths: () => ({ path: READ }),
      command: (args) => ["grep", args.ignoreCase ? "-RinE" : "-RnE", args.pattern, args.path],
      tool: ({ include, excludeDir, beforeContext = 0, afterContext = 0, ...args }) =>
        search(args.path, args.pattern, args.ignoreCase, {
          context: args.context ?? Math.max(beforeContext, afterContext),
          pattern: include && include.length > 1 ? `{${include.join(",")}}` : include?.[0],
          exclude: excludeDir,
          includeHidden: true,
          includeIgnored: true,
        }),
    },
  ),
  operation(
    "find",
    "Find files by name.",
    {
      path,
      name: text.optional(),
      type: z.enum(["f", "d", "l"]).optional(),
      maxDepth: count(1, 1000).optional(),
      pathPattern: text.optional(),
      ...GREP,
    },
    {
      keywords: "locate where",
      paths: () => ({ path: READ }),
      command: (args) => [
        "find",
        args.path,
        option("-maxdepth", args.maxDepth),
        option("-type", args.type),
        option("-name", args.name),
        option("-path", args.pathPattern),
      ],
      outputFilter: "paths",
    },
  ),
  operation(
    "stat",
    "A file's size, mode, owner and times.",
    { ...FILE, ...GREP },
    {
      keywords: "permissions modified",
      paths: () => ({ filePath: { ...READ, follow: false } }),
      command: ({ filePath }) => ["stat", filePath],
    },
  ),
  operation(
    "file",
    "What kind of content a file has.",
    { path, ...GREP },
    {
      paths: () => ({ path: READ }),
      command: (args) => ["file", args.path],
    },
  ),
  operation("edit_text_file", "Write a whole file.", CONTENT, {
    keywords: "create overwrite save config",
    risk: "high",
    paths: writing,
    command: ({ filePath }) => ["edit_text_file", filePath],
    preview: ({ content }) => content,
    tool: ({ filePath, content }) => ({
      tool: "create",
      args: { files: [{ path: filePath, content, overwrite: true }] },
    }),
  }),
  operation("append_text_file", "Add text to a file's end.", CONTENT, {
    risk: "high",
    paths: writing,
    command: ({ filePath }) => ["append_text_file", filePath],
    preview: ({ content }) => content,
    tool: ({ filePath, content }) => ({ tool: "create", args: { files: [{ path: filePath, content, append: true }] } }),
  }),
  operation(
    "replace_in_file",
    "Replace literal text in a file.",
    { ...FILE, search: z.string().min(1), replace: z.string(), replaceAll: z.boolean().default(true) },
    {
      keywords: "edit change config",
      risk: "high",
      paths: writing,
      command: ({ filePath }) => ["replace_in_file", filePath],
      preview: (args) => `${args.search.replace(/^/gm, "-")}\n${args.replace.replace(/^/gm, "+")}`,
      tool: (args) => ({
        tool: "edit",
        args: {
          path: args.filePath,
          edits: [{ oldText: args.search, newText: args.replace, replaceAll: args.replaceAll }],
        },
      }),
    },
  ),
  operation("touch", "Make an empty file, or renew a file's time.", FILE, {
    risk: "normal",
    paths: writing,
    command: ({ filePath }) => ["touch", filePath],
    tool: ({ filePath }, kindOf) =>
      kindOf("filePath") ? undefined : { tool: "create", args: { files: [{ path: filePath, content: "" }] } },
  }),
  operation(
    "mkdir",
    "Make a folder, with its parents.",
    { path, parents: flag },
    {
      keywords: "create directory",
      risk: "normal",
      paths: () => ({ path: WRITE }),
      command: (args) => ["mkdir", args.parents && "-p", args.path],
      tool: (args) => ({ tool: "create", args: { files: [{ path: `${args.path}/` }] } }),
    },
  ),
  operation(
    "mv",
    "Move or rename.",
    { source: path, destination: path, force: flag },
    {
      risk: "high",
      paths: () => ({ source: ENTRY, destination: WRITE }),
      command: ({ source, destination, force }) => ["mv", force && "-f", source, destination],
      tool: ({ source, destination }, kindOf) => move(source, destination, [kindOf("source"), kindOf("destination")]),
    },
  ),
  operation(
    "cp",
    "Copy a file or folder.",
    { source: path, destination: path, recursive: flag, preserve: flag },
    {
      keywords: "backup",
      risk: "high",
      paths: ({ recursive }) => ({ source: { ...READ, follow: !recursive }, destination: WRITE }),
      command: ({ source, destination, recursive, preserve }) => [
        "cp",
        recursive && "-r",
        preserve && "-p",
        source,
        destination,
      ],
      tool({ source, destination, recursive, preserve }, kindOf) {
        if (kindOf("source") === "folder" && !recursive)
          throw new ToolError("INVALID_INPUT", `${source} is a folder.`, "Set recursive to copy it.");
        return move(source, destination, [kindOf("source"), kindOf("destination")], { copy: true, preserve });
      },
    },
  ),
  operation(
    "rm_safe",
    "Delete a file or folder.",
    { path, recursive: flag },
    {
      keywords: "remove clean",
      risk: "critical",
      paths: () => ({ path: ENTRY }),
      command: (args) => ["rm_safe", args.recursive && "-r", args.path],
      tool: (args) => ({
        tool: "delete",
        args: { paths: [args.path], recursive: args.recursive, ignoreIfNotExists: true },
      }),
    },
  ),
  operation(
    "upload_file",
    "Copy a file from this machine to the host.",
    { localPath: path, remotePath: path },
    {
      keywords: "send put scp deploy transfer",
      risk: "normal",
      paths: () => ({ localPath: { ...READ, local: true }, remotePath: WRITE }),
      command: ({ localPath, remotePath }) => ["upload_file", localPath, remotePath],
      tool: ({ localPath, remotePath }, kindOf) =>
        move(localPath, remotePath, [kindOf("localPath"), kindOf("remotePath")], { copy: true }),
    },
  ),
  operation(
    "download_file",
    "Copy a file from the host to this machine.",
    { remotePath: path, localPath: path },
    {
      keywords: "get scp transfer",
      risk: "normal",
      paths: () => ({ remotePath: READ, localPath: { ...WRITE, local: true } }),
      command: ({ remotePath, localPath }) => ["download_file", remotePath, localPath],
      tool: ({ remotePath, localPath }, kindOf) =>
        move(remotePath, localPath, [kindOf("remotePath"), kindOf("localPath")], { copy: true }),
    },
  ),
  operation(
    "chmod",
    "Set permissions.",
    { mode, path, recursive: flag },
    {
      keywords: "executable",
      risk: "high",
      paths: ({ recursive }) => ({ path: { ...WRITE, tree: recursive } }),
      command: (args) => ["chmod", args.recursive && "-R", args.mode, args.path],
    },
  ),
  operation(
    "chown",
    "Set owner and group.",
    { owner: matching(/^[\w:][\w.:$@-]*$/, "USER or USER:GROUP"), path, recursive: flag },
    {
      risk: "high",
      sudo: true,
      paths: ({ recursive }) => ({ path: { ...WRITE, tree: recursive } }),
      command: (args) => ["chown", args.recursive && "-R", args.owner, args.path],
    },
  ),
  operation(
    "ln",
    "Make a link. A symbolic link's relative target starts at the link's folder.",
    {
      target: matching(/^[^-\0][^\0]*$/, "a path that does not start with -"),
      linkPath: path,
      symbolic: z.boolean().default(true),
      force: flag,
    },
    {
      keywords: "symlink switch release",
      risk: "normal",
      paths: ({ symbolic }) => ({ linkPath: ENTRY, ...(!symbolic && { target: WRITE }) }),
      command: ({ target, linkPath, symbolic, force }) => [
        "ln",
        symbolic ? "-s" : "-n",
        force && "-f",
        target,
        linkPath,
      ],
      tool({ target, linkPath, symbolic, force }, kindOf) {
        if (kindOf("linkPath") === "folder")
          throw new ToolError("ALREADY_EXISTS", `${linkPath} is a folder.`, "Give the link's own path.");
        return symbolic ? { tool: "link", args: { target, path: linkPath, overwrite: force } } : undefined;
      },
    },
  ),
];
