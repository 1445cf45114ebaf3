/** One JSON line for each call. Each is appended by itself, so processes can share the file, and it can be rotated. */
import fs from "node:fs";
import { dirname } from "node:path";
import { systemCode, ToolError } from "../base/errors.ts";
import { withoutValues } from "../base/format.ts";
import type { Log } from "../base/log.ts";
import type { CallRecord } from "../call/audit.ts";

/** Throws if the file cannot be written now. `secrets` are masked wherever a caller has put them. */
export function openAuditLog(path: string, secrets: readonly string[], log: Log): (record: CallRecord) => void {
  const append = (text: string): void => fs.appendFileSync(path, text, { mode: 0o600 });
  try {
    fs.mkdirSync(dirname(path), { recursive: true });
    append("");
  } catch (error) {
    const problem = `The audit log ${path} cannot be written (${systemCode(error)}).`;
    throw new ToolError("IO_ERROR", problem, "Make it writable, or choose another file.");
  }
  const masked = (_: string, value: unknown): unknown =>
    typeof value === "string" ? withoutValues(value, secrets) : value;
  return (record) => {
    const line = JSON.stringify({ time: new Date().toISOString(), ...record }, masked);
    try {
      append(`${line}\n`);
    } catch (error) {
      log("error", `the audit log cannot be written (${systemCode(error)}), so this is not in it: ${line}`);
    }
  };
}
