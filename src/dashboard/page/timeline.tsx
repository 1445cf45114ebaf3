/** Agents' changes, newest first, each with its diff and a way to take it back. */

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { TimelineEntry } from "../routes.ts";
import { type Input, request, useAnswer } from "./api.ts";
import { DeliberateButton } from "./deliberate-button.tsx";
import { lastPart } from "./model.ts";
import { Dialog, Diff, Empty, Tag, When } from "./parts.tsx";

const PAGE = 50;
const MOST = 1000;
const TONES = { create: "good", edit: "", move: "warn", delete: "bad" };

/** An undo that did not simply go through, and what would make it. */
interface Obstacle {
  text: string;
  next?: { label: string; input: Input<"undo"> };
}

async function undo(input: Input<"undo">): Promise<Obstacle | undefined> {
  const outcome = await request("undo", input).catch((error: Error) => ({ isError: true, text: error.message }));
  if ("question" in outcome)
    return { text: outcome.question, next: { label: "Go ahead", input: { ...input, ticket: outcome.ticket } } };
  const canForce = outcome.text.startsWith("STALE") && !input.force;
  return outcome.isError
    ? { text: outcome.text, next: canForce ? { label: "Undo anyway", input: { ...input, force: true } } : undefined }
    : undefined;
}

function ChangeDetails({ entry }: { entry: TimelineEntry }): JSX.Element {
  const { id, tool, principal, client, at, roots, rows, rowsLeftOut, permanent, undoneBy, undoes, state } = entry;
  const isLost = permanent || state === "pruned";
  const { data, problem } = useAnswer("diff", isLost ? undefined : { change: id });
  const [obstacle, setObstacle] = useState<Obstacle>();
  const [isBusy, setBusy] = useState(false);
  const attempt = async (input: Input<"undo">): Promise<void> => {
    setBusy(true);
    setObstacle(await undo(input));
    setBusy(false);
  };
  const next = obstacle?.next;
  return (
    <article class="change">
      <header>
        <div>
          <h2>Change {id}</h2>
          <p class="dim">
            {tool} by {principal} through {client} · <When at={at} /> · {roots.join(", ")}
          </p>
        </div>
        {isLost || undoneBy ? (
          <Tag>{undoneBy ? `undone by ${undoneBy}` : permanent ? "permanent" : "pruned"}</Tag>
        ) : (
          <DeliberateButton layout={id} isPrimary isBusy={isBusy} onPress={() => attempt({ change: id })}>
            {undoes ? "Redo" : "Undo"}
          </DeliberateButton>
        )}
      </header>
      {entry.command && (
        <p>
          <code>{entry.command}</code>
        </p>
      )}
      {rows.map(({ action, from, path, detail }) => (
        <p key={action + path}>
          <Tag tone={TONES[action]}>{action}</Tag>{" "}
          <code>
            {from && `${from} → `}
            {path}
          </code>{" "}
          {detail}
        </p>
      ))}
      {rowsLeftOut > 0 && <p class="dim">And {rowsLeftOut} more.</p>}
      {entry.notes.map((note) => (
        <p key={note} class="dim">
          {note}
        </p>
      ))}
      {problem && <p role="alert">{problem}</p>}
      {data && <Diff text={data} />}
      {obstacle && (
        <Dialog label="Undo" onClose={() => setObstacle(undefined)}>
          <Diff text={obstacle.text} />
          {next?.input.force && <p>Undoing anyway also takes back those later edits. Redo brings them back.</p>}
          <form method="dialog" class="actions">
            <button type="submit" class="button">
              Close
            </button>
            {next && (
              <DeliberateButton
                layout={obstacle}
                isPrimary={!next.input.force}
                isBusy={isBusy}
                onPress={() => attempt(next.input)}
              >
                {next.label}
              </DeliberateButton>
            )}
          </form>
        </Dialog>
      )}
    </article>
  );
}

function stepToNeighbour(event: KeyboardEvent): void {
  const { nextElementSibling, previousElementSibling } = event.currentTarget as HTMLElement;
  const neighbour = { ArrowDown: nextElementSibling, ArrowUp: previousElementSibling }[event.key];
  if (!(neighbour instanceof HTMLElement)) return;
  event.preventDefault();
  neighbour.focus();
  neighbour.click();
}

export function Timeline({ lastChange }: { lastChange?: number }): JSX.Element {
  const [count, setCount] = useState(PAGE);
  const [chosen, setChosen] = useState<number>();
  const { data, problem } = useAnswer("timeline", { count }, lastChange);
  // Once shown, a change stays put, so that a new one never slips under the undo button.
  const entry = data?.find(({ id }) => id === chosen) ?? data?.[0];
  if (entry && entry.id !== chosen) setChosen(entry.id);
  if (!data || !entry)
    return (
      <Empty title={problem ?? (data ? "No changes yet" : "Loading…")}>
        What agents change through Haft shows up here, with an undo button.
      </Empty>
    );
  return (
    <div class="timeline">
      <div class="entries">
        {data.map(({ id, tool, client, at, rows, rowsLeftOut, roots, undoes, undoneBy, problem }) => (
          <button
            type="button"
            key={id}
            aria-current={id === entry.id}
            class={undoneBy ? "undone" : ""}
            onClick={() => setChosen(id)}
            onKeyDown={stepToNeighbour}
          >
            <span class="path">
              <b>{undoes ? `undo of ${undoes}` : tool}</b> {problem ?? rows[0]?.path}
              {rows.length > 1 && ` +${rows.length + rowsLeftOut - 1}`}
            </span>
            <small class="path">
              {id} · {lastPart(roots[0] ?? "")} · {client} · <When at={at} />
            </small>
          </button>
        ))}
        {data.length === count && count < MOST && (
          <button type="button" class="dim" onClick={() => setCount(Math.min(2 * count, MOST))}>
            Show older
          </button>
        )}
      </div>
      <ChangeDetails key={entry.id} entry={entry} />
    </div>
  );
}
