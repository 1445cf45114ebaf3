const ENDING_SIGNALS = ["SIGTERM", "SIGINT", "SIGHUP"] as const;
/** A rollback that takes longer is finished by the next Haft to start. */
const SHUTDOWN_MS = 3000;

export function shutdownSignal(): Promise<unknown> {
  return Promise.race(ENDING_SIGNALS.map((signal) => new Promise((resolve) => process.once(signal, resolve))));
}

export async function exitAfter(closing: Promise<unknown>): Promise<never> {
  setTimeout(() => process.exit(0), SHUTDOWN_MS);
  await closing;
  process.exit(0);
}
