/** A task or a change as one diff, with its list of files and the ways to take it back. */
import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { abridged, counted } from "../../base/format.ts";
import type { Review as Reviewed, ReviewedFile } from "../review.ts";
import { type Input, useAnswer, useLatest, useTick } from "./api.ts";
import { DeliberateButton } from "./deliberate-button.tsx";
import { Hunks } from "./file-diff.tsx";
import { Empty, Switch, Tag, useSize, When } from "./parts.tsx";
import { useStored } from "./settings.ts";
import { useUndo } from "./undo.tsx";

export type Subject = Omit<Input<"review">, "from">;

const TONES = { create: "good", edit: "", move: "warn", delete: "bad" };
const STATES = {
  takenBack: "taken back",
  partlyBack: "partly taken back",
  changed: "changed since",
  lost: "cannot be taken back",
};
const LAYOUTS = ["Inline", "Side by side"] as const;
const MIN_SPLIT_WIDTH = 640;
/** Edits outside Haft send no word, so the files are looked at again this often; for a long task, more rarely. */
const RECHECK_MS = 3000;
const RECHECK_MS_EACH = 20;

const holdsOthers = ({ state, isMixed }: ReviewedFile): boolean =>
  state === "changed" || (isMixed && state !== "takenBack");

function FileTitle({ file: { action, from, name, state, isMixed, diff } }: { file: ReviewedFile }): JSX.Element {
  return (
    <>
      <Tag tone={TONES[action]}>{action}</Tag>
      <code class="title">
        {from && `${from} → `}
        {name}
      </code>
      {isMixed && <Tag tone="warn">also changed by others</Tag>}
      {state !== "stands" && <Tag tone={state === "changed" ? "warn" : ""}>{STATES[state]}</Tag>}
      {diff?.hunks && (
        <span class="count">
          +{diff.added} −{diff.removed}
        </span>
      )}
    </>
  );
}

function Actions({
  review: { change, files },
  subject,
  undo,
}: {
  review: Reviewed;
  subject: Subject;
  undo: ReturnType<typeof useUndo>;
}): JSX.Element {
  if (change?.undoneBy) return <Tag>undone by {change.undoneBy}</Tag>;
  if (change?.permanent || change?.state === "pruned") return <Tag>{change.permanent ? "permanent" : "pruned"}</Tag>;
  if (change)
    return (
      <DeliberateButton
        layout={change.id}
        isPrimary
        isBusy={undo.isBusy}
        onPress={() => undo.start({ route: "undo", change: change.id })}
      >
        {change.undoes ? "Redo" : "Undo"}
      </DeliberateButton>
    );
  if (files.length > 0 && files.every(({ state }) => state === "takenBack")) return <Tag>taken back</Tag>;
  const named = (is: (file: ReviewedFile) => boolean, words: string): string => {
    const names = files.filter(is).map(({ name }) => name);
    return names.length > 0 ? `${words}: ${abridged(names, 10)}. ` : "";
  };
  const lost = named(({ state }) => state === "lost", "Cannot be taken back");
  const start = (force: boolean): void =>
    undo.start(
      { route: "takeBack", ...subject, force },
      named(holdsOthers, force ? "Others' edits go too, in" : "Left alone, as others have changed them") + lost,
    );
  return (
    <>
      {files.some(holdsOthers) && (
        <button type="button" class="button" disabled={undo.isBusy} onClick={() => start(true)}>
          Take back with others' edits…
        </button>
      )}
      <button type="button" class="button primary" disabled={undo.isBusy} onClick={() => start(false)}>
        Take back the task…
      </button>
    </>
  );
}

export function Review({
  subject,
  lastChange,
  onLoad,
}: {
  subject: Subject;
  lastChange?: number;
  onLoad(key: string): void;
}): JSX.Element {
  const [from, setFrom] = useState(0);
  const [layout, setLayout] = useStored<(typeof LAYOUTS)[number]>("diff layout", "Inline");
  const [size, setSize] = useState(0);
  const tick = useTick(Math.max(RECHECK_MS, RECHECK_MS_EACH * size));
  const { data, problem } = useAnswer("review", { ...subject, from }, `${lastChange} ${tick}`);
  const review = useLatest(data);
  const undo = useUndo();
  const article = useRef<HTMLElement>(null);
  const isWide = useSize(article).width >= MIN_SPLIT_WIDTH;
  const scrollTo = (at: number): void => void document.getElementById(`file-${at}`)?.scrollIntoView();
  useEffect(() => void (data && from > 0 && scrollTo(from)), [from, data === undefined]);
  useEffect(() => {
    if (!review) return;
    onLoad(review.task.key);
    setSize(review.files.length + (review.change ? 0 : review.task.count));
  }, [review]);
  if (!review || problem)
    return (
      <article class="review" ref={article}>
        <Empty title={problem ?? "Loading…"} />
      </article>
    );
  const { task, change, commands, files, notes } = review;
  const next = files.findLastIndex(({ diff }) => diff) + 1;
  const takeBack = (file: ReviewedFile): void =>
    undo.start(
      { route: "takeBack", ...subject, path: file.path },
      holdsOthers(file) ? "Others have changed this file too. If its content goes back, so do their edits." : undefined,
    );
  return (
    <article class="review" ref={article}>
      <header>
        <div>
          <h2>
            {change ? `Change ${change.id}` : `${counted(task.count, "change")} to ${counted(files.length, "file")}`}
          </h2>
          <p class="dim">
            {change?.tool} {task.client} for {task.principal} · <When at={(change ?? task).at} />
            {task.checkpoint && ` · after ${task.checkpoint}`}
          </p>
        </div>
        <div class="actions">
          {isWide && <Switch label="Layout" names={LAYOUTS} chosen={layout} choose={setLayout} />}
          <Actions review={review} subject={subject} undo={undo} />
        </div>
      </header>
      {commands.map((command, at) => (
        <pre class="command" key={at}>
          {command}
        </pre>
      ))}
      {notes.map((note) => (
        <p key={note} class="dim">
          {note}
        </p>
      ))}
      {files.length > 1 && (
        <nav class="files" aria-label="Files">
          {files.map((file, at) => (
            <button type="button" class="row" key={at} onClick={() => (file.diff ? scrollTo(at) : setFrom(at))}>
              <FileTitle file={file} />
            </button>
          ))}
        </nav>
      )}
      {files.map(
        (file, at) =>
          file.diff && (
            <section class="file" id={`file-${at}`} key={`${at} ${file.path}`}>
              <header>
                <FileTitle file={file} />
                {file.state !== "takenBack" && file.state !== "lost" && (
                  <button
                    type="button"
                    class="button"
                    aria-label={`Take back ${file.name}`}
                    disabled={undo.isBusy}
                    onClick={() => takeBack(file)}
                  >
                    Take back…
                  </button>
                )}
              </header>
              {file.diff.remark && <p class="dim">{file.diff.remark}</p>}
              {file.diff.hunks && (
                <Hunks
                  name={file.name}
                  diff={file.diff}
                  isSplit={isWide && layout !== "Inline" && !/create|delete/.test(file.action)}
                />
              )}
            </section>
          ),
      )}
      {next > 0 && next < files.length && (
        <button type="button" class="button" onClick={() => setFrom(next)}>
          Go on with the other {counted(files.length - next, "file")}
        </button>
      )}
      {undo.dialog}
    </article>
  );
}
