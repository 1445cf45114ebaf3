/** The page's side of `routes.ts`. */
import { useEffect, useRef, useState } from "preact/hooks";
import type * as z from "zod";
import type { Routes } from "../routes.ts";

export type Input<Name extends keyof Routes> = z.input<Routes[Name]["input"]>;
export type Output<Name extends keyof Routes> = Awaited<ReturnType<Routes[Name]["run"]>>;

export interface Loaded<Data> {
  data?: Data;
  problem?: string;
  /** Whether no dashboard answers at this address, or a new one does. */
  isCutOff?: boolean;
}

const POLL_MS = 1000;

class CutOff extends Error {}

export function withToken(path: string): string {
  return path + location.search;
}

export async function request<Name extends keyof Routes>(name: Name, input: Input<Name>): Promise<Output<Name>> {
  const options = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(input) };
  const response = await fetch(withToken(`/api/${name}`), options).catch(() => {});
  if (!response || response.status === 401) throw new CutOff("The dashboard does not answer.");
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
        (error: Error) => ({ problem: error.message, isCutOff: error instanceof CutOff }),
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

/** Goes up steadily while the page is in sight. */
export function useTick(everyMs = POLL_MS): number {
  const [tick, setTick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => document.hidden || setTick((last) => last + 1), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return tick;
}

/** The last value that was there, so that a list does not vanish while its next state loads. */
export function useLatest<Value>(value: Value | undefined): Value | undefined {
  const latest = useRef(value);
  latest.current = value ?? latest.current;
  return latest.current;
}
