/** The small pieces that several views share. */
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { kindsOfLines } from "../../text/diff-lines.ts";
import type { Select } from "./model.ts";

const ICONS = {
  explore:
    "M6 6a2.5 2.5 0 1 0 .01 0M18 8a2.5 2.5 0 1 0 .01 0M11 16a2.5 2.5 0 1 0 .01 0M8.5 8.8l7 1.4M7 11l3 5.2M16.500 12.500l-4 4",
  timeline: "M12 7v5l3 2M3.500 12a8.500 8.500 0 1 0 2.700-6.200M3.500 4v4.500H8",
  approvals:
    "M12 3l7.500 3v5.500c0 4.500-3 8-7.500 9.500-4.500-1.500-7.500-5-7.500-9.500V6zM9 12l2.200 2.200L15.500 10",
  queue: "M4 6h16M4 12h11M4 18h7",
  search: "M10.500 4a6.500 6.500 0 1 0 .01 0M15.500 15.500L20 20",
  theme: "M20 14.500A8 8 0 0 1 9.500 4a8 8 0 1 0 10.500 10.500z",
  chevron: "M9 6l6 6-6 6",
};
const SHOWN_PATHS = 8;

export function Icon({ name }: { name: keyof typeof ICONS }): JSX.Element {
  return (
    <svg class={`icon ${name}`} viewBox="0 0 24 24" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

export function number(value: number): string {
  return value.toLocaleString("en", value >= 100_000 ? { notation: "compact", maximumFractionDigits: 1 } : {});
}

export function When({ at }: { at: number }): JSX.Element {
  const minutes = Math.floor((Date.now() - at) / 60_000);
  const date = new Date(at);
  const text =
    minutes < 1
      ? "just now"
      : minutes < 60
        ? `${minutes} min ago`
        : date.toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return (
    <time dateTime={date.toISOString()} title={date.toLocaleString()}>
      {text}
    </time>
  );
}

export function Importance({ level }: { level: number }): JSX.Element {
  return (
    <span class="importance" style={{ "--level": level }} title={`Importance ${level} of 10`}>
      {level}
    </span>
  );
}

export function Tag({ tone = "", children }: { tone?: string; children: ComponentChildren }): JSX.Element {
  return <span class={`tag ${tone}`}>{children}</span>;
}

export function Section({
  title,
  count,
  children,
}: {
  title: string;
  count?: number;
  children: ComponentChildren;
}): JSX.Element | null {
  return count === 0 ? null : (
    <section>
      <h3>
        {title} {count !== undefined && <span class="count">{number(count)}</span>}
      </h3>
      {children}
    </section>
  );
}

export function Stats({ values }: { values: Record<string, string> }): JSX.Element {
  return (
    <dl class="stats">
      {Object.entries(values).map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="empty">
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

export function PathText({ path }: { path: string }): JSX.Element {
  const cut = path.lastIndexOf("/") + 1;
  return (
    <span class="path" title={path}>
      {path.slice(cut)} <span class="dim">{path.slice(0, Math.max(cut - 1, 0))}</span>
    </span>
  );
}

export function Paths({
  title,
  paths,
  select,
  mark,
}: {
  title: string;
  paths: string[];
  select: Select;
  mark?: (path: string) => ComponentChildren;
}): JSX.Element {
  const [isWhole, setWhole] = useState(false);
  return (
    <Section title={title} count={paths.length}>
      {paths.slice(0, isWhole ? undefined : SHOWN_PATHS).map((path) => (
        <button type="button" class="row" key={path} onClick={() => select(path)}>
          <PathText path={path} />
          {mark?.(path)}
        </button>
      ))}
      {!isWhole && paths.length > SHOWN_PATHS && (
        <button type="button" class="row dim" onClick={() => setWhole(true)}>
          Show all
        </button>
      )}
    </Section>
  );
}

export function Diff({ text }: { text: string }): JSX.Element {
  const lines = text.split("\n");
  return (
    <Scrolling class="diff" label="What it would do">
      {kindsOfLines(lines).map((kind, at) => (
        <div key={at} class={kind}>
          {lines[at] || " "}
        </div>
      ))}
    </Scrolling>
  );
}

/** Takes the focus, so that keys can scroll it. */
export function Scrolling({
  label,
  children,
  ...rest
}: {
  label: string;
  class: string;
  children: ComponentChildren;
}): JSX.Element {
  return (
    // biome-ignore lint/a11y: a scrolling box must be reachable by keyboard.
    <div {...rest} role="group" aria-label={label} tabIndex={0}>
      {children}
    </div>
  );
}

export function Switch<Name extends string>({
  label,
  names,
  chosen,
  choose,
}: {
  label: string;
  names: readonly Name[];
  chosen: Name;
  choose(name: Name): void;
}): JSX.Element {
  return (
    <fieldset class="switch" aria-label={label}>
      {names.map((name) => (
        <button type="button" key={name} aria-pressed={name === chosen} onClick={() => choose(name)}>
          {name}
        </button>
      ))}
    </fieldset>
  );
}

export function Dialog({
  label,
  onClose,
  children,
}: {
  label: string;
  onClose(): void;
  children: ComponentChildren;
}): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-label={label} closedby="any" onClose={onClose}>
      {children}
    </dialog>
  );
}

/** The size of an element, as it changes. */
export function useSize(element: { current: HTMLElement | null }): { width: number; height: number } {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useEffect(() => {
    const watched = element.current as HTMLElement;
    const observer = new ResizeObserver(() => setSize({ width: watched.clientWidth, height: watched.clientHeight }));
    observer.observe(watched);
    return () => observer.disconnect();
  }, []);
  return size;
}
