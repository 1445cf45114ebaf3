/** A project's files, graph and details. */
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { useAnswer } from "./api.ts";
import { Details } from "./details.tsx";
import { Graph } from "./graph.tsx";
import { type Project, projectOf, type Select } from "./model.ts";
import { Empty } from "./parts.tsx";
import type { Place } from "./settings.ts";
import { Tree } from "./tree.tsx";

interface Indexed {
  project?: Project;
  problem?: string;
  /** How far the indexing has come. */
  progress?: string;
}

export function useIndexed(folder: string | undefined, tick: number): Indexed {
  const input = folder === undefined ? undefined : { project: folder };
  const version = useAnswer("graphVersion", input, tick);
  const graph = useAnswer("dashboardGraph", version.data && input, version.data?.data);
  const project = useMemo(() => graph.data && projectOf(folder ?? "", graph.data), [graph.data]);
  return { project, problem: version.problem ?? graph.problem, progress: version.data?.notes.join(" ") };
}

export function Explore({
  indexed: { project, problem, progress },
  place: { path = "", symbol },
  select,
  theme,
}: {
  indexed: Indexed;
  place: Place;
  select: Select;
  theme: string;
}): JSX.Element {
  if (!project?.files.length)
    return <Empty title={problem ?? (project && !progress ? "This project has no source files" : "Indexing…")} />;
  return (
    <div class="explore" key={project.folder}>
      <Tree project={project} selected={path} select={select} />
      <Graph project={project} selected={path} select={select} theme={theme} />
      <Details project={project} entry={project.byPath.get(path) ?? project.top} symbol={symbol} select={select} />
    </div>
  );
}
