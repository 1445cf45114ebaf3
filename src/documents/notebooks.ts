/** Notebooks need libraries, which are loaded only when one turns up. */
import { attempt, ToolError } from "../base/errors.ts";
import type { Notebook } from "../text/notebook.ts";

export function isNotebook(path: string): boolean {
  return /\.ipynb$/i.test(path);
}

export async function openNotebook(json: string, shown = "The file"): Promise<Notebook> {
  return new (await import("../text/notebook.ts")).Notebook(json, shown);
}

/** A file's text with the lines that `read` would give it. */
export async function withCellsShown(path: string, text: string): Promise<string> {
  const notebook = isNotebook(path) ? await attempt(async () => openNotebook(text)) : undefined;
  return notebook && !(notebook instanceof ToolError) ? notebook.text : text;
}
