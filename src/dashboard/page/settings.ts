/** What the page remembers: its place in the URL, the theme in a cookie, and the rest in the browser's storage. */
import { useEffect, useState } from "preact/hooks";

export type Filters = Partial<Record<"who" | "client" | "file" | "text", string>>;
export type Place = Filters & Partial<Record<"project" | "view" | "path" | "symbol" | "task" | "change", string>>;
/** With `isQuiet`, Back does not return to the place before. */
export type Go = (change: Place, isQuiet?: boolean) => void;

const YEAR_SECONDS = 365 * 86_400;

export function usePlace(): [Place, Go] {
  const read = (): Place => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const [place, setPlace] = useState(read);
  useEffect(() => addEventListener("hashchange", () => setPlace(read())), []);
  const go: Go = (change, isQuiet) => {
    const hash = `#${new URLSearchParams(Object.entries({ ...read(), ...change }).filter(([, value]) => value))}`;
    if (isQuiet) history.replaceState(null, "", hash);
    else location.hash = hash;
    setPlace(read());
  };
  return [place, go];
}

export function useTheme(): [string, () => void] {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const read = (): string =>
    /\bhaft-theme=(dark|light)/.exec(document.cookie)?.[1] ?? (system.matches ? "dark" : "light");
  const [theme, setTheme] = useState(read);
  useEffect(() => system.addEventListener("change", () => setTheme(read())), []);
  document.documentElement.dataset.theme = theme;
  const other = theme === "dark" ? "light" : "dark";
  const toggle = (): void => {
    // biome-ignore lint/suspicious/noDocumentCookie: storage is by port, and each start has a new one.
    document.cookie = `haft-theme=${other}; max-age=${YEAR_SECONDS}; samesite=strict`;
    setTheme(other);
  };
  return [theme, toggle];
}

export function useStored<Value>(key: string, first: Value): [Value, (value: Value) => void] {
  const [value, setValue] = useState<Value>(() => JSON.parse(localStorage.getItem(key) ?? "null") ?? first);
  const store = (next: Value): void => {
    localStorage.setItem(key, JSON.stringify(next));
    setValue(next);
  };
  return [value, store];
}
