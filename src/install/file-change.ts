/** A change to one of the user's own files: worked out, shown, and only then made. */
import fs from "node:fs";
import { dirname } from "node:path";
import { messageOf, systemCode, ToolError } from "../base/errors.ts";
import { randomId } from "../base/hash.ts";

export interface FileChange {
  path: string;
  before?: Buffer;
  /** Absent to remove the file. */
  after?: Buffer;
  /** For the user. It holds nothing else of the file, where there may be secrets. */
  shown?: string;
}

export function bytesAt(path: string): Buffer | undefined {
  try {
    return fs.readFileSync(path);
  } catch (error) {
    if (systemCode(error) === "ENOENT") return undefined;
    throw new ToolError("IO_ERROR", `${path} cannot be read (${systemCode(error)}).`, "Check its permissions.");
  }
}

export function isIdle({ before, after }: FileChange): boolean {
  return before && after ? before.equals(after) : before === after;
}

export function marked(sign: "+" | "-", text: string): string {
  return text.trim().replace(/^/gm, `${sign} `);
}

/** Through a link, and with the file's mode and owner. */
function replaceFile(path: string, bytes: Buffer): void {
  const real = fs.realpathSync(path);
  const { mode, uid, gid, nlink } = fs.statSync(real);
  fs.accessSync(real, fs.constants.W_OK);
  if (nlink > 1 || uid !== (process.getuid?.() ?? uid)) {
    fs.writeFileSync(real, bytes, { flush: true });
    return;
  }
  const temporary = `${real}.${randomId()}.tmp`;
  try {
    fs.writeFileSync(temporary, bytes, { mode: 0o600, flush: true });
    fs.chownSync(temporary, uid, gid);
    fs.chmodSync(temporary, mode);
    fs.renameSync(temporary, real);
  } finally {
    fs.rmSync(temporary, { force: true });
  }
}

export function applyChange({ path, before, after }: FileChange): void {
  if (!isIdle({ path, before, after: bytesAt(path) }))
    throw new ToolError("STALE", `${path} has changed meanwhile, and was left as it is.`, "Run this again.");
  try {
    if (!after) fs.rmSync(path);
    else if (before) replaceFile(path, after);
    else {
      fs.mkdirSync(dirname(path), { recursive: true });
      fs.writeFileSync(path, after);
    }
  } catch (error) {
    throw new ToolError(
      "IO_ERROR",
      `${path} cannot be written (${systemCode(error) ?? messageOf(error)}).`,
      "Check its permissions, or make the change above by hand.",
    );
  }
}
