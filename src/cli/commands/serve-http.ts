import { setTimeout as delay } from "node:timers/promises";
import { LIMITS } from "../../base/limits.ts";
import { ConfigError } from "../../config/config-file.ts";
import { account } from "../../hosts/local/account.ts";
import { listenForMcp } from "../../http/listener.ts";
import { assemble, connectionCaller, warmUp } from "../assemble.ts";
import { offerOf } from "../offer.ts";
import { exitAfter, shutdownSignal } from "../shutdown.ts";
import type { Started } from "../start-up.ts";
import { limitMemoryGrowth } from "../start-up.ts";

export async function serveHttp(started: Started, port: number): Promise<never> {
  const { config, log, writeLog, access, audit } = started;
  if (process.env.FS_API_KEY === "" && !config.apiKey && !config.jwksUri)
    throw new ConfigError("FS_API_KEY is empty. Set a key, or unset it to serve without one.");
  process.stderr.on("error", () => {});
  await limitMemoryGrowth();
  const { pipeline, options } = await assemble(started);
  const listener = await listenForMcp({
    ...config,
    ...(await offerOf(started)),
    port,
    pipeline,
    access,
    audit,
    writeLog,
    localUser: account().username,
    shared: config.stateless ? options.store.memory : undefined,
    replicas: options.store.replicas,
  });
  options.observers.push((record) => listener.metrics.countCall(record));
  const signalled = shutdownSignal();
  // At any log level, as nothing else tells a port that the system has picked.
  writeLog(`haft: listening on ${listener.url}\n`);
  if (!config.apiKey && !config.jwksUri)
    log("warning", "there is no API key or JWKS, so whoever reaches the port may call");
  if (access && config.shell && !config.sandbox)
    log("warning", "without --sandbox, a caller who may exec anywhere can read and change all that Haft's user can");
  await warmUp({ pipeline, options }, started, connectionCaller());

  await signalled;
  log("notice", "finishing the calls under way; a second signal cancels them");
  await Promise.race([listener.drain(), shutdownSignal(), delay(LIMITS.drainMs)]);
  return exitAfter(pipeline.close());
}
