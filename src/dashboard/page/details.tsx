/** The panel about the chosen file or folder. */
import type { JSX } from "preact";
import { groupBy } from "../../base/group-by.ts";
import type { GraphFile } from "../../index/queries/dashboard-graph.ts";
import type { FileContext } from "../../index/queries/file-context.ts";
import { useAnswer } from "./api.ts";
import { type Entry, isStale, lastPart, mostImportantFirst, type Project, type Select } from "./model.ts";
import { Importance, number, Paths, PathText, Section, Stats, Tag, When } from "./parts.tsx";

const SOURCES = { agent: "by an agent", llm: "by the LLM", doc: "from its doc comment" };
const RISK_TONES = { low: "good", medium: "warn", high: "bad" };
const MAX_IMPORTANT = 8;
const MAX_GROUPS = 6;

interface Props {
  project: Project;
  entry: Entry;
  symbol?: string;
  select: Select;
}

const pathsOf = (files: GraphFile[]): string[] => mostImportantFirst(files).map(({ path }) => path);
const staleTag = (is: boolean | undefined): JSX.Element | undefined => (is ? <Tag tone="warn">stale</Tag> : undefined);

const bringIntoSight = (element: HTMLElement | null): void => void element?.scrollIntoView({ block: "center" });

function Groups({
  title,
  files,
  by,
  select,
}: {
  title: string;
  files: GraphFile[];
  by: "cycle" | "cluster";
  select: Select;
}): JSX.Element {
  const groups = [
    ...groupBy(
      files.filter((file) => file[by] !== undefined),
      (file) => file[by] as number,
    ),
  ].sort((a, b) => b[1].length - a[1].length);
  return (
    <Section title={title} count={groups.length}>
      {groups.slice(0, MAX_GROUPS).map(([id, members]) => {
        const [main = ""] = pathsOf(members);
        return (
          <button type="button" class="row" key={id} onClick={() => select(main)}>
            <i class="swatch" style={{ background: `var(--${by === "cycle" ? "bad" : `cluster-${id % 10}`})` }} />
            <PathText path={main} />
            <span class="count">{members.length} files</span>
          </button>
        );
      })}
    </Section>
  );
}

function FolderDetails({ project, entry: { files }, select }: Props): JSX.Element {
  const languages = [...groupBy(files, ({ language }) => language)].sort((a, b) => b[1].length - a[1].length);
  const mark = (path: string): JSX.Element => <Importance level={project.byPath.get(path)?.file?.importance ?? 0} />;
  return (
    <>
      <Stats
        values={{
          files: number(files.length),
          lines: number(files.reduce((sum, { lines }) => sum + lines, 0)),
          imports: number(files.reduce((sum, { needs }) => sum + needs.length, 0)),
          described: `${Math.floor((100 * files.filter(({ summary }) => summary).length) / Math.max(files.length, 1))}%`,
        }}
      />
      <p class="tags">
        {languages.map(([name, { length }]) => (
          <Tag key={name}>
            {name} {number(length)}
          </Tag>
        ))}
      </p>
      <Paths title="Most important" paths={pathsOf(files).slice(0, MAX_IMPORTANT)} select={select} mark={mark} />
      <Paths title="Stale" paths={pathsOf(files.filter(isStale))} select={select} mark={mark} />
      <Groups title="Clusters" files={files} by="cluster" select={select} />
      <Groups title="Import cycles" files={files} by="cycle" select={select} />
    </>
  );
}

function Callers({ project, entry, symbol = "", select }: Props): JSX.Element {
  const { data, problem } = useAnswer(
    "callers",
    { project: project.folder, path: entry.path, name: symbol },
    project.graphVersion,
  );
  return (
    <div class="callers">
      {!data?.rows.length && <p class="dim">{problem ?? (data ? "Nothing in the project uses it." : "Looking…")}</p>}
      {data?.rows.map(({ path, line, name, isGuess }) => (
        <button
          type="button"
          class="row"
          key={`${line} ${path}`}
          title={`${path}:${line}`}
          onClick={() => select(path, name)}
        >
          <span class="path">
            {lastPart(path)}:{line} <span class="dim">{name}</span>
          </span>
          {isGuess && <Tag>guess</Tag>}
        </button>
      ))}
      {data?.next && <p class="dim">There are more.</p>}
    </div>
  );
}

