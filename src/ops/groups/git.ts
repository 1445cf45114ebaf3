import * as z from "zod";
import { operation, type Words } from "../operation.ts";
import { CWD, count, flag, matching, path } from "../parameters.ts";

/** A look must not write the index, nor run the programs that a repository's settings can name. */
const LOOKING = {
  env: {
    GIT_OPTIONAL_LOCKS: "0",
    GIT_LITERAL_PATHSPECS: "1",
    GIT_NO_LAZY_FETCH: "1",
    GIT_CONFIG_PARAMETERS:
      "'core.fsmonitor=false' 'log.showSignature=false' 'core.quotePath=false' 'diff.autoRefreshIndex=false' 'color.ui=never'",
  },
};
/** Every file's part then starts with its path from cwd, which the guard judges. */
const PATCH = [
  "--no-ext-diff",
  "--no-textconv",
  "--no-renames",
  "--relative",
  "--submodule=short",
  "--src-prefix=a/",
  "--dst-prefix=b/",
];
const branch = matching(/^[^-\s\0][^\s\0]*$/, "a branch or commit");
/** With a colon, or as anything but a commit, it could name one file's content. */
const commit = matching(/^(?!.*\.\.)[^-\s\0:][^\s\0:]*$/, "one branch, tag or commit");
const asCommit = (name: string | undefined): string | undefined => name && `${name}^{commit}`;
const limitedTo = (only: string | undefined): Words => ["--", only];
const paths = () => ({ path: { access: "read", follow: false } }) as const;

export const git = [
  operation("git_status", "Branch and uncommitted changes.", CWD, {
    ...LOOKING,
    keywords: "dirty",
    command: () => ["git", "status"],
  }),
  operation(
    "git_branch",
    "List branches.",
    { all: flag, verbose: flag, ...CWD },
    {
      ...LOOKING,
      command: ({ all, verbose }) => ["git", "branch", all && "-a", verbose && "-v"],
    },
  ),
  operation(
    "git_log",
    "Recent commits.",
    { maxCount: count().default(20), oneline: z.boolean().default(true), path: path.optional(), ...CWD },
    {
      ...LOOKING,
      keywords: "history deployed version",
      paths,
      command: (args) => [
        "git",
        "log",
        args.oneline && "--oneline",
        "-n",
        args.maxCount,
        args.path && limitedTo(args.path),
      ],
    },
  ),
  operation(
    "git_diff",
    "Uncommitted changes, or those between commits.",
    { from: commit.optional(), to: commit.optional(), staged: flag, stat: flag, path: path.optional(), ...CWD },
    {
      ...LOOKING,
      keywords: "changed",
      paths,
      command: (args) => [
        "git",
        "diff",
        PATCH,
        args.staged && "--staged",
        args.stat && "--stat",
        asCommit(args.from ?? (args.to && "HEAD")),
        asCommit(args.to),
        limitedTo(args.path),
      ],
      outputFilter: "diff",
    },
  ),
  operation(
    "git_show",
    "One commit, with its diff.",
    { commit: commit.default("HEAD"), stat: flag, path: path.optional(), ...CWD },
    {
      ...LOOKING,
      keywords: "changed last",
      paths,
      command: (args) => [
        "git",
        "show",
        PATCH,
        "-m",
        "--first-parent",
        "--pretty=medium",
        args.stat && "--stat",
        asCommit(args.commit),
        limitedTo(args.path),
      ],
      outputFilter: "diff",
    },
  ),
  operation(
    "git_fetch",
    "Fetch from the remote.",
    { all: flag, prune: flag, ...CWD },
    {
      risk: "normal",
      command: ({ all, prune }) => ["git", "fetch", all && "--all", prune && "--prune"],
    },
  ),
  operation("git_pull", "Pull the current branch.", CWD, {
    keywords: "update deploy latest code",
    risk: "normal",
    command: () => ["git", "pull", "--no-edit"],
  }),
  operation(
    "git_switch",
    "Switch branch, create one, or detach at a commit.",
    { branch, create: flag, detach: flag, startPoint: branch.optional(), ...CWD },
    {
      keywords: "checkout rollback previous",
      risk: "normal",
      command: (args) => [
        "git",
        "switch",
        args.detach && "--detach",
        args.create && "-c",
        args.branch,
        args.startPoint,
      ],
    },
  ),
];
