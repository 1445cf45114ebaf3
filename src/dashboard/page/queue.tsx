/** The LLM's jobs, token use and log. */
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { groupBy } from "../../base/group-by.ts";
import type { QueueReport, Usage } from "../../store/queue.ts";
import { type Output, request } from "./api.ts";
import { lastPart } from "./model.ts";
import { Empty, number, Scrolling, Section, Stats, Tag } from "./parts.tsx";

const TONES = { waiting: "", running: "good", failed: "bad" };
const MAX_REASONS = 3;
const DAYS = 30;
const DAY_MS = 86_400_000;

const tokensIn = (usage: Usage[]): number => usage.reduce((sum, { input, output }) => sum + input + output, 0);

/** A pause stays on record after its time, until a request succeeds. */
function reasonsToWait({ pauses, jobs, counts }: QueueReport): string[] {
  if (counts.waiting + counts.running + counts.failed === 0) return [];
  const next = (until: number): string =>
    until > Date.now() ? ` Next try at ${new Date(until).toLocaleTimeString()}.` : "";
  const others = new Set(
    jobs.flatMap(({ problem }) => (problem && !pauses.some((each) => each.problem === problem) ? problem : [])),
  );
  return [
    ...pauses.map(({ problem, until }) => `Jobs wait, as the last request failed: ${problem}.${next(until)}`),
    ...[...others].slice(0, MAX_REASONS).map((problem) => `A request failed: ${problem}.`),
  ];
}

export function Queue({ queue }: Pick<Output<"status">, "queue">): JSX.Element {
  const [filter, setFilter] = useState("");
  if (!queue)
    return (
      <Empty title="Summaries are off">
        Start Haft with <code>--llm-url</code> to have an LLM describe your files and their changes.
      </Empty>
    );
  const { jobs, counts, usage, log } = queue;
  const days = Array.from({ length: DAYS }, (_, at) =>
    new Date(Date.now() - (DAYS - 1 - at) * DAY_MS).toISOString().slice(0, 10),
  );
  const daily = days.map((day) => tokensIn(usage.filter((each) => each.day === day)));
  const reasons = reasonsToWait(queue);
  return (
    <div class="sheet">
      <h2>Summaries</h2>
      <Stats
        values={{
          running: number(counts.running),
          waiting: number(counts.waiting),
          failed: number(counts.failed),
          "tokens today": number(daily.at(-1) ?? 0),
        }}
      />
      {reasons.length > 0 && (
        <div class="notice reasons">
          <div>
            {reasons.map((reason) => (
              <p key={reason}>{reason}</p>
            ))}
          </div>
          <button type="button" class="button" onClick={() => request("retry", {}).catch(() => {})}>
            Retry now
          </button>
        </div>
      )}
      {counts.waiting > 0 && counts.running === 0 && (
        <p class="dim">
          Jobs run only while a Haft with <code>--llm-url</code> has their project open, and within{" "}
          <code>--llm-daily-tokens</code>.
        </p>
      )}
      <div class="pair">
        <div class="card">
          <Section title="Jobs">
            <Scrolling class="scroll" label="Jobs">
              {jobs.map(({ project, folder, path, kind, state, problem }) => (
                <p class="row" key={project + kind + path} title={problem ?? `${folder}/${path}`}>
                  <Tag tone={TONES[state]}>{state}</Tag>
                  <span class="path">
                    {path} <span class="dim">{problem}</span>
                  </span>
                  <span class="count">{kind}</span>
                </p>
              ))}
              {jobs.length === 0 && <p class="dim">All done.</p>}
            </Scrolling>
          </Section>
        </div>
        <div class="card">
          <Section title={`Tokens in the last ${DAYS} days`}>
            <div class="bars" role="img" aria-label="Tokens by day">
              {daily.map((tokens, at) => (
                <i
                  key={days[at]}
                  title={`${days[at]}: ${number(tokens)}`}
                  style={{ height: `${(100 * tokens) / Math.max(...daily, 1)}%` }}
                />
              ))}
            </div>
            {[...groupBy(usage, ({ folder }) => folder)].map(([folder, each]) => (
              <p class="row" key={folder} title={folder}>
                <span class="path">{lastPart(folder)}</span>
                <span class="count">
                  {number(each.reduce((sum, { requests }) => sum + requests, 0))} requests · {number(tokensIn(each))}{" "}
                  tokens
                </span>
              </p>
            ))}
          </Section>
        </div>
      </div>
      <div class="card">
        <header>
          <h3>Log</h3>
          <input
            type="search"
            aria-label="Filter the log"
            placeholder="Filter"
            onInput={({ currentTarget }) => setFilter(currentTarget.value.toLowerCase())}
          />
        </header>
        <Scrolling class="scroll" label="Log">
          <pre class="log" role="log">
            {log
              .filter(({ message }) => message.toLowerCase().includes(filter))
              .toReversed()
              .map(({ id, at, level, message }) => (
                <div key={id} class={level}>
                  <span class="dim">{new Date(at).toLocaleTimeString()}</span> {message}
                </div>
              ))}
          </pre>
        </Scrolling>
      </div>
    </div>
  );
}
