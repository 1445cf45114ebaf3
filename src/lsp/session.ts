/** The protocol with one server: what it has been shown, and the questions that it can be asked. */

import { extname } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import type {
  Diagnostic,
  Hover,
  Location,
  LocationLink,
  MarkupContent,
  TextEdit,
  WorkspaceEdit,
} from "vscode-languageserver-types";
import { isNotebook } from "../documents/notebooks.ts";
import { keyOfLanguage, languageOf } from "../languages/languages.ts";
import type { ServerSetup, ServerSpec } from "../languages/shared/server.ts";
import { Document, type Spot } from "./document.ts";
import type { FileEvents, ProjectFiles } from "./project-files.ts";
import type { ServerProcess } from "./server-process.ts";
import { ServerRefusal } from "./server-process.ts";

/** Past this, the documents that were least recently used are closed. */
const MAX_OPEN = 1000;
/** A server that publishes diagnostics with no version may follow up with more. */
const SETTLE_MS = 200;

const CAPABILITIES = {
  workspace: {
    configuration: true,
    didChangeWatchedFiles: { dynamicRegistration: true },
    workspaceEdit: { documentChanges: true, resourceOperations: ["rename"] },
  },
  textDocument: { diagnostic: { dynamicRegistration: true }, publishDiagnostics: { versionSupport: true } },
  experimental: { serverStatusNotification: true },
};

export interface Edits {
  byPath: Map<string, TextEdit[]>;
  /** Of files that are named after the symbol. */
  moves: { source: string; destination: string }[];
}

interface Published {
  uri: string;
  version?: number;
  diagnostics: Diagnostic[];
}

const uriOf = (path: string): string => pathToFileURL(path).href;

function pathOf(uri: string): string {
  return uri.startsWith("file:") ? fileURLToPath(uri).replace(/^[a-z](?=:)/, (drive) => drive.toUpperCase()) : uri;
}

export class Session {
  readonly spec: ServerSpec;
  readonly files: ProjectFiles;
  readonly process: ServerProcess;
  /** Of the call whose turn it is. */
  signal?: AbortSignal;
  readonly #setup: ServerSetup;
  readonly #events: FileEvents = new Map();
  readonly #packagesStamp: string;
  /** What the server has, the least recently used first. */
  readonly #shown = new Map<string, { document: Document; version: number; isParsed?: boolean; headers: number }>();
  readonly #onPublished = new Map<string, (published: Published) => void>();
  #overlays: ReadonlyMap<string, string> = new Map();
  /** Those shown whose text may not be the disk's. */
  readonly #outdated = new Set<string>();
  readonly #initialized: Promise<void>;
  #isReady: boolean;
  #pullsDiagnostics = false;
  #version = 0;
  /** Counts the changes to precompiled files. */
  #headers = 0;
  #reopening: Promise<unknown> = Promise.resolve();

