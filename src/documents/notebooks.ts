/** Notebooks need libraries, which are loaded only when one turns up. */
import type { Notebook } from "../text/notebook.ts";

export function isNotebook(path: string): boolean {
  return /\.ipynb$/i.test(path);
}

export async function openNotebook(json: string, shown = "The file"): Promise<Notebook> {
  return new (await import("../text/notebook.ts")).Notebook(json, shown);
}
