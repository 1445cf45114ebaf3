export type ErrorCode =
  | "INVALID_INPUT"
  | "NOT_FOUND"
  | "ACCESS_DENIED"
  | "READ_ONLY"
  | "ALREADY_EXISTS"
  | "NO_MATCH"
  | "AMBIGUOUS"
  | "STALE"
  | "TOO_LARGE"
  | "NOT_TEXT"
  | "TIMEOUT"
  | "CONFIRMATION_REQUIRED"
  | "DECLINED"
  | "HOST_UNREACHABLE"
  | "HOST_KEY"
  | "UNAVAILABLE"
  | "IO_ERROR";

/** A failure the caller can act on. Any other exception is a bug in Haft. */
export class ToolError extends Error {
  readonly code: ErrorCode;
  readonly problem: string;
  readonly next: string;

  constructor(code: ErrorCode, problem: string, next: string, cause?: unknown) {
    super(`${code}: ${problem}${`${problem}${next}`.includes("\n") ? "\n" : " "}${next}`, { cause });
    this.code = code;
    this.problem = problem;
    this.next = next;
  }

  /** For a person, to whom the code says nothing. */
  get sentences(): string {
    return `${this.problem} ${this.next}`;
  }

  /** The same error, saying which part of a larger request it concerns. */
  within(subject: string): ToolError {
    return new ToolError(this.code, `${subject}: ${this.problem}`, this.next, this.cause);
  }
}

/** The operating system's code (`ENOENT`) behind an error, if there is one. */
export function systemCode(error: unknown): string | undefined {
  if (error instanceof ToolError) return systemCode(error.cause);
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** A failure of a whole host, which must not pass for one of a single file. */
export function isHostFailure(error: unknown): error is ToolError & { isHostFailure: true } {
  return error instanceof ToolError && (/^HOST_/.test(error.code) || systemCode(error) === "ELOGIN");
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** For work that may fail on one item without failing the rest. Bugs and cancellation still throw. */
export async function attempt<T>(action: () => Promise<T>): Promise<T | ToolError> {
  try {
    return await action();
  } catch (error) {
    if (error instanceof ToolError) return error;
    throw error;
  }
}

/** Runs `action`, naming `subject` in any error that the caller will read. */
export function withSubject<T>(subject: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw error instanceof ToolError ? error.within(subject) : error;
  }
}

export function changedMeanwhile(path: string): ToolError {
  return new ToolError("STALE", `${path} was changed by another program meanwhile.`, "Look at it again, then retry.");
}
