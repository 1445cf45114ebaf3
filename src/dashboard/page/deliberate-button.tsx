/** A button that takes no click which was meant for whatever stood in its place a moment ago. */
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";

const SETTLE_MS = 600;

interface Props {
  /** Changes whenever the button may have moved, or has come to mean something else. */
  layout: unknown;
  isPrimary?: boolean;
  isBusy?: boolean;
  onPress(): void;
  children: ComponentChildren;
}

export function DeliberateButton({ layout, isPrimary, isBusy, onPress, children }: Props): JSX.Element {
  const [settled, setSettled] = useState<{ layout: unknown }>();
  useEffect(() => {
    const timer = setTimeout(() => setSettled({ layout }), SETTLE_MS);
    return () => {
      clearTimeout(timer);
      setSettled(undefined);
    };
  }, [layout]);
  const isReady = settled !== undefined && settled.layout === layout && !isBusy;
  return (
    <button
      type="button"
      class={isPrimary ? "button primary" : "button"}
      // Unlike `disabled`, this leaves the keyboard's focus where it is.
      aria-disabled={!isReady}
      onClick={({ detail: clicks }) => isReady && clicks <= 1 && onPress()}
    >
      {children}
    </button>
  );
}