function LastChange({ context: { lastChange, impact } }: { context: FileContext }): JSX.Element | null {
  if (!lastChange && !impact) return null;
  const { removed = [], changed = [], added = [], bodies = [] } = lastChange ?? {};
  const names = Object.entries({
    bad: removed.map((name) => `− ${name}`),
    warn: changed.map((name) => `~ ${name}`),
    good: added.map((name) => `+ ${name}`),
    "": bodies,
  });
  return (
    <Section title="Last change">
      {lastChange && (
        <p class="tags">
          <b>{lastChange.kind}</b> <When at={lastChange.at} />{" "}
          {names.map(([tone, each]) =>
            each.slice(0, 8).map((name) => (
              <Tag key={name} tone={tone}>
                {name}
              </Tag>
            )),
          )}
        </p>
      )}
      {impact && (
        <p>
          <Tag tone={RISK_TONES[impact.value.risk]}>{impact.value.risk} risk</Tag> {staleTag(impact.isStale)}{" "}
          {impact.value.summary}
        </p>
      )}
      {impact?.value.breaking.map((text) => (
        <p key={text} class="dim">
          Breaks: {text}
        </p>
      ))}
    </Section>
  );
}

function FileDetails(props: Props & { file: GraphFile }): JSX.Element {
  const { project, file, symbol, select } = props;
  const { data, problem } = useAnswer("file", { project: project.folder, path: file.path }, project.graphVersion);
  const { context, symbols = [] } = data ?? {};
  const cycle = project.files.filter(
    (other) => other !== file && other.cycle !== undefined && other.cycle === file.cycle,
  );
  return (
    <>
      <p class="tags">
        <Importance level={file.importance} />
        <Tag>{file.language}</Tag>
        <Tag>{number(file.lines)} lines</Tag>
        {cycle.length > 0 && <Tag tone="bad">in a cycle</Tag>}
        {staleTag(isStale(file))}
      </p>
      {file.summary && (
        <p class="summary">
          {file.summary} <small>{file.source && SOURCES[file.source]}</small>
        </p>
      )}
      {problem && <p role="alert">{problem}</p>}
      {context?.overtakenBy && (
        <p class="notice">
          It uses {context.overtakenBy.names}, which changed in {context.overtakenBy.path}.
        </p>
      )}
      {context?.concepts && (
        <Section title="Concepts">
          <p>
            {context.concepts.value.purpose} {staleTag(context.concepts.isStale)}
          </p>
          <p class="tags">
            {context.concepts.value.concepts.map((name) => (
              <Tag key={name}>{name}</Tag>
            ))}
          </p>
        </Section>
      )}
      {context && <LastChange context={context} />}
      <Section title="Symbols" count={symbols.length}>
        {symbols.map(({ fullName, kind, signature, nameLine }) => (
          <div key={`${nameLine} ${fullName}`} ref={fullName === symbol ? bringIntoSight : undefined}>
            <button
              type="button"
              class="row"
              title={signature}
              aria-expanded={fullName === symbol}
              onClick={() => select(file.path, fullName === symbol ? undefined : fullName)}
            >
              <code class="path">{fullName}</code>
              <span class="count">
                {kind} · line {nameLine}
              </span>
            </button>
            {fullName === symbol && <Callers {...props} />}
          </div>
        ))}
      </Section>
      <Paths title="Imported by" paths={context?.importers ?? []} select={select} />
      <Paths title="Imports" paths={context?.imports.map(({ path }) => path) ?? []} select={select} />
      <Paths title="In a cycle with" paths={pathsOf(cycle)} select={select} />
      <Section title="Packages" count={context?.packages.length ?? 0}>
        <p class="tags">
          {context?.packages.map(({ name }) => (
            <Tag key={name}>{name}</Tag>
          ))}
        </p>
      </Section>
    </>
  );
}

export function Details(props: Props): JSX.Element {
  const { entry, project } = props;
  return (
    <aside class="details" aria-label="Details" key={entry.path}>
      <h2>{entry.name}</h2>
      <p class="dim">{entry.path || project.folder}</p>
      {entry.file ? <FileDetails {...props} file={entry.file} /> : <FolderDetails {...props} />}
    </aside>
  );
}
