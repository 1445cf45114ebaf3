/** The frame around the views: the project, the theme and the keys. */
import { type JSX, render } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { useAnswer, useTick, withToken } from "./api.ts";
import { Approvals } from "./approvals.tsx";
import { Explore, useIndexed } from "./explore.tsx";
import { lastPart, type Select } from "./model.ts";
import { Empty, Icon } from "./parts.tsx";
import { Queue } from "./queue.tsx";
import { Search } from "./search.tsx";
import { usePlace, useTheme } from "./settings.ts";
import { Timeline } from "./timeline.tsx";

const VIEWS = ["explore", "timeline", "approvals", "queue"] as const;

function App(): JSX.Element {
  const [place, go] = usePlace();
  const [theme, toggleTheme] = useTheme();
  const [isSearching, setSearching] = useState(false);
  const tick = useTick();
  const status = useAnswer("status", {}, tick);
  const { indexed: withIndex = [], authors = [], approvals = [], queue } = status.data ?? {};
  const projects = [...new Set([...withIndex, ...authors.flatMap(({ project }) => project || [])])];
  // The order changes as agents open projects, which must not change the one on show.
  const first = useRef<string>(undefined);
  first.current ??= projects[0];
  const folder = place.project ?? first.current;
  const hasIndex = withIndex.includes(folder ?? "");
  const { view = hasIndex || !folder ? "explore" : "timeline" } = place;
  const indexed = useIndexed(hasIndex ? folder : undefined, tick);
  const select: Select = (path, symbol) => go({ view: "explore", project: folder, path, symbol });

  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      const isModified = event.ctrlKey || event.metaKey || event.altKey;
      if ((event.target as Element).matches("input, select") || document.querySelector("dialog")) return;
      if (isModified ? event.key === "k" : event.key === "/") setSearching(true);
      else if (!isModified && VIEWS[Number(event.key) - 1]) go({ view: VIEWS[Number(event.key) - 1] });
      else if (event.key === "Escape") go({ path: undefined, symbol: undefined, task: undefined, change: undefined });
      else return;
      event.preventDefault();
    };
    addEventListener("keydown", onKey);
  }, []);
  document.title = `${approvals.length > 0 ? `(${approvals.length}) ` : ""}${folder ? `${lastPart(folder)} · ` : ""}Haft`;

  const content = (): JSX.Element => {
    if (status.isCutOff)
      return (
        <Empty title="This page is cut off from Haft">
          The dashboard has stopped, or has a new address. Open the URL that <code>haft dashboard</code> prints.
        </Empty>
      );
    if (!status.data) return <Empty title={status.problem ?? "Loading…"} />;
    if (view === "approvals") return <Approvals {...status.data} />;
    if (view === "queue") return <Queue queue={queue} />;
    if (view === "timeline" && folder)
      return <Timeline key={folder} {...status.data} project={folder} place={place} go={go} />;
    if (view === "timeline")
      return <Empty title="No changes yet">What agents change through Haft shows up here.</Empty>;
    if (hasIndex) return <Explore indexed={indexed} place={place} select={select} theme={theme} />;
    return (
      <Empty title={folder ? "This project has no index here" : "No project is indexed yet"}>
        Run <code>haft index</code> in {folder ? "it" : "one"}, or let an agent ask about its code.
      </Empty>
    );
  };
  const badges: Record<string, number | undefined> = {
    approvals: approvals.length,
    queue: queue && queue.counts.waiting + queue.counts.running,
  };
  const { project, progress } = indexed;
  return (
    <>
      <header class="top">
        <h1>
          <img src={withToken("/icon.svg")} alt="" /> Haft
        </h1>
        <select
          aria-label="Project"
          value={folder}
          onChange={({ currentTarget }) => {
            location.hash = String(new URLSearchParams({ view, project: currentTarget.value }));
          }}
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
        <button type="button" class="button find" disabled={!project} onClick={() => setSearching(true)}>
          <Icon name="search" /> <span class="name">Search</span> <kbd>/</kbd>
        </button>
        <button type="button" class="button" aria-label="Switch theme" onClick={toggleTheme}>
          <Icon name="theme" />
        </button>
      </header>
      {progress && (
        <p class="notice" role="status">
          {progress}
        </p>
      )}
      <main>{content()}</main>
      {isSearching && project && <Search project={project} select={select} onClose={() => setSearching(false)} />}
    </>
  );
}

render(<App />, document.body);
