/** RFC 5424 names, least severe first. */
export const LOG_LEVELS = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];
export type Log = (level: LogLevel, message: string) => void;

export function isAtLeast(level: LogLevel, threshold: LogLevel): boolean {
  return LOG_LEVELS.indexOf(level) >= LOG_LEVELS.indexOf(threshold);
}

export function createLog(threshold: LogLevel, write: (line: string) => void): Log {
  return (level, message) => {
    if (isAtLeast(level, threshold)) write(`haft: ${level}: ${message}\n`);
  };
}
