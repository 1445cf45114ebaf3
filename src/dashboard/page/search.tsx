/** One box for paths, symbols, and the words of comments and summaries. */
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useAnswer } from "./api.ts";
import { mostImportantFirst, type Project, type Select } from "./model.ts";
import { Dialog, Icon, PathText } from "./parts.tsx";

const MAX_PATHS = 6;

export function Search({
  project,
  select,
  onClose,
}: {
  project: Project;
  select: Select;
  onClose(): void;
}): JSX.Element {
  const [query, setQuery] = useState("");
  const [at, setAt] = useState(0);
  const { data, problem } = useAnswer("search", query ? { project: project.folder, query } : undefined);
  const isNamed = ({ path }: { path: string }): boolean => path.toLowerCase().includes(query.toLowerCase());
  const named = mostImportantFirst(project.files.filter(isNamed)).slice(0, MAX_PATHS);
  const matches: { path: string; symbol?: string; text?: string }[] = [
    ...named.map(({ path, summary }) => ({ path, text: summary })),
    ...(data?.symbols ?? []).map(({ path, name, signature }) => ({ path, symbol: name, text: signature })),
    ...(data?.files ?? [])
      .filter((row) => !named.some(({ path }) => path === row.path))
      .map(({ path, summary, symbols }) => ({ path, text: summary ?? symbols.join(" ") })),
  ];
  const choose = (index: number): void => {
    const match = matches[index];
    if (!match) return;
    select(match.path, match.symbol);
    onClose();
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    if (step === 0) choose(at);
    else setAt((at + step + matches.length) % matches.length || 0);
  };
  return (
    <Dialog label="Search" onClose={onClose}>
      <label class="query">
        <Icon name="search" />
        <input
          role="combobox"
          aria-expanded
          aria-controls="matches"
          aria-activedescendant={matches[at] && `match-${at}`}
          aria-label="Search"
          placeholder="Search files, symbols and summaries"
          onKeyDown={onKeyDown}
          onInput={({ currentTarget }) => {
            setQuery(currentTarget.value.trim());
            setAt(0);
          }}
        />
      </label>
      <div class="matches" id="matches" role="listbox" aria-label="Matches">
        {matches.map(({ path, symbol, text }, index) => (
          <button
            type="button"
            role="option"
            tabIndex={-1}
            id={`match-${index}`}
            key={index}
            aria-selected={index === at}
            onClick={() => choose(index)}
            ref={(element) => void (index === at && element?.scrollIntoView({ block: "nearest" }))}
          >
            {symbol ? (
              <span class="path">
                <code>{symbol}</code> <span class="dim">{path}</span>
              </span>
            ) : (
              <PathText path={path} />
            )}
            <small class="path">{text}</small>
          </button>
        ))}
      </div>
      {matches.length === 0 && <p class="dim">{problem ?? (data ? "Nothing matches." : "Looking…")}</p>}
    </Dialog>
  );
}
