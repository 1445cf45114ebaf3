/** Keeps a replica that has lost its lock, say in a pause, from writing over the one that has taken it. */

import type { Host } from "../hosts/host.ts";
import { WRITING } from "../hosts/hosts.ts";
import type { Store } from "../store/store.ts";

export function fenced(host: Host, { replicas }: Store, token: string): Host {
  if (!replicas) return host;
  return new Proxy(host, {
    get(_, name: keyof Host) {
      const member = host[name];
      if (typeof member !== "function") return member;
      if (!WRITING.some((each) => each === name)) return member.bind(host);
      return async (...args: unknown[]) => {
        replicas.requireLock(token);
        return Reflect.apply(member, host, args);
      };
    },
  });
}
