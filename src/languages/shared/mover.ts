/** What a language must tell so that files can move and their imports follow. Paths are relative to the project. */

import { posix } from "node:path";
import type { Splice } from "../../text/edits/editable-text.ts";
import type { Language } from "../language.ts";
import type { Import } from "./facts.ts";
import { Reader } from "./reader.ts";
import type { Project, Resolution, Resolver, SourceFile } from "./resolver.ts";
import { symbolsIn } from "./symbols.ts";
import type { SyntaxNode } from "./syntax-tree.ts";

export interface Move {
  source: string;
  destination: string;
}

export interface ProjectState {
  project: Project;
  resolver: Resolver;
}

export interface Moving {
  before: ProjectState;
  after: ProjectState;
  /** Where a file or folder will be. */
  moved(path: string): string;
  /** Whether a file gives this name to something other than a module of the project. */
  hasValue(path: string, name: string): boolean;
}

export interface MovedFile {
  /** As it is before, and as it will be. */
  file: SourceFile;
  movedFile: SourceFile;
  root: SyntaxNode;
  language: Language;
}

/** An import that cannot be kept working. */
export class Unmendable extends Error {
  readonly line: number;

  constructor(line: number, why: string) {
    super(why);
    this.line = line;
  }
}

export interface Mover {
  /** The edits to one file. Throws `Unmendable`. */
  mend(file: MovedFile, moving: Moving): Splice[];
  /** The manifests that name files by their paths. */
  manifests?: RegExp;
  mendManifest?(path: string, text: string, moved: Moving["moved"]): Splice[];
}

export function relativePath(folder: string, path: string): string {
  return posix.relative(`/${folder}`, `/${path}`);
}

/** Each import with the node that holds it. */
export function importsIn({ root, language }: MovedFile): { wanted: Import; node: SyntaxNode }[] {
  const reader = new Reader(language, root, symbolsIn(language, root));
  reader.visit(root);
  return reader.imports.map((wanted, at) => ({ wanted, node: reader.importNodes[at] as SyntaxNode }));
}

export function targetOf(resolution: Resolution | undefined): string | undefined {
  return resolution && "targets" in resolution ? resolution.targets[0]?.path : undefined;
}
