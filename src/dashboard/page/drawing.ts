/** Draws one frame of the graph. What it draws is bounded by the screen, not by the project. */
import type { ZoomTransform } from "d3-zoom";
import type { GraphFile } from "../../index/queries/dashboard-graph.ts";
import { type Circle, type Folding, type Layout, type Link, linksOf, SMALL_PROJECT } from "./layout.ts";
import { isStale } from "./model.ts";

const CLUSTER_COLOURS = 10;
const MAX_LINKS = 250;
const MAX_LIT_LINKS = 600;
const MAX_LABELS = 70;

/** Each names a colour of the style sheet. */
export const COLOURINGS = {
  Clusters: ({ cluster }: GraphFile) => (cluster === undefined ? "plain" : `cluster-${cluster % CLUSTER_COLOURS}`),
  Importance: ({ importance }: GraphFile) => (importance < 3 ? "plain" : `heat-${Math.floor((importance - 3) / 2)}`),
  Cycles: ({ cycle }: GraphFile) => (cycle === undefined ? "plain" : "bad"),
  Stale: (file: GraphFile) => (isStale(file) ? "warn" : "plain"),
};
export type Colouring = keyof typeof COLOURINGS;

export interface Scene {
  layout: Layout;
  folding: Folding;
  transform: ZoomTransform;
  colouring: Colouring;
  /** Its links stand out. */
  focus?: Circle;
}

interface Spot {
  x: number;
  y: number;
  r: number;
}

function addDisc(path: Path2D, { x, y, r }: Spot): Path2D {
  path.moveTo(x + r, y);
  path.arc(x, y, r, 0, 2 * Math.PI);
  return path;
}

/** From rim to rim, bent to the right so that the two directions part. */
function strokeLink(pen: CanvasRenderingContext2D, a: Spot, b: Spot, hasHead: boolean): void {
  const bend = { x: (a.x + b.x) / 2 - (b.y - a.y) * 0.16, y: (a.y + b.y) / 2 + (b.x - a.x) * 0.16 };
  const angleFrom = ({ x, y }: Spot): number => Math.atan2(bend.y - y, bend.x - x);
  const away = (from: Pick<Spot, "x" | "y">, angle: number, length: number): [number, number] => [
    from.x + length * Math.cos(angle),
    from.y + length * Math.sin(angle),
  ];
  const [x, y] = away(b, angleFrom(b), b.r + 1);
  pen.beginPath();
  pen.moveTo(...away(a, angleFrom(a), a.r));
  pen.quadraticCurveTo(bend.x, bend.y, x, y);
  for (const side of hasHead ? [-0.45, 0.45] : []) {
    pen.moveTo(x, y);
    pen.lineTo(...away({ x, y }, angleFrom(b) + side, 6));
  }
  pen.stroke();
}

export function draw(canvas: HTMLCanvasElement, { layout, folding, transform, colouring, focus }: Scene): void {
  const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
  const { clientWidth: width, clientHeight: height } = canvas;
  const style = getComputedStyle(canvas);
  const colour = (name: string): string => style.getPropertyValue(`--${name}`);
  const spot = ({ x, y, r }: Circle): Spot => ({ x: transform.applyX(x), y: transform.applyY(y), r: r * transform.k });
  const isInSight = (circle: Circle): boolean => {
    const { x, y, r } = spot(circle);
    return x + r > 0 && y + r > 0 && x - r < width && y - r < height;
  };
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);

  const folded = folding.shown.filter((circle) => circle.children && isInSight(circle));
  const opened = folding.open.slice(1).filter(isInSight);
  Object.assign(pen, { globalAlpha: 1, lineWidth: 1, strokeStyle: colour("plain"), fillStyle: colour("folder") });
  for (const circle of [...opened, ...folded]) {
    const disc = addDisc(new Path2D(), spot(circle));
    pen.fill(disc);
    pen.stroke(disc);
  }

  const lit = (focus ? linksOf(focus, layout, folding) : []).slice(0, MAX_LIT_LINKS);
  const neighbours = new Set(lit.flatMap(({ from, to }) => [from, to]));
  const litFiles = new Set([...neighbours].flatMap(({ data }) => data.files));
  const dots = new Map<string, Path2D>();
  for (const leaf of layout.leaves.filter(isInSight)) {
    const file = leaf.data.file as GraphFile;
    const key = `${COLOURINGS[colouring](file)} ${lit.length === 0 || litFiles.has(file) ? 0.92 : 0.25}`;
    dots.set(key, addDisc(dots.get(key) ?? new Path2D(), spot(leaf)));
  }
  for (const [key, path] of dots) {
    const [name = "", alpha] = key.split(" ");
    Object.assign(pen, { fillStyle: colour(name), globalAlpha: Number(alpha) }).fill(path);
  }

  const showsCycles = colouring === "Cycles";
  const links: Link[] = [...lit];
  for (const link of lit.length > 0 ? [] : folding.links)
    if (links.length < MAX_LINKS && (link.isInCycle || !showsCycles) && isInSight(link.from) && isInSight(link.to))
      links.push(link);
  const [outward, inward, usual] = ["outward", "inward", showsCycles ? "bad" : "dim"].map(colour);
  for (const { from, to, count } of links) {
    pen.strokeStyle = (lit.length === 0 ? usual : from === focus ? outward : inward) as string;
    pen.globalAlpha =
      lit.length > 0 || showsCycles ? 0.75 : Math.min(0.06 + 0.06 * Math.log2(count) + 4 / links.length, 0.5);
    pen.lineWidth = Math.min(1 + Math.log2(count) / 3, 3.5);
    strokeLink(pen, spot(from), spot(to), lit.length > 0 || showsCycles || links.length <= SMALL_PROJECT);
  }
  Object.assign(pen, { globalAlpha: 1, lineWidth: 2, strokeStyle: colour("text") });
  if (focus?.parent) pen.stroke(addDisc(new Path2D(), { ...spot(focus), r: spot(focus).r + 2 }));

  const weight = (circle: Circle): number =>
    (circle === focus ? 1e9 : 0) + (neighbours.has(circle) ? 1e6 : 0) + circle.r;
  const labelled = [
    ...opened,
    ...folding.shown.filter(
      (circle) => isInSight(circle) && (spot(circle).r > 15 || neighbours.has(circle) || circle === focus),
    ),
  ];
  const taken: [x: number, y: number, half: number][] = [];
  Object.assign(pen, { textAlign: "center", textBaseline: "middle" });
  for (const circle of labelled.sort((a, b) => weight(b) - weight(a)).slice(0, MAX_LABELS)) {
    const { x, y: middle, r } = spot(circle);
    const isOpen = opened.includes(circle);
    const y = isOpen ? middle - r : r > 15 ? middle : middle + r + 10;
    const text = circle.children ? `${circle.data.name}/` : circle.data.name;
    pen.font = `${circle.children ? 600 : 400} 11px ${style.fontFamily}`;
    const half = pen.measureText(text).width / 2 + 6;
    if (taken.some((other) => Math.abs(other[0] - x) < other[2] + half && Math.abs(other[1] - y) < 19)) continue;
    taken.push([x, y, half]);
    Object.assign(pen, { fillStyle: colour("panel"), globalAlpha: 0.88 }).beginPath();
    pen.roundRect(x - half, y - 9, 2 * half, 18, 9);
    pen.fill();
    Object.assign(pen, { fillStyle: colour(isOpen ? "dim" : "text"), globalAlpha: 1 }).fillText(text, x, y + 0.5);
  }
}
