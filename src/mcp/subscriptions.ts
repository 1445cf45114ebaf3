/** Subscriptions to files: one by one for 2025-era clients, and as a list in a `subscriptions/listen` since. */
import type { Server } from "@modelcontextprotocol/server";
import { messageOf } from "../base/errors.ts";
import type { ServerOptions } from "./connection.ts";
import { fileIn, readAs } from "./resources.ts";

type Stop = () => void;

interface ListenRequest {
  id: string | number;
  params: { notifications: { resourceSubscriptions?: unknown } };
}

/** Only files change, so any other resource needs no watch. */
async function watch(uri: string, options: ServerOptions, notify: (uri: string) => void): Promise<Stop> {
  const path = fileIn(uri, options);
  if (path === undefined) return () => {};
  const { pipeline } = await options.connect();
  return readAs("resources/subscribe", uri, options, (workspace) =>
    pipeline.watches.add(workspace, path, () => notify(uri)),
  );
}

export function notifier(server: () => Server | undefined): (uri: string) => void {
  // A client that has gone will not miss it.
  return (uri) =>
    void server()
      ?.sendResourceUpdated({ uri })
      .catch(() => {});
}

/** Returns what ends them all. */
export function serveSubscriptions(server: Server, options: ServerOptions): Stop {
  const watches = new Map<string, Promise<Stop>>();
  const end = (uri: string): void => {
    watches.get(uri)?.then(
      (stop) => stop(),
      () => {},
    );
    watches.delete(uri);
  };
  server.setRequestHandler("resources/subscribe", async ({ params: { uri } }) => {
    if (fileIn(uri, options) === undefined) return {};
    watches.set(
      uri,
      watches.get(uri) ??
        watch(
          uri,
          options,
          notifier(() => server),
        ),
    );
    await watches.get(uri)?.catch((error: unknown) => {
      watches.delete(uri);
      throw error;
    });
    return {};
  });
  server.setRequestHandler("resources/unsubscribe", ({ params: { uri } }) => {
    end(uri);
    return {};
  });
  return () => [...watches.keys()].forEach(end);
}

export function isListen(message: unknown): message is ListenRequest {
  const { method, params } = (message ?? {}) as { method?: string; params?: Partial<ListenRequest["params"]> };
  return method === "subscriptions/listen" && Array.isArray(params?.notifications?.resourceSubscriptions);
}

/** Watches what the request asks for, and strikes from it what cannot be had, so that the SDK acknowledges the rest. */
export async function listen(
  { params: { notifications } }: ListenRequest,
  options: ServerOptions,
  notify: (uri: string) => void,
): Promise<Stop> {
  const stops = new Map<string, Stop>();
  for (const uri of new Set(notifications.resourceSubscriptions as unknown[])) {
    try {
      if (typeof uri === "string") stops.set(uri, await watch(uri, options, notify));
    } catch (error) {
      options.log("debug", `a subscription was refused: ${messageOf(error)}`);
    }
  }
  notifications.resourceSubscriptions = [...stops.keys()];
  return () => {
    for (const stop of stops.values()) stop();
    stops.clear();
  };
}
