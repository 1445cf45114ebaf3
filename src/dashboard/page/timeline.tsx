/** The chosen project's tasks and their changes, newest first, beside the one under review. */

import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { abridged, counted } from "../../base/format.ts";
import type { TimelineEntry } from "../timeline.ts";
import { type Output, useAnswer, useLatest } from "./api.ts";
import { Empty, number, When } from "./parts.tsx";
import { Review } from "./review.tsx";
import type { Filters, Go, Place } from "./settings.ts";

interface Props extends Pick<Output<"status">, "authors" | "lastChange"> {
  project: string;
  place: Place;
  go: Go;
}

const PAGE = 15;
const MOST_TASKS = 2000;
const MORE_CHANGES = 100;
const MOST_CHANGES = 5000;
const TYPING_MS = 200;

function FilterBar({ project, authors, place, go }: Props): JSX.Element {
  const here = authors.filter((each) => each.project.startsWith(project) || project.startsWith(each.project));
  const menu = (name: keyof Filters, all: string, label: string, values: string[]): JSX.Element => (
    <select
      aria-label={label}
      value={place[name] ?? ""}
      onChange={({ currentTarget }) => go({ [name]: currentTarget.value }, true)}
    >
      <option value="">{all}</option>
      {[...new Set([...values, place[name] ?? []].flat())].sort().map((value) => (
        <option key={value}>{value}</option>
      ))}
    </select>
  );
  const box = (name: keyof Filters, label: string): JSX.Element => (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={place[name] ?? ""}
      onInput={({ currentTarget }) => go({ [name]: currentTarget.value }, true)}
    />
  );
  return (
    <div class="filters">
      {menu(
        "client",
        "All clients",
        "Client",
        here.map(({ client }) => client),
      )}
      {menu(
        "who",
        "Everyone",
        "Who",
        here.map(({ principal }) => principal),
      )}
      {box("file", "Path")}
      {box("text", "Command or tool")}
    </div>
  );
}

function EntryText({ entry: { id, tool, command, title, moreFiles, undoes } }: { entry: TimelineEntry }): JSX.Element {
  return (
    <>
      <span class="path">
        <b>{undoes.length > 0 ? `undo of ${abridged(undoes, 2)}` : command === undefined ? tool : "$"}</b>{" "}
        {command === undefined ? title : <code>{command}</code>}
        {command === undefined && moreFiles > 0 && ` +${moreFiles}`}
      </span>
      <span class="count">{id}</span>
    </>
  );
}

function stepToNeighbour(event: KeyboardEvent): void {
  const buttons = [...document.querySelectorAll<HTMLElement>(".entries [aria-current]")];
  const neighbour =
    buttons[
      buttons.indexOf(event.currentTarget as HTMLElement) + ({ ArrowDown: 1, ArrowUp: -1 }[event.key] ?? Number.NaN)
    ];
  if (!neighbour) return;
  event.preventDefault();
  neighbour.focus();
  neighbour.click();
}

/** Follows the boxes once typing has paused. */
function useTyped({ file, text }: Place): { path?: string; text?: string } {
  const typed = { path: file?.trim() || undefined, text: text?.trim() || undefined };
  const [settled, setSettled] = useState(typed);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(typed), TYPING_MS);
    return () => clearTimeout(timer);
  }, [file, text]);
  return settled;
}

export function Timeline(props: Props): JSX.Element {
  const { project, place, go, lastChange } = props;
  const [count, setCount] = useState(PAGE);
  const [unfolded, setUnfolded] = useState<Record<string, number>>({});
  const filters = { who: place.who, client: place.client, ...useTyped(place) };
  const { data, problem } = useAnswer("timeline", { project, ...filters, tasks: count, unfolded }, lastChange);
  const { tasks, hasOlder } = useLatest(data) ?? {};
  // Once shown, a task stays put, so that a new one never slips under the buttons.
  const [first, setFirst] = useState<number>();
  if (first === undefined && tasks?.[0]) setFirst(tasks[0].last);
  const chosen = place.change ?? place.task;
  const subject = { project, change: Number(chosen ?? first), isAlone: place.change !== undefined };
  const [openKey, setOpenKey] = useState<string>();
  const open = (task?: number, change?: number): void =>
    go({ view: "timeline", project, task: task?.toString(), change: change?.toString() });
  const isFiltered = Object.values(filters).some(Boolean);
  if (tasks?.length === 0 && !isFiltered && !first)
    return <Empty title="No changes in this project yet">What agents change through Haft shows up here.</Empty>;
  return (
    <div class={chosen ? "timeline chosen" : "timeline"}>
      <div class="entries" aria-busy={!data && !problem}>
        <FilterBar {...props} />
        {problem && <p role="alert">{problem}</p>}
        {data?.tasks.length === 0 && <p class="dim">No change fits.</p>}
        {tasks?.map(({ key, client, principal, checkpoint, at, last, count: changes, entries }) => (
          <div class="task" key={key}>
            <button
              type="button"
              aria-current={!subject.isAlone && key === openKey}
              onClick={() => open(last)}
              onKeyDown={stepToNeighbour}
            >
              <span class="path">
                <b>{client}</b> {checkpoint && `after ${checkpoint}`}
              </span>
              <small class="path">
                {counted(changes, isFiltered ? "matching change" : "change")} · <When at={at} /> · {principal}
              </small>
            </button>
            {entries.map((entry) => (
              <button
                type="button"
                key={entry.id}
                class={entry.undoneBy ? "entry undone" : "entry"}
                aria-current={subject.isAlone && entry.id === subject.change}
                onClick={() => open(undefined, entry.id)}
                onKeyDown={stepToNeighbour}
              >
                <EntryText entry={entry} />
              </button>
            ))}
            {entries.length < Math.min(changes, MOST_CHANGES) && (
              <button
                type="button"
                class="entry dim"
                onClick={() =>
                  setUnfolded({ ...unfolded, [key]: Math.min(entries.length + MORE_CHANGES, MOST_CHANGES) })
                }
              >
                {number(changes - entries.length)} earlier…
              </button>
            )}
          </div>
        ))}
        {hasOlder && count < MOST_TASKS && (
          <button type="button" class="dim" onClick={() => setCount(Math.min(2 * count, MOST_TASKS))}>
            Show older
          </button>
        )}
      </div>
      <div class="chosen-part">
        <button type="button" class="button back" onClick={() => open()}>
          ← All tasks
        </button>
        {subject.change > 0 && (
          <Review key={JSON.stringify(subject)} subject={subject} lastChange={lastChange} onLoad={setOpenKey} />
        )}
      </div>
    </div>
  );
}
