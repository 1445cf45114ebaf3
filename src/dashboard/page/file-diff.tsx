/** One file's diff, inline or side by side. */
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { FileDiff } from "../file-diff.ts";
import { type Block, blocksOf, type Line } from "./diff-rows.ts";

const SIGNS = { added: "+", removed: "−", plain: "" };

function Cells({ line, sides }: { line?: Line; sides: number[] }): JSX.Element {
  const kind = line?.kind ?? "absent";
  return (
    <>
      {sides.map((side) => (
        <span key={side} class={`number ${kind}`}>
          {line?.numbers[side]}
        </span>
      ))}
      <code class={kind} data-sign={line && SIGNS[line.kind]}>
        {line?.pieces.map(({ text, scope, isChanged }, at) =>
          isChanged ? (
            <mark key={at}>{text}</mark>
          ) : scope ? (
            <span key={at} class={scope}>
              {text}
            </span>
          ) : (
            text
          ),
        )}
        {line?.isUnended && <small> (no line end)</small>}
      </code>
    </>
  );
}

function inline({ old, now }: Block): JSX.Element[] {
  return [...new Set([...old, ...now])].map((line, at) => <Cells key={at} line={line} sides={[0, 1]} />);
}

function sideBySide({ old, now }: Block): JSX.Element[] {
  return (old.length > now.length ? old : now).flatMap((_, at) => [
    <Cells key={-1 - at} line={old[at]} sides={[0]} />,
    <Cells key={at} line={now[at]} sides={[1]} />,
  ]);
}

export function Hunks({
  name,
  diff: { hunks = "", texts },
  isSplit,
}: {
  name: string;
  diff: FileDiff;
  isSplit: boolean;
}): JSX.Element {
  const all = useMemo(() => blocksOf(hunks, name, texts), [hunks, name, texts?.[0], texts?.[1]]);
  return useMemo(
    () => (
      <div>
        {all.map((blocks, at) => (
          <div key={at} class={isSplit ? "lines split" : "lines"}>
            {blocks.map(isSplit ? sideBySide : inline)}
          </div>
        ))}
      </div>
    ),
    [all, isSplit],
  );
}