  constructor(spec: ServerSpec, setup: ServerSetup, files: ProjectFiles, process: ServerProcess) {
    [this.spec, this.#setup, this.files, this.process] = [spec, setup, files, process];
    this.#packagesStamp = files.packagesStamp;
    this.#isReady = !spec.isReady;
    files.readers.add(this.#events);
    this.#initialized = this.#initialize();
    this.#initialized.catch(() => process.stop());
  }

  /** Whether the project's settings or packages are no longer those that it started with. */
  get isOutdated(): boolean {
    const isManifest = (path: string): boolean =>
      this.spec.manifests?.test(this.files.view.paths.basename(path)) === true;
    return this.#packagesStamp !== this.files.packagesStamp || [...this.#events.keys()].some(isManifest);
  }

  close(): Promise<unknown> {
    this.files.readers.delete(this.#events);
    this.process.stop();
    return this.process.ended;
  }

  /** Tells it of all that has changed on the disk. */
  async catchUp(): Promise<void> {
    await this.process.wait(async () => {
      await this.#initialized;
      while (!this.#isReady && !this.process.stopped) await delay(10);
    }, this.signal);
    const changes = [...this.#events].map(([path, type]) => ({ uri: uriOf(path), type }));
    for (const path of this.#events.keys()) if (this.#shown.has(path)) this.#outdated.add(path);
    const hasNewHeader = [...this.#events.keys()].some((path) => this.spec.precompiled?.test(path));
    this.#events.clear();
    for (const path of [...this.#shown.keys()].slice(0, hasNewHeader ? undefined : -MAX_OPEN))
      this.#show(path, undefined);
    await this.overlay(new Map());
    if (changes.length > 0) this.process.notify("workspace/didChangeWatchedFiles", { changes });
  }

  /** Shows it these texts in place of the disk's, until the next call. */
  async overlay(texts: ReadonlyMap<string, string>): Promise<void> {
    const outdated = [...this.#outdated, ...this.#overlays.keys()].filter((path) => !texts.has(path));
    this.#outdated.clear();
    this.#overlays = texts;
    if ([...texts.keys(), ...outdated].some((path) => this.spec.precompiled?.test(path))) this.#headers++;
    for (const [path, text] of texts) this.#show(path, text);
    for (const path of outdated) this.#show(path, await this.files.text(path));
  }

  async open(path: string): Promise<Document | undefined> {
    return this.#show(path, this.#shown.get(path)?.document.text ?? (await this.files.text(path)));
  }

  /** The file as the server sees it, without showing it. */
  async document(path: string): Promise<Document | undefined> {
    const text = this.#shown.has(path) ? undefined : await this.files.text(path);
    return text === undefined ? this.#shown.get(path)?.document : new Document(path, text);
  }

  async locations(
    kind: "definition" | "implementation" | "references",
    spot: Spot,
    includeDeclaration = true,
  ): Promise<Spot[]> {
    type Answer = Location | (Location | LocationLink)[] | null;
    const found = await this.#askAt<Answer>(
      kind,
      spot,
      kind === "references" ? { context: { includeDeclaration } } : {},
    );
    if (found && kind === "definition" && (await this.#isUnknown(spot))) return [];
    const spots = await Promise.all(
      [found ?? []].flat().map(async (each) => {
        const [uri, { start }] = "uri" in each ? [each.uri, each.range] : [each.targetUri, each.targetSelectionRange];
        return { path: await this.#realPathOf(uri), line: start.line, character: start.character };
      }),
    );
    // In a notebook, a server counts lines from the start of each cell.
    return spots.filter(({ path }) => !isNotebook(path));
  }

  async rename(spot: Spot, newName: string): Promise<Edits> {
    const { changes = {}, documentChanges } =
      (await this.#askAt<WorkspaceEdit | null>("rename", spot, { newName })) ?? {};
    const edits: Edits = { byPath: new Map(), moves: [] };
    for (const change of documentChanges ??
      Object.entries(changes ?? {}).map(([uri, all]) => ({ textDocument: { uri }, edits: all }))) {
      if ("textDocument" in change) {
        const path = await this.#realPathOf(change.textDocument.uri);
        if (!isNotebook(path))
          edits.byPath.set(path, [...(edits.byPath.get(path) ?? []), ...(change.edits as TextEdit[])]);
      } else if (change.kind === "rename")
        edits.moves.push({ source: pathOf(change.oldUri), destination: pathOf(change.newUri) });
      else throw new ServerRefusal(`It would ${change.kind} a file.`);
    }
    return edits;
  }

  /** Of an open document. */
  diagnostics(document: Document, signal = this.signal): Promise<Diagnostic[]> {
    return this.#apart(() => this.#diagnostics(document, signal));
  }

  /** While a header is being reopened, a file that is parsed gets the disk's text of it. So that needs one file at a time. */
  #apart<T>(action: () => Promise<T>): Promise<T> {
    if (![...this.#overlays.keys()].some((path) => this.spec.precompiled?.test(path))) return action();
    const result = this.#reopening.then(action);
    this.#reopening = result.catch(() => {});
    return result;
  }

  async #diagnostics(document: Document, signal: AbortSignal | undefined): Promise<Diagnostic[]> {
    signal?.throwIfAborted();
    const textDocument = { uri: uriOf(document.path) };
    if (this.#pullsDiagnostics)
      return (
        (await this.process.request<{ items?: Diagnostic[] }>("textDocument/diagnostic", { textDocument }, signal))
          .items ?? []
      );
    // Only a change makes a server publish again, though what the file imports may have changed.
    const version = this.spec.precompiled ? this.#reopen(document) : this.#change(document);
    const published = (): Promise<Diagnostic[]> =>
      new Promise((resolve) => {
        let timer: NodeJS.Timeout | undefined;
        this.#onPublished.set(document.path, ({ version: theirs, diagnostics }) => {
          // What closing a file publishes has no version.
          if (theirs === undefined && this.spec.precompiled) return;
          clearTimeout(timer);
          if ((theirs ?? version) >= version) timer = setTimeout(resolve, theirs ? 0 : SETTLE_MS, diagnostics);
        });
      });
    return this.process.wait(published, signal).finally(() => this.#onPublished.delete(document.path));
  }

  /** In a comment or a string, the hover is about what lies around the word. */
  async #isUnknown(spot: Spot): Promise<boolean> {
    const { unknownName } = this.spec;
    if (!unknownName) return false;
    const hover = await this.#askAt<(Hover & { contents: MarkupContent }) | null>("hover", spot, {});
    const { line, character } = hover?.range?.start ?? {};
    return !hover || line !== spot.line || character !== spot.character || unknownName.test(hover.contents.value);
  }

  /** Headers first, and each to its end, as the others may include them. */
  async #parseAll(): Promise<void> {
    const isHeader = (path: string): boolean => this.spec.precompiled?.test(path) === true;
    for (const paths of [...[...this.#shown.keys()].filter(isHeader).map((path) => [path]), [...this.#shown.keys()]]) {
      for (const shown of paths.map((path) => this.#shown.get(path)))
        if (shown && shown.headers !== this.#headers) this.#reopen(shown.document);
      for (const path of paths) {
        const shown = this.#shown.get(path);
        if (!shown || shown.isParsed) continue;
        await this.process.request("textDocument/documentSymbol", { textDocument: { uri: uriOf(path) } }, this.signal);
        shown.isParsed = true;
      }
    }
  }

  async #askAt<T>(method: string, { path, line, character }: Spot, more: object): Promise<T> {
    await this.open(path);
    if (this.spec.indexesOnOpen) await this.#apart(() => this.#parseAll());
    const params = { textDocument: { uri: uriOf(path) }, position: { line, character }, ...more };
    return this.process.request(`textDocument/${method}`, params, this.signal);
  }

  async #realPathOf(uri: string): Promise<string> {
    return uri.startsWith("file:") ? this.files.real(pathOf(uri)) : uri;
  }

  /** With no text, closes it. */
  #show(path: string, text: string | undefined): Document | undefined {
    const [shown, uri] = [this.#shown.get(path), uriOf(path)];
    this.#shown.delete(path);
    if (text === undefined)
      return void (shown && this.process.notify("textDocument/didClose", { textDocument: { uri } }));
    const document = shown?.document.text === text ? shown.document : new Document(path, text);
    if (document === shown?.document) this.#shown.set(path, shown);
    else if (shown) this.#change(document);
    else this.#shown.set(path, { document, version: this.#sendOpen(path, document.sent), headers: this.#headers });
    return document;
  }

  #sendOpen(path: string, text: string): number {
    const language = languageOf(this.files.view.paths.basename(path));
    const languageId =
      this.spec.languageIds?.[extname(path)] ?? (language ? keyOfLanguage(language) : extname(path).slice(1));
    this.process.notify("textDocument/didOpen", {
      textDocument: { uri: uriOf(path), languageId, version: ++this.#version, text },
    });
    return this.#version;
  }

  #reopen({ path, text }: Document): number {
    this.#show(path, undefined);
    this.#show(path, text);
    return this.#version;
  }

  #change(document: Document): number {
    const version = ++this.#version;
    this.#shown.set(document.path, { document, version, headers: this.#shown.get(document.path)?.headers ?? 0 });
    const change = { textDocument: { uri: uriOf(document.path), version }, contentChanges: [{ text: document.sent }] };
    this.process.notify("textDocument/didChange", change);
    return version;
  }

  async #initialize(): Promise<void> {
    const { connection } = this.process;
    const { options, settings = {}, configs = [] } = this.#setup;
    connection.onRequest((method, params) => {
      const { items = [], registrations = [] } = (params ?? {}) as {
        items?: { section?: string }[];
        registrations?: { method: string }[];
      };
      this.#pullsDiagnostics ||= registrations.some((each) => each.method === "textDocument/diagnostic");
      if (method === "workspace/applyEdit") return { applied: false };
      return method === "workspace/configuration" ? items.map(({ section = "" }) => settings[section] ?? null) : null;
    });
    connection.onNotification((method, params) => {
      this.#isReady = this.spec.isReady?.(method, (params ?? {}) as Record<string, unknown>) ?? this.#isReady;
      if (method === "textDocument/publishDiagnostics")
        this.#onPublished.get(pathOf((params as Published).uri))?.(params as Published);
    });
    connection.listen();
    const uri = uriOf(this.files.tree.top);
    const { capabilities } = await this.process.request<{ capabilities: { diagnosticProvider?: object } }>(
      "initialize",
      {
        processId: process.pid,
        rootUri: uri,
        workspaceFolders: [{ uri, name: "project" }],
        capabilities: CAPABILITIES,
        initializationOptions: options,
      },
    );
    this.#pullsDiagnostics ||= Boolean(capabilities.diagnosticProvider);
    this.process.notify("initialized", {});
    this.process.notify("workspace/didChangeConfiguration", { settings: null });
    for (const [path, text] of configs) this.#sendOpen(path, text);
  }
}
