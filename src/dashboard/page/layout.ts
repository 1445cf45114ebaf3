/** Where the graph's circles are, and which links join those that show. Folding moves nothing. */
import { type HierarchyCircularNode, hierarchy, pack } from "d3-hierarchy";
import type { Entry, Project } from "./model.ts";

export type Circle = HierarchyCircularNode<Entry>;

export interface Layout {
  top: Circle;
  byPath: Map<string, Circle>;
  /** In the order of the project's files. */
  leaves: Circle[];
}

export interface Link {
  from: Circle;
  to: Circle;
  count: number;
  isInCycle: boolean;
}

export interface Folding {
  open: Circle[];
  /** The files and folded folders in those. */
  shown: Circle[];
  /** The strongest first. */
  links: Link[];
}

const SIZE = 1000;
const FEW_FILES = 20;
/** A project with no more files than this is shown whole, with room for every arrow. */
export const SMALL_PROJECT = 40;

export function layoutOf({ top, files }: Project): Layout {
  // A circle around most of the project would only waste the screen.
  const inside = ({ children }: Entry): Entry[] =>
    children.flatMap((child) => (child.files.length > Math.max(files.length / 2, FEW_FILES) ? inside(child) : child));
  const tree = hierarchy(top, inside)
    .sum(({ file }) => (file ? 6 + Math.sqrt(file.lines) : 0))
    .sort((a, b) => (b.value ?? 0) - (a.value ?? 0));
  const gap = SIZE / Math.sqrt(files.length + 30);
  const root = pack<Entry>()
    .size([SIZE, SIZE])
    .padding(({ height }) => gap * (files.length <= SMALL_PROJECT ? 0.5 : height > 1 ? 0.16 : 0.09))(tree);
  const byPath = new Map(root.descendants().map((circle) => [circle.data.path, circle]));
  return { top: root, byPath, leaves: files.map(({ path }) => byPath.get(path) as Circle) };
}

export function openFolders(circle: Circle, isOpen: (folder: Circle) => boolean): Circle[] {
  return [
    circle,
    ...(circle.children ?? []).flatMap((child) => (child.children && isOpen(child) ? openFolders(child, isOpen) : [])),
  ];
}

export function foldingOf({ leaves }: Layout, open: Circle[]): Folding {
  const opened = new Set(open);
  const shown = open.flatMap(({ children = [] }) => children.filter((child) => !opened.has(child)));
  const places = new Map(shown.flatMap((circle, at) => circle.data.files.map((file) => [file, at])));
  const placeOf = leaves.map(({ data }) => places.get(data.files[0] as Entry["files"][0]) as number);
  const links = new Map<number, Link>();
  for (const [
    index,
    {
      data: { file },
    },
  ] of leaves.entries())
    for (const other of file?.needs ?? []) {
      const [from, to] = [placeOf[index], placeOf[other]] as [number, number];
      if (from === to) continue;
      const link = links.get(from * shown.length + to) ?? {
        from: shown[from] as Circle,
        to: shown[to] as Circle,
        count: 0,
        isInCycle: false,
      };
      link.count++;
      link.isInCycle ||= file?.cycle !== undefined && file.cycle === leaves[other]?.data.file?.cycle;
      links.set(from * shown.length + to, link);
    }
  return { open, shown, links: [...links.values()].sort((a, b) => b.count - a.count) };
}

/** A file's links lead to the very files, also inside folded folders. */
export function linksOf(focus: Circle, { leaves }: Layout, { links }: Folding): Link[] {
  const { file } = focus.data;
  if (!file) return links.filter(({ from, to }) => from === focus || to === focus);
  const own = leaves.indexOf(focus);
  const link = (from: Circle, to: Circle): Link => ({ from, to, count: 1, isInCycle: false });
  return [
    ...file.needs.map((other) => link(focus, leaves[other] as Circle)),
    ...leaves.filter(({ data }) => data.file?.needs.includes(own)).map((leaf) => link(leaf, focus)),
  ];
}

/** The circle that an arrow key leads to: the nearest that way, where straight ahead counts as nearer. */
export function neighbourOf(from: Circle, [x, y]: [number, number], circles: readonly Circle[]): Circle | undefined {
  const costOf = (circle: Circle): number => {
    const [right, down] = [circle.x - from.x, circle.y - from.y];
    const ahead = right * x + down * y;
    return circle !== from && ahead >= 0 ? Math.hypot(right, down) + Math.abs(right * y - down * x) : Infinity;
  };
  return circles.filter((circle) => costOf(circle) < Infinity).sort((a, b) => costOf(a) - costOf(b))[0];
}
