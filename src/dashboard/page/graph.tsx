/** The dependency graph: folders are circles around their files, and unfold by a click or as they grow on the screen. */
import { pointer, select as wrapped } from "d3-selection";
import { zoom, zoomIdentity } from "d3-zoom";
import type { JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { COLOURINGS, type Colouring, draw } from "./drawing.ts";
import { type Circle, foldingOf, layoutOf, openFolders, SMALL_PROJECT } from "./layout.ts";
import type { Project, Select } from "./model.ts";
import { useSize } from "./parts.tsx";

/** On the screen, in pixels. */
const UNFOLDING_RADIUS = 130;
const MIN_RADIUS = 5;
const STEP = 60;

export function Graph({
  project,
  selected,
  select,
  theme,
}: {
  project: Project;
  selected: string;
  select: Select;
  theme: string;
}): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);
  const { width, height } = useSize(canvas);
  const [transform, setTransform] = useState(zoomIdentity);
  const [colouring, setColouring] = useState<Colouring>("Clusters");
  /** By path: whether the user has unfolded or folded it. */
  const [chosen, setChosen] = useState(new Map<string, boolean>());
  const [hovered, setHovered] = useState<string>();
  const layout = useMemo(() => layoutOf(project), [project]);
  const zooming = useMemo(
    () =>
      zoom<HTMLCanvasElement, unknown>()
        .scaleExtent([0.2, 200])
        .on("zoom", (event) => setTransform(event.transform)),
    [],
  );
  const surface = (): ReturnType<typeof wrapped<HTMLCanvasElement, unknown>> =>
    wrapped(canvas.current as HTMLCanvasElement);

  const current = layout.byPath.get(selected);
  const holders = new Set(current?.ancestors().slice(1));
  const open = openFolders(
    layout.top,
    (folder) =>
      holders.has(folder) ||
      (chosen.get(folder.data.path) ??
        (project.files.length <= SMALL_PROJECT ||
          folder.r * transform.k > UNFOLDING_RADIUS ||
          folder.parent?.children?.length === 1)),
  );
  const folding = useMemo(() => foldingOf(layout, open), [layout, open.map(({ data }) => data.path).join("\0")]);

  const fit = ({ x, y, r }: Pick<Circle, "x" | "y" | "r">): void => {
    const scale = Math.min(Math.min(width, height - 50) / (2.08 * r), 200);
    surface().call(
      zooming.transform,
      zoomIdentity
        .translate(width / 2, height / 2 + 10)
        .scale(scale)
        .translate(-x, -y),
    );
  };
  const toggle = (folder: Circle): void => {
    setChosen(new Map(chosen).set(folder.data.path, !open.includes(folder)));
    select(folder.data.path);
  };
  const circleAt = (event: MouseEvent): Circle | undefined => {
    const [x, y] = transform.invert(pointer(event));
    return [...folding.open, ...folding.shown].findLast(
      (circle) => Math.hypot(circle.x - x, circle.y - y) <= circle.r + 1 / transform.k,
    );
  };
  const keys: Record<string, () => void> = {
    "+": () => surface().call(zooming.scaleBy, 1.4),
    "-": () => surface().call(zooming.scaleBy, 1 / 1.4),
    "0": () => fit(layout.top),
    f: () => fit((current?.children ? current : current?.parent) ?? layout.top),
    Enter: () => current?.children && toggle(current),
    ...Object.fromEntries(
      Object.entries({ ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }).map(
        ([key, [x = 0, y = 0]]) => [
          key,
          () => surface().call(zooming.translateBy, (x * STEP) / transform.k, (y * STEP) / transform.k),
        ],
      ),
    ),
  };

  useEffect(() => void surface().call(zooming).on("dblclick.zoom", null), []);
  useEffect(() => void (width > 0 && fit(layout.top)), [width, height]);
  useEffect(() => {
    const [x = 0, y = 0] = current ? transform.apply([current.x, current.y]) : [];
    if (!current || width === 0) return;
    if (current.r * transform.k < MIN_RADIUS)
      fit({ ...current, r: (current.r * Math.min(width, height)) / (5 * MIN_RADIUS) });
    else if (x < 0 || y < 0 || x > width || y > height) surface().call(zooming.translateTo, current.x, current.y);
  }, [selected]);
  useEffect(() => {
    const pointed = folding.shown.find(({ data }) => data.path === hovered);
    const frame = requestAnimationFrame(() =>
      draw(canvas.current as HTMLCanvasElement, { layout, folding, transform, colouring, focus: pointed ?? current }),
    );
    return () => cancelAnimationFrame(frame);
  }, [folding, transform, colouring, hovered, current, width, height, theme]);

  return (
    <div class="graph">
      <canvas
        ref={canvas}
        width={width * devicePixelRatio}
        height={height * devicePixelRatio}
        tabIndex={0}
        aria-label={`Dependency graph: ${folding.shown.length} files and folders, ${folding.links.length} links`}
        onMouseMove={(event) => setHovered(circleAt(event)?.data.path)}
        onMouseLeave={() => setHovered(undefined)}
        onClick={(event) => {
          const circle = circleAt(event);
          if (circle?.children && circle.parent) toggle(circle);
          else select(circle?.data.path ?? "");
        }}
        onKeyDown={(event) => event.ctrlKey || event.metaKey || keys[event.key === "=" ? "+" : event.key]?.()}
      />
      <fieldset class="switch colours" aria-label="Colour by">
        {(Object.keys(COLOURINGS) as Colouring[]).map((name) => (
          <button type="button" key={name} aria-pressed={name === colouring} onClick={() => setColouring(name)}>
            {name}
          </button>
        ))}
      </fieldset>
      <fieldset class="switch zoom" aria-label="Zoom">
        <button type="button" aria-label="Zoom out" onClick={keys["-"]}>
          −
        </button>
        <button type="button" onClick={keys["0"]}>
          Fit
        </button>
        <button type="button" aria-label="Zoom in" onClick={keys["+"]}>
          +
        </button>
      </fieldset>
      <p class="legend">
        {hovered || selected ? (
          <>
            <i class="outward" /> imports <i class="inward" /> imported by <span class="path">{hovered}</span>
          </>
        ) : (
          "Point at a file to see its imports and importers."
        )}
      </p>
    </div>
  );
}
