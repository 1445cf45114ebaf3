/** Taking back a change, a file or a task, with the questions on the way. */
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type Input, request } from "./api.ts";
import { DeliberateButton } from "./deliberate-button.tsx";
import { Dialog, Diff } from "./parts.tsx";

export type Undoing = ({ route: "undo" } & Input<"undo">) | ({ route: "takeBack" } & Input<"takeBack">);

/** What is to be read before it goes on, or why it cannot. */
interface Prompt {
  text: string;
  warning?: string;
  next?: { label: string; undoing: Undoing };
}

async function promptAfter(undoing: Undoing, warning: string | undefined): Promise<Prompt | undefined> {
  const outcome = await request(undoing.route, undoing).catch((error: Error) => ({
    isError: true,
    text: error.message,
  }));
  if ("question" in outcome) {
    const label = undoing.route === "undo" ? "Go ahead" : "Take back";
    return {
      text: outcome.question.replace(/^.*\n/, ""),
      warning,
      next: { label, undoing: { ...undoing, ticket: outcome.ticket } },
    };
  }
  const { text, isError } = outcome;
  if (undoing.route === "undo" && !undoing.force && text.startsWith("STALE"))
    return {
      text,
      warning: "Undoing anyway also takes back those later edits. Redo brings them back.",
      next: { label: "Undo anyway", undoing: { ...undoing, force: true } },
    };
  return isError || !text.startsWith("change") ? { text, warning: isError ? undefined : warning } : undefined;
}

export function useUndo(): { start(undoing: Undoing, warning?: string): void; isBusy: boolean; dialog?: JSX.Element } {
  const [prompt, setPrompt] = useState<Prompt>();
  const [isBusy, setBusy] = useState(false);
  const start = async (undoing: Undoing, warning?: string): Promise<void> => {
    setBusy(true);
    setPrompt(await promptAfter(undoing, warning));
    setBusy(false);
  };
  const next = prompt?.next;
  const dialog = prompt && (
    <Dialog label="Undo" onClose={() => setPrompt(undefined)}>
      {next?.undoing.ticket && <h2>This is what would happen</h2>}
      {prompt.warning && <p class="notice">{prompt.warning}</p>}
      <Diff text={prompt.text} />
      <form method="dialog" class="actions">
        <button type="submit" class="button">
          Close
        </button>
        {next && (
          <DeliberateButton
            layout={prompt}
            isPrimary={!next.undoing.force}
            isBusy={isBusy}
            onPress={() => start(next.undoing)}
          >
            {next.label}
          </DeliberateButton>
        )}
      </form>
    </Dialog>
  );
  return { start, isBusy, dialog };
}
