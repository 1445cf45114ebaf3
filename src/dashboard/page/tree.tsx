/** The file tree. Only the rows in sight are in the page. */
import type { JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { above, type Entry, isStale, type Project, type Select } from "./model.ts";
import { Icon, Importance, number, useSize } from "./parts.tsx";

const ROW_HEIGHT = 28;
const SPARE_ROWS = 10;

interface Row {
  entry: Entry;
  depth: number;
}

function rowsBelow({ children }: Entry, open: ReadonlySet<string>, depth = 0): Row[] {
  return children.flatMap((entry) => [
    { entry, depth },
    ...(open.has(entry.path) ? rowsBelow(entry, open, depth + 1) : []),
  ]);
}

/** The way down to where most of the files are. */
function mainFolders({ children, files }: Entry): string[] {
  const main = children.find((child) => !child.file && child.files.length > files.length / 2);
  return main ? [main.path, ...mainFolders(main)] : [];
}

export function Tree({
  project,
  selected,
  select,
}: {
  project: Project;
  selected: string;
  select: Select;
}): JSX.Element {
  const [open, setOpen] = useState(() => new Set(mainFolders(project.top)));
  const [scrolled, setScrolled] = useState(0);
  const list = useRef<HTMLDivElement>(null);
  const { height } = useSize(list);
  const rows = useMemo(() => rowsBelow(project.top, open), [project, open]);
  const at = rows.findIndex(({ entry }) => entry.path === selected);

  useEffect(
    () => setOpen((old) => new Set([...old, ...above(project.byPath.get(selected)).map(({ path }) => path)])),
    [selected],
  );
  useEffect(() => {
    const element = list.current as HTMLElement;
    if (at >= 0)
      element.scrollTop = Math.min(
        Math.max(element.scrollTop, (at + 2) * ROW_HEIGHT - element.clientHeight),
        at * ROW_HEIGHT,
      );
  }, [at]);

  const toggle = ({ path, file }: Entry): void =>
    setOpen((old) => new Set(old.has(path) || file ? [...old].filter((each) => each !== path) : [...old, path]));
  const onKeyDown = (event: KeyboardEvent): void => {
    const entry = rows[at]?.entry;
    const goTo = (index: number): void => select(rows[Math.max(Math.min(index, rows.length - 1), 0)]?.entry.path ?? "");
    const isOpen = entry && open.has(entry.path);
    const action = {
      ArrowDown: () => goTo(at + 1),
      ArrowUp: () => goTo(at - 1),
      Home: () => goTo(0),
      End: () => goTo(rows.length),
      ArrowRight: () => (entry && !entry.file && !isOpen ? toggle(entry) : goTo(at + 1)),
      ArrowLeft: () => (isOpen ? toggle(entry) : select(entry?.parent?.path ?? "")),
      Enter: () => entry && toggle(entry),
    }[event.key];
    if (action) event.preventDefault();
    action?.();
  };

  const first = Math.max(Math.floor(scrolled / ROW_HEIGHT) - SPARE_ROWS, 0);
  return (
    <div
      class="tree"
      role="tree"
      aria-label="Files"
      tabIndex={0}
      aria-activedescendant={at < 0 ? undefined : `row-${at}`}
      ref={list}
      onKeyDown={onKeyDown}
      onScroll={({ currentTarget }) => setScrolled(currentTarget.scrollTop)}
    >
      <div style={{ height: `${rows.length * ROW_HEIGHT}px`, paddingTop: `${first * ROW_HEIGHT}px` }}>
        {rows.slice(first, first + height / ROW_HEIGHT + 2 * SPARE_ROWS).map(({ entry, depth }, index) => (
          // biome-ignore lint/a11y: the tree takes the focus and the keys for its rows.
          <div
            key={entry.path}
            id={`row-${first + index}`}
            role="treeitem"
            aria-level={depth + 1}
            aria-selected={entry.path === selected}
            aria-expanded={entry.file ? undefined : open.has(entry.path)}
            title={entry.file?.summary}
            style={{ "--depth": depth }}
            onClick={() => {
              toggle(entry);
              select(entry.path);
            }}
          >
            {entry.file ? <Importance level={entry.file.importance} /> : <Icon name="chevron" />}
            <span class="path">
              {entry.name} <span class="dim">{entry.file?.summary}</span>
            </span>
            {entry.files.some(isStale) && <span class="stale-dot" role="img" aria-label="stale" title="Stale" />}
            {!entry.file && <span class="count">{number(entry.files.length)}</span>}
          </div>
        ))}
      </div>
    </div>
  );
}
