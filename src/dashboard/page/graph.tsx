/** The dependency graph: folders are circles around their files, and unfold by a click or as they grow on the screen. */
import { pointer, select as wrapped } from "d3-selection";
import { type ZoomTransform, zoom, zoomIdentity } from "d3-zoom";
import type { JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { COLOURINGS, type Colouring, draw } from "./drawing.ts";
import { type Circle, foldingOf, layoutOf, neighbourOf, openFolders, SMALL_PROJECT } from "./layout.ts";
import type { Project, Select } from "./model.ts";
import { Switch, useSize } from "./parts.tsx";
import { useStored } from "./settings.ts";

/** On the screen, in pixels. */
const UNFOLDING_RADIUS = 130;
const MIN_RADIUS = 5;
const STEP = 60;
const DIRECTIONS: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** The point in the middle of the screen, and the scale. */
type View = Pick<ZoomTransform, "x" | "y" | "k">;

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
  /** Absent while the whole project is to fit. */
  const [view, setView] = useStored<View | null>(`view ${project.folder}`, null);
  const [colouring, setColouring] = useStored<Colouring>("colouring", "Clusters");
  /** By path: whether the user has unfolded or folded it. */
  const [choices, setChoices] = useStored<[string, boolean][]>(`folders ${project.folder}`, []);
  const chosen = new Map(choices);
  const [hovered, setHovered] = useState<string>();
  const layout = useMemo(() => layoutOf(project), [project]);
  const zooming = useMemo(
    () =>
      zoom<HTMLCanvasElement, unknown>()
        .scaleExtent([0.2, 200])
        .on("zoom", (event) => setTransform(event.transform))
        .on("end", ({ transform: { k }, transform: moved }: { transform: ZoomTransform }) => {
          const { clientWidth, clientHeight } = canvas.current as HTMLCanvasElement;
          const [x, y] = moved.invert([clientWidth / 2, clientHeight / 2]);
          setView({ x, y, k });
        }),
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

  const show = ({ x, y, k }: View): void =>
    void surface().call(
      zooming.transform,
      zoomIdentity
        .translate(width / 2, height / 2)
        .scale(k)
        .translate(-x, -y),
    );
  const fit = ({ x, y, r }: Pick<Circle, "x" | "y" | "r">): void => {
    const k = Math.min(Math.min(width, height - 50) / (2.08 * r), 200);
    show({ x, y: y - 10 / k, k });
  };
  const fitAll = (): void => {
    fit(layout.top);
    setView(null);
  };
  const toggle = (folder: Circle): void => {
    setChoices([...chosen.set(folder.data.path, !open.includes(folder))]);
    select(folder.data.path);
  };
  const step = (direction: [number, number]): void => {
    const from = current ?? layout.top;
    const inside = folding.shown.filter(({ parent }) => parent === from);
    const next = neighbourOf(from, direction, inside) ?? inside[0] ?? neighbourOf(from, direction, folding.shown);
    if (next) select(next.data.path);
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
    "0": fitAll,
    f: () => fit((current?.children ? current : current?.parent) ?? layout.top),
    Enter: () => current?.children && current.parent && toggle(current),
    Backspace: () => select(current?.parent?.data.path ?? ""),
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const [direction, action] = [DIRECTIONS[event.key], keys[event.key === "=" ? "+" : event.key]];
    if (event.ctrlKey || event.metaKey || event.altKey || !(direction ?? action)) return;
    event.preventDefault();
    if (!direction) action?.();
    else if (!event.shiftKey) step(direction);
    else
      surface().call(zooming.translateBy, (-direction[0] * STEP) / transform.k, (-direction[1] * STEP) / transform.k);
  };

  useEffect(() => void surface().call(zooming).on("dblclick.zoom", null), []);
  useEffect(() => void (width > 0 && (view ? show(view) : fitAll())), [width, height]);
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
        onKeyDown={onKeyDown}
      />
      <Switch
        label="Colour by"
        names={Object.keys(COLOURINGS) as Colouring[]}
        chosen={colouring}
        choose={setColouring}
      />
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
            <i class="outward" /> imports <i class="inward" /> imported by{" "}
            <span class="path" aria-live="polite">
              {hovered || selected}
            </span>
          </>
        ) : (
          "Point at a file, or use the arrow keys."
        )}
      </p>
    </div>
  );
}
