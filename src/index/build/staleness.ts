/** Marks the files whose summaries may no longer hold, because something that they use has changed. */
import { abridged } from "../../base/format.ts";
import { groupBy } from "../../base/group-by.ts";
import type { TaskContext } from "../../base/task-context.ts";
import type { Mark, Version } from "../../store/sqlite/versions.ts";
import { suspectsOf } from "../graph/affected.ts";
import type { Snapshot } from "./snapshot.ts";

/** Files that change within this time of each other, as in a checkout, are taken to fit together. */
const TOGETHER_MS = 5000;
const NAMED = 3;

export async function spreadStaleness(snapshot: Snapshot, task: TaskContext): Promise<void> {
  const { versions } = snapshot.store;
  const pending = versions.toSpread();
  const byPath = groupBy(pending, ({ path }) => path);
  const marks = new Map<number, Mark>();
  for (const [path, replaced] of byPath) {
    const at = (replaced.at(-1) as Version).until;
    const broken = snapshot.deltaSince(replaced[0] as Version)?.broken ?? [];
    for (const [{ file }, suspects] of groupBy(suspectsOf(snapshot, path, broken), ({ node }) => node)) {
      if (byPath.has(file.path) && file.since > at - TOGETHER_MS) continue;
      marks.set(file.id, {
        at,
        cause: path,
        names: abridged(
          suspects.map((each) => each.broken),
          NAMED,
        ),
      });
    }
    await task.pause();
  }
  const last = pending.at(-1);
  if (last) versions.spread(last, marks);
  versions.startKeeping();
}
