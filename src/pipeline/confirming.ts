/** Whether the user must be asked before a plan runs. */
import { type Plan, pathsOf } from "../base/plan.ts";
import type { Guard } from "../policy/guard.ts";
import type { ConfirmMode } from "../policy/host-rules.ts";

interface Asking {
  confirm: ConfirmMode;
  canAsk: boolean;
  guard: Guard;
}

/** On an SSH host, everything counts as risky. */
export function asksAlways(path: string, { confirm, guard }: Asking): boolean {
  const host = guard.hostOf(path);
  return host ? (host.rules.confirm ?? confirm) !== "never" : confirm === "changes";
}

/** `isTransferred` tells a path that is open only to transfers; writing one is as good as a change on its source. */
export function needsConfirmation(
  { steps, risks }: Plan,
  asking: Asking,
  isTransferred: (path: string) => boolean,
): boolean {
  const { confirm, canAsk, guard } = asking;
  const paths = steps.flatMap((step) =>
    step.content?.from === "file" && isTransferred(step.path) ? [step.path, step.content.path] : pathsOf(step),
  );
  if (paths.some((path) => asksAlways(path, asking))) return true;
  return confirm !== "never" && paths.some((path) => !guard.hostOf(path)) && risks.some(({ mild }) => canAsk || !mild);
}
