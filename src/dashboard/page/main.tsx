/** The frame around the views: the project, the place in it, the theme and the keys. The place is kept in the URL. */
import { type JSX, render } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { useAnswer, useTick, withToken } from "./api.ts";
import { Approvals } from "./approvals.tsx";
import { Details } from "./details.tsx";
import { Graph } from "./graph.tsx";
import { lastPart, projectOf, type Select } from "./model.ts";
import { Empty, Icon } from "./parts.tsx";
import { Queue } from "./queue.tsx";
import { Search } from "./search.tsx";
import { Timeline } from "./timeline.tsx";
import { Tree } from "./tree.tsx";

const VIEWS = ["explore", "timeline", "approvals", "queue"] as const;

type Place = Partial<Record<"project" | "view" | "path" | "symbol", string>>;

function usePlace(): [Place, (change: Place) => void] {
  const read = (): Place => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const [place, setPlace] = useState(read);
  useEffect(() => addEventListener("hashchange", () => setPlace(read())), []);
  const go = (change: Place): void => {
    location.hash = String(new URLSearchParams(Object.entries({ ...read(), ...change }).filter(([, value]) => value)));
    setPlace(read());
  };
  return [place, go];
}

function useTheme(): [string, () => void] {
  const [theme, setTheme] = useState(
    localStorage.getItem("theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light"),
  );
  document.documentElement.dataset.theme = theme;
  const other = theme === "dark" ? "light" : "dark";
  const toggle = (): void => {
    localStorage.setItem("theme", other);
    setTheme(other);
  };
  return [theme, toggle];
}

function App(): JSX.Element {
  const [place, go] = usePlace();
  const [theme, toggleTheme] = useTheme();
  const [isSearching, setSearching] = useState(false);
  const { view = "explore", path = "", symbol } = place;
  const tick = useTick();
  const status = useAnswer("status", {}, tick);
  const { projects = [], approvals = [], lastChange, queue } = status.data ?? {};
  // The order changes as agents open projects, which must not change the one on show.
  const first = useMemo(() => projects[0], [projects.length > 0]);
  const folder = place.project ?? first;
  const input = folder === undefined ? undefined : { project: folder };
  const graphVersion = useAnswer("graphVersion", input, tick);
  const dashboardGraph = useAnswer("dashboardGraph", graphVersion.data && input, graphVersion.data?.data);
  const project = useMemo(
    () => dashboardGraph.data && projectOf(folder ?? "", dashboardGraph.data),
    [dashboardGraph.data],
  );
  const select: Select = (chosen, name) => go({ view: undefined, path: chosen, symbol: name });

  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      const isModified = event.ctrlKey || event.metaKey || event.altKey;
      if (event.target instanceof HTMLInputElement || document.querySelector("dialog")) return;
      if (isModified ? event.key === "k" : event.key === "/") setSearching(true);
      else if (!isModified && VIEWS[Number(event.key) - 1]) go({ view: VIEWS[Number(event.key) - 1] });
      else if (event.key === "Escape") go({ path: undefined, symbol: undefined });
      else return;
      event.preventDefault();
    };
    addEventListener("keydown", onKey);
  }, []);
  document.title = `${approvals.length > 0 ? `(${approvals.length}) ` : ""}${folder ? `${lastPart(folder)} · ` : ""}Haft`;

  const explore = (): JSX.Element => {
    if (status.data && !folder)
      return (
        <Empty title="No project is indexed yet">
          Run <code>haft index</code> in one, or let an agent ask about its code.
        </Empty>
      );
    if (!project?.files.length)
      return (
        <Empty
          title={
            graphVersion.problem ??
            dashboardGraph.problem ??
            (project && !graphVersion.data?.notes.length ? "This project has no source files" : "Indexing…")
          }
        />
      );
    return (
      <div class="explore" key={folder}>
        <Tree project={project} selected={path} select={select} />
        <Graph project={project} selected={path} select={select} theme={theme} />
        <Details project={project} entry={project.byPath.get(path) ?? project.top} symbol={symbol} select={select} />
      </div>
    );
  };
  const badges: Record<string, number | undefined> = {
    approvals: approvals.length,
    queue: queue && queue.counts.waiting + queue.counts.running,
  };
  const notice = status.problem ?? graphVersion.data?.notes.join(" ");
  return (
    <>
      <header class="top">
        <h1>
          <img src={withToken("/icon.svg")} alt="" /> Haft
        </h1>
        <select
          aria-label="Project"
          value={folder}
          onChange={({ currentTarget }) => go({ project: currentTarget.value, path: undefined, symbol: undefined })}
        >
          {projects.map((each) => (
            <option key={each} value={each} title={each}>
              {projects.some((other) => other !== each && lastPart(other) === lastPart(each)) ? each : lastPart(each)}
            </option>
          ))}
        </select>
        <nav>
          {VIEWS.map((name, at) => (
            <button
              type="button"
              key={name}
              aria-current={name === view}
              title={`Key: ${at + 1}`}
              onClick={() => go({ view: name })}
            >
              <Icon name={name} /> <span class="name">{name}</span>{" "}
              {Boolean(badges[name]) && <span class={`badge ${name}`}>{badges[name]}</span>}
            </button>
          ))}
        </nav>
        <button type="button" class="button find" onClick={() => setSearching(true)}>
          <Icon name="search" /> Search <kbd>/</kbd>
        </button>
        <button type="button" class="button" aria-label="Switch theme" onClick={toggleTheme}>
          <Icon name="theme" />
        </button>
      </header>
      {notice && (
        <p class="notice" role="status">
          {notice}
        </p>
      )}
      <main>
        {view === "timeline" ? (
          <Timeline lastChange={lastChange} />
        ) : view === "approvals" ? (
          <Approvals approvals={approvals} />
        ) : view === "queue" ? (
          <Queue queue={queue} />
        ) : (
          explore()
        )}
      </main>
      {isSearching && project && <Search project={project} select={select} onClose={() => setSearching(false)} />}
    </>
  );
}

render(<App />, document.body);
