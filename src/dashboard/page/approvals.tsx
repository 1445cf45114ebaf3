/** The calls that wait for a yes because their client cannot ask. */

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type Output, request } from "./api.ts";
import { DeliberateButton } from "./deliberate-button.tsx";
import { Diff, Empty } from "./parts.tsx";

export function Approvals({ approvals }: Pick<Output<"status">, "approvals">): JSX.Element {
  const [said, setSaid] = useState("");
  const answer = (ticket: string, isApproved: boolean): Promise<void> =>
    request("answer", { ticket, isApproved }).then(
      () => setSaid(isApproved ? "Approved. Tell the agent to repeat the call; it goes through once." : "Declined."),
      (error: Error) => setSaid(error.message),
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
      {said && (
        <p class="notice" role="status">
          {said}
        </p>
      )}
      {approvals.length === 0 && (
        <Empty title="Nothing is waiting">
          When a risky call needs your yes and its client cannot ask, it shows up here.
        </Empty>
      )}
    </div>
  );
}
