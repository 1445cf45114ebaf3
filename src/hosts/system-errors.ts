import { type ErrorCode, messageOf, systemCode, ToolError } from "../base/errors.ts";

type Explanation = [code: ErrorCode, problem: string, next: string];

const NO_PERMISSION: Explanation = [
  "ACCESS_DENIED",
  "permission denied by the system",
  "Check its owner and mode, and its folder's.",
];
const NO_SPACE: Explanation = ["IO_ERROR", "the disk is full", "Free some space, then retry."];
const EXPLANATIONS: Record<string, Explanation> = {
  ENOENT: ["NOT_FOUND", "no such file or folder", "Look again; it may have just been removed."],
  ENOTDIR: ["NOT_FOUND", "part of the path is not a folder", "Check the path."],
  EACCES: NO_PERMISSION,
  EPERM: NO_PERMISSION,
  EROFS: ["READ_ONLY", "the disk is mounted read-only", "Use another place."],
  EEXIST: ["ALREADY_EXISTS", "it already exists", "Look at it, then retry."],
  ENOSPC: NO_SPACE,
  EDQUOT: NO_SPACE,
  EFBIG: ["TOO_LARGE", "the system allows no file that large", "Write less."],
  ELOOP: ["INVALID_INPUT", "its links form a loop", "Use stat to see where it points."],
  ENAMETOOLONG: ["INVALID_INPUT", "the name is too long for the disk", "Use a shorter one."],
  EBUSY: ["IO_ERROR", "it is a mount point or in use", "Release it, then retry."],
};

/** Says what an operating system error means for `path`. Anything else is passed on as it is. */
export function explainSystemError(error: unknown, path: string): unknown {
  if (error instanceof ToolError || (error as NodeJS.ErrnoException).syscall === undefined) return error;
  const reason = messageOf(error).split(",")[0] as string;
  const [code, problem, next] = EXPLANATIONS[systemCode(error) ?? ""] ?? [
    "IO_ERROR",
    reason,
    "Check the disk, then retry.",
  ];
  return new ToolError(code, `${path}: ${problem}.`, next, error);
}
