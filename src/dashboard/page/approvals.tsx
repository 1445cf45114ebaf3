/** The calls that wait for a yes because their client cannot ask. */

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Answered } from "../answers.ts";
import { type Output, request } from "./api.ts";
import { DeliberateButton } from "./deliberate-button.tsx";
import { Diff, Empty } from "./parts.tsx";

function outcomeOf({ isApproved, isUsed, until }: Answered): string {
  if (!isApproved) return "Declined.";
  if (isUsed) return "Approved. The agent has repeated the call.";
  const time = new Date(until).toLocaleTimeString([], { timeStyle: "short" });
  return until > Date.now()
    ? `Approved. Tell the agent to repeat the call; it goes through once, until ${time}.`
    : `Approved, until ${time}.`;
}

export function Approvals({ approvals, answered }: Pick<Output<"status">, "approvals" | "answered">): JSX.Element {
  const [problem, setProblem] = useState<string>();
  const answer = (ticket: string, isApproved: boolean): Promise<void> =>
    request("answer", { ticket, isApproved }).then(
      () => setProblem(undefined),
      (error: Error) => setProblem(error.message),
    );
  const layout = approvals.map(({ ticket }) => ticket).join();
  return (
    <div class="sheet">
      {approvals.map(({ ticket, principal, text }) => (
        <article class="card" key={ticket}>
          <h2>A call for {principal} is waiting</h2>
          <Diff text={text} />
          <div class="actions">
            <DeliberateButton layout={layout} onPress={() => answer(ticket, false)}>
              Decline
            </DeliberateButton>
            <DeliberateButton layout={layout} isPrimary onPress={() => answer(ticket, true)}>
              Approve
            </DeliberateButton>
          </div>
        </article>
      ))}
      {problem && (
        <p class="notice" role="alert">
          {problem}
        </p>
      )}
      {answered.map((each) => (
        <details class="card" key={each.ticket}>
          <summary>
            <b role="status">{outcomeOf(each)}</b> <span class="dim">{each.text.split("\n", 2).join(" ")}</span>
          </summary>
          <Diff text={each.text} />
        </details>
      ))}
      {approvals.length === 0 && (
        <Empty title="Nothing is waiting">
          When a risky call needs your yes and its client cannot ask, it shows up here.
        </Empty>
      )}
    </div>
  );
}
