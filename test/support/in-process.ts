import { onTestFinished } from "vitest";
import { assemble, connectionCaller } from "../../src/cli/assemble.ts";
import { OTHER_SERVERS } from "../../src/compat/config/other-servers.ts";
import { loadConfig } from "../../src/config/config.ts";
import { localHost } from "../../src/hosts/local/local-host.ts";
import { temporaryFolder } from "./files.ts";

/** The real pipeline on the real disk, with `before` awaited ahead of every file-system step. */
export async function interceptedHaft(root, before) {
  const host = { ...localHost };
  for (const [name, method] of Object.entries(localHost)) {
    if (typeof method !== "function") continue;
    host[name] = async (...args) => {
      await before(name, ...args);
      return method(...args);
    };
  }
  const { config } = await loadConfig(
    { roots: [root], toolsets: "files", stateDir: temporaryFolder() },
    {},
    root,
    OTHER_SERVERS,
  );
  const { pipeline } = await assemble({ config, log: () => {} }, host);
  onTestFinished(() => pipeline.close());
  const caller = connectionCaller();
  return async (tool, args, signal) =>
    (await pipeline.call({ tool, args, caller, client: "test", canAsk: false, signal })).text;
}
