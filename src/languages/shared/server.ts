/** A language server, as data: how to start it so that it runs, installs and writes nothing, and how to read it. */
import type { SyntaxNode } from "./syntax-tree.ts";

export interface ServerContext {
  /** The project's folder. */
  top: string;
  /** An empty folder, which goes when the server does. */
  scratch: string;
  /** The project's files, relative to `top`. */
  paths: ReadonlySet<string>;
  /** Its `node_modules` and `site-packages` folders, as absolute paths. */
  packageFolders: readonly string[];
  read(path: string): Promise<string | undefined>;
  /** What a program on the `PATH` prints, unless there is none outside the roots. */
  run(program: string, args: string[]): Promise<string | undefined>;
}

export interface ServerSetup {
  env?: NodeJS.ProcessEnv;
  options?: object;
  /** By section, for `workspace/configuration`. */
  settings?: Record<string, unknown>;
  /** By absolute path, config files as the server is to see them. */
  configs?: Map<string, string>;
}

export interface ServerSpec {
  name: string;
  /** The command of a server that ships with Haft. Any other is looked for by `name`, also with a version after it. */
  bundled?(): string[];
  args: string[];
  /** Why it starts only where commands may run. */
  runsCode?: string;
  /** By file extension, where the protocol's id is not the language's name. */
  languageIds?: Record<string, string>;
  /** A change to one of these files restarts it. */
  manifests?: RegExp;
  setUp?(context: ServerContext): Promise<ServerSetup>;
  /** What a notification says of whether its answers are complete. With this, they are not at first. */
  isReady?(method: string, params: Record<string, unknown>): boolean | undefined;
  /** Set if it knows only the files that it has been shown, and only once it has parsed them. */
  indexesOnOpen?: boolean;
  /** For one that gives an unknown name the definition of the call around it: what its hover says of such a name. */
  unknownName?: RegExp;
  /** Files that restate what another declares, with nothing that the server can follow between the two. */
  declarationFiles?: RegExp;
  /** Where one would lie beside a module, for a server that renames only the module's own names in both. */
  stubOf?(path: string): string;
  /** Files that it goes on using as they were, in each file that includes them, until that is opened anew. */
  precompiled?: RegExp;
  /** What it sees of a file that the caller may not read, when it checks others. */
  standIn?(path: string): string;
  /** What an import's path may leave out. */
  endings?: string[];
  /** Finds, as its first group, the value of each string that a message quotes. */
  literals?: RegExp;
  /** Words that it would accept as a new name, though they are none. */
  keywords?: RegExp;
  /** For one that leaves overrides out of a rename: code for a file's end, whose last word is what a class inherits. */
  inherited?(holder: string, name: string): string;
  /** Set where a type implements an interface by having its methods, and a rename does not follow that. */
  isStructural?: boolean;
  /** Whether a name is in a list of imports or exports, which a rename should pass through. */
  isPassedOn?(name: SyntaxNode): boolean;
  /** Files in which it reports no type errors. */
  uncheckedFiles?: RegExp;
  /** Whether a name declares a member of an object or class that could stand in for another type, with no error to show it. */
  isUncheckedMember?(name: SyntaxNode): boolean;
  /** Why a name must not become `newName`, where no compiler would say so. */
  objection?(name: SyntaxNode, newName: string): string | undefined;
  /** For a language that rewrites some names by their place: what `text` would be rewritten to at this node. */
  mangled?(name: SyntaxNode, text: string): string;
  /** A regex for rewritten names that hold this one, and that code can spell out. */
  mangledForms?(name: SyntaxNode): string | undefined;
  /** What else a rename changes, outside the code. */
  sideEffect?(name: SyntaxNode): string | undefined;
  /** For optional members, which a value can lose unnoticed: one that no value fits, to stand before a declaration. */
  decoy?(name: SyntaxNode, oldName: string): string | undefined;
  /** Set if a call can name a parameter, as `name=value`. */
  hasKeywordArguments?: boolean;
  /** Node types in which `a: a` or `a as a` is just `a`. */
  pairs?: string[];
}
