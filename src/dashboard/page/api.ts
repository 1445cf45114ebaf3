/** The page's side of `routes.ts`. */
import { useEffect, useRef, useState } from "preact/hooks";
import type * as z from "zod";
import type { Routes } from "../routes.ts";

export type Input<Name extends keyof Routes> = z.input<Routes[Name]["input"]>;
export type Output<Name extends keyof Routes> = Awaited<ReturnType<Routes[Name]["run"]>>;

export interface Loaded<Data> {
  data?: Data;
  problem?: string;
}

const POLL_MS = 1000;
const GONE = "The dashboard has stopped. Run haft dashboard again, and open the URL that it prints.";

export function withToken(path: string): string {
  return path + location.search;
}

export async function request<Name extends keyof Routes>(name: Name, input: Input<Name>): Promise<Output<Name>> {
  const options = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(input) };
  const response = await fetch(withToken(`/api/${name}`), options).catch(() => Promise.reject(new Error(GONE)));
  const body = await response.json();
  if (!response.ok) throw new Error(body.error.message);
  return body;
}

/** Asks again whenever `version` changes, and shows the old answer to the same input meanwhile. */
export function useAnswer<Name extends keyof Routes>(
  name: Name,
  input: Input<Name> | undefined,
  version?: unknown,
): Loaded<Output<Name>> {
  const key = JSON.stringify(input);
  const [state, setState] = useState<Loaded<Output<Name>> & { key?: string }>({});
  const wanted = useRef({ key, isBusy: false, again: (): void => {} }).current;
  useEffect(() => {
    // One request at a time, so that answers slower than the changes still arrive.
    const ask = async (): Promise<void> => {
      if (!input) return;
      Object.assign(wanted, { isBusy: true, again: () => {} });
      const loaded = await request(name, input).then(
        (data) => ({ data }),
        (error: Error) => ({ problem: error.message }),
      );
      if (wanted.key !== key) return;
      setState({ key, ...loaded });
      wanted.isBusy = false;
      wanted.again();
    };
    if (wanted.isBusy && wanted.key === key) wanted.again = () => void ask();
    else {
      Object.assign(wanted, { key, isBusy: false });
      void ask();
    }
  }, [key, version]);
  return state.key === key ? state : {};
}

/** Goes up every second while the page is in sight. */
export function useTick(): number {
  const [tick, setTick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => document.hidden || setTick((last) => last + 1), POLL_MS);
    return () => clearInterval(timer);
  }, []);
  return tick;
}
