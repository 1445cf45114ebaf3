/** One call's view of the files: read-only, with the caller's policy applied to every path. */

import { attempt, ToolError } from "../base/errors.ts";
import { formatSize } from "../base/format.ts";
import { groupBy } from "../base/group-by.ts";
import { hashOf, hashOfChunks } from "../base/hash.ts";
import { ancestors, childOf, isWithin } from "../base/paths.ts";
import type { FileItem } from "../base/plan.ts";
import { inParallel } from "../base/task-context.ts";
import { gunzipped } from "../hosts/gunzipped.ts";
import type { OpenFile, Stat } from "../hosts/host.ts";
import { chunksOf, readAll, widthAt } from "../hosts/read-helpers.ts";
import { fileItem } from "../journal/items.ts";
import type { AllowedPath, Grant } from "../policy/guard.ts";
import { aliasIn, parsePath } from "../policy/path-syntax.ts";
import type { Access } from "../policy/permit.ts";
import { accessDenied, onlyReadable } from "../policy/refusals.ts";
import type { LineRange } from "../text/lines.ts";
import { leadsToReadable } from "../walk/passable-folders.ts";
import { View, type ViewContext } from "../walk/view.ts";
import type { WalkOptions } from "../walk/walker.ts";
import { Walker } from "../walk/walker.ts";
import type { Caller } from "./caller.ts";
import type { PagingCache } from "./paging-cache.ts";
import type { Existing, Place } from "./place.ts";
import { requireFile } from "./place.ts";
import { nearestPath, oddCharacters, realPathOf, storedCase } from "./real-path.ts";
import { checkRevision, type Precondition, type RevisionCheck, type ShownPart } from "./revisions.ts";
import type { Root } from "./roots.ts";
import { Search, type SearchOptions } from "./search.ts";

export interface Settings {
  readOnly: boolean;
  /** The names of the tools on offer, so that no result points to another. */
  toolNames: ReadonlySet<string>;
  maxFileSize: number;
  maxMediaSize: number;
  /** The most that the journal keeps of one change. */
  maxKeptSize: number;
  /** What the rows of one result may cost. */
  resultTokens: number;
}

/** What a call has asked for and done, for the audit log. */
export interface AuditTrail {
  paths: Set<string>;
  /** Those of the paths that were refused. */
  denied: Set<string>;
  commands: Set<string>;
  changes: number[];
}

export interface WorkspaceContext extends ViewContext {
  roots: readonly Root[];
  settings: Settings;
  caller: Caller;
  isAsSeen: RevisionCheck;
  trail: AuditTrail;
  /** Connects to a host, and finishes what a lost connection has left half done there. */
  connect(alias: string): Promise<void>;
  /** Set once a rename has failed between two mounts of one disk. */
  renameFails?: boolean;
}

type Allowed = { path: AllowedPath };

/** What a tool sees of a workspace. It can read only what the guard has let through. */
export interface WorkspaceReader
  extends Pick<
    Workspace,
    | ("settings" | "roots" | "guard" | "paths" | "task" | "cache" | "pagedListing")
    | ("show" | "inFull" | "isOnHost" | "endsInSeparator" | "tooLarge")
    | (
        | "locate"
        | "locateAhead"
        | "existing"
        | "file"
        | "folder"
        | "load"
        | "loadOpen"
        | "openInside"
        | "walk"
        | "search"
      )
    | ("saw" | "showedLines" | "showedSites" | "requireRevision" | "requireAsSeen")
  > {
  open<T>(entry: Allowed, use: (file: OpenFile) => Promise<T>): Promise<T>;
  statOf(entry: Allowed): Promise<Stat | undefined>;
  readLink(entry: Allowed): Promise<string>;
}

export interface Loaded {
  bytes: Buffer;
  item: FileItem & { hash: string };
}

interface Lookup {
  access?: Access;
  /** False to mean a link itself. */
  follow?: boolean;
  /** For a new name, whose case is meant as typed. */
  keepCase?: boolean;
  /** Set where its content will be needed. */
  isRead?: boolean;
}

export class Workspace extends View {
  readonly settings: Settings;
  readonly roots: readonly Root[];
  /** Folders outside the roots that this call asked for, and that the user could open to it. */
  readonly wanted: Grant[] = [];
  readonly caller: Caller;
  readonly trail: AuditTrail;
  readonly renameFails?: boolean;
  readonly #context: Pick<WorkspaceContext, "connect" | "isAsSeen" | "openAhead">;
  readonly #contacts = new Map<string, Promise<void>>();

  constructor(context: WorkspaceContext) {
    super(context, context.roots[0]?.path ?? context.guard.roots[0] ?? context.host.paths.resolve("/"));
    this.settings = context.settings;
    this.roots = context.roots;
    this.caller = context.caller;
    this.trail = context.trail;
    this.renameFails = context.renameFails;
    this.#context = context;
  }

  walk(start: AllowedPath, options: WalkOptions): Walker {
    return new Walker(this, start, options);
  }

  search(target: Existing, options: SearchOptions): Search {
    return new Search(this, target, options);
  }

  get cache(): PagingCache {
    return this.caller.cache;
  }

  /** A listing for one page of many. The same caller may come back under other access rules. */
  pagedListing<T>(request: object, offset: number, make: () => Promise<T[]>): Promise<T[]> {
    const { permit, roots } = this.guard;
    return this.cache.ofListing([request, permit?.key, roots], offset, make);
  }

  isOnHost(input: string): boolean {
    return aliasIn(input, this.syntax) !== undefined;
  }

  endsInSeparator(input: string): boolean {
    return input.endsWith("/") || input.endsWith(this.syntax.paths.sep);
  }

  async contact(alias: string): Promise<void> {
    this.#contacts.set(alias, this.#contacts.get(alias) ?? this.#context.connect(alias));
    await this.#contacts.get(alias);
  }

  /** Judges both the name that was asked for and the real one. */
  async locate(input: string, lookup: Lookup = {}): Promise<Place> {
    const { trail, guard } = this;
    const alias = aliasIn(input, this.syntax);
    if (alias !== undefined) await this.contact(alias);
    const asked = parsePath(input, this.syntax);
    trail.paths.add(asked);
    try {
      const place = await this.#judged(input, asked, lookup);
      trail.denied.delete(asked);
      return place;
    } catch (error) {
      if (!(error instanceof ToolError) || error.code !== "ACCESS_DENIED") throw error;
      trail.denied.add(asked);
      const isOnlyReadable =
        lookup.access === "write" && guard.refusalByName(asked, "write") === "rule" && !guard.refusal(asked, "read");
      throw isOnlyReadable ? onlyReadable(this.show(asked)) : error;
    }
  }

  async #judged(
    input: string,
    asked: string,
    { access = "read", follow = true, keepCase, isRead }: Lookup,
  ): Promise<Place> {
    const { host, guard } = this;
    if (
      this.roots.length === 0 &&
      !this.isOnHost(input) &&
      !host.paths.isAbsolute(input) &&
      guard.refusal(asked, access)
    )
      throw accessDenied(input, guard.permit ? "rule" : "outside", []);
    const byName = guard.refusalByName(asked, access);
    if (byName && byName !== "passage") throw accessDenied(this.show(asked), byName, guard.roots);
    // A host opens nothing through a link, so this is the very path that is judged here.
    if (isRead && !byName && guard.hostOf(asked) && !guard.refusal(asked, "read")) this.#context.openAhead?.(asked);
    const real = await attempt(() => realPathOf(host, asked, follow));
    // Even the kind of failure would tell something of what lies outside.
    if (real instanceof ToolError)
      throw guard.refusal(asked, access) ? accessDenied(this.show(asked), "outside", guard.rootsBeside(asked)) : real;
    const isJudged = real === asked && !byName && guard.rootOf(real, access);
    let refusal = isJudged ? undefined : guard.refusal(real, access);
    if (refusal === "passage" && (await this.#isPassable(real))) refusal = undefined;
    // Whether a link stands at a name that the rules hide is not to be found out.
    if (byName && real !== asked) refusal = byName;
    if (refusal === "outside") {
      const root = this.roots.find(({ path }) => isWithin(real, path, host.paths));
      if (root)
        throw new ToolError(
          "UNAVAILABLE",
          `The root ${root.path} is unavailable: ${root.unavailable}.`,
          "Use an absolute path in another root.",
        );
      const meant = await this.#likelyMeant(input);
      if (meant)
        throw new ToolError(
          "ACCESS_DENIED",
          `${this.show(asked)} leads outside the roots.`,
          `Did you mean ${this.show(meant)}?`,
        );
      await this.want(real, access);
    }
    if (refusal) throw accessDenied(this.show(asked), refusal, guard.rootsBeside(asked));
    const stat = await host.stat(real);
    // A change tells of what was there, so a caller that may only write may only add.
    if (stat && access === "write" && stat.kind !== "folder" && guard.hides(real))
      throw accessDenied(this.show(asked), "rule", []);
    if (access === "read" || guard.hostOf(real)?.mayIgnoreCase === false)
      return { path: real as AllowedPath, shown: this.show(real), stat };
    const top = guard.rootOf(real, access) as string;
    const path =
      keepCase && real !== top
        ? childOf(await storedCase(host, host.paths.dirname(real), top), host.paths.basename(real), host.paths)
        : await storedCase(host, real, top);
    return { path: path as AllowedPath, shown: this.show(path), stat };
  }

  /** Has a distant host asked about all of these at once. A failure comes up again when its turn does. */
  async locateAhead(inputs: readonly string[], lookup?: Lookup): Promise<void> {
    const remote = inputs.filter((input) => this.isOnHost(input));
    if (remote.length > 1) await Promise.all(remote.map((input) => attempt(() => this.locate(input, lookup))));
  }

  async existing(input: string, lookup?: Lookup): Promise<Existing> {
    const place = await this.locate(input, lookup);
    if (place.stat) return place as Existing;
    const { host, guard } = this;
    const isGlob = /[*?]/.test(input);
    const nearest = isGlob
      ? undefined
      : ((await this.#likelyMeant(input)) ?? (await nearestPath(host, guard, place.path)));
    const odd = oddCharacters(nearest ?? "", place.path);
    const next = nearest
      ? `Did you mean ${this.show(nearest)}${odd.length > 0 ? ` (with ${odd.join(", ")})` : ""}?`
      : isGlob
        ? "A path is not a glob; pattern takes those, as in find_files."
        : `Look for it${this.settings.toolNames.has("find_files") ? " with find_files" : " by name"}.`;
    throw new ToolError("NOT_FOUND", `${place.shown} does not exist.`, next);
  }

  async file(input: string, access?: Access): Promise<Existing> {
    return requireFile(await this.existing(input, { access, isRead: true }));
  }

  async folder(input: string): Promise<Existing> {
    const place = await this.existing(input);
    if (place.stat.kind === "folder") return place;
    throw new ToolError("INVALID_INPUT", `${place.shown} is not a folder.`, "Use read or stat.");
  }

  async readLink({ path }: { path: string }): Promise<string> {
    const { host, guard } = this;
    const target = await host.readLink(path);
    return guard.hides(host.paths.resolve(host.paths.dirname(path), target)) ? "(out of reach)" : target;
  }

  /** As `open`, but of a `.gz` file it gives what that holds. */
  openInside<T>(place: Place, use: (file: OpenFile) => Promise<T>): Promise<T> {
    return this.open(place, async (file) => {
      const inner = await gunzipped(file, place.shown, this.task);
      return use(inner ?? file).finally(() => inner?.close());
    });
  }

  /** The whole of an open file, or undefined if it is too large to edit. */
  async loadOpen(file: OpenFile): Promise<Loaded | undefined> {
    const bytes = await readAll(file, this.settings.maxFileSize);
    if (!bytes) return undefined;
    const hash = hashOf(bytes);
    return { bytes, item: { ...fileItem(file.stat), size: bytes.length, hash } };
  }

  load(place: Place): Promise<Loaded> {
    return this.open(
      place,
      async (file) => (await this.loadOpen(file)) ?? Promise.reject(this.tooLarge(place.shown, file.size)),
    );
  }

  tooLarge(shown: string, size: number): ToolError {
    const problem = `${shown} at ${formatSize(size)} is over the limit of ${formatSize(this.settings.maxFileSize)}.`;
    return new ToolError(
      "TOO_LARGE",
      problem,
      "read and search_text still work on it; the user can raise --max-file-size.",
    );
  }

  /** Notes what the caller has now seen of this content. */
  saw({ path }: { path: string }, hash: string, look: ShownPart): void {
    this.caller.seen.saw(path, hash, look);
  }

  /** Notes line numbers that a result shows, so that an edit which rests on them is refused once they have moved. */
  async showedLines(file: OpenFile, lines: readonly LineRange[]): Promise<void> {
    if (!this.caller.canCallAgain || file.size > this.settings.maxFileSize) return;
    const hash = await this.cache.ofFile("hash", file.stat, () => hashOfChunks(chunksOf(file, this.task)));
    this.saw(file, hash, { lines });
  }

  /** Likewise for rows, whose paths are as printed. */
  async showedSites(sites: readonly { path: string; line: number; endLine?: number }[]): Promise<void> {
    const width = widthAt(parsePath(sites[0]?.path ?? ".", this.syntax), this.paths);
    await inParallel([...groupBy(sites, ({ path }) => path)], width, async ([shown, inFile]) => {
      const lines = inFile.map(({ line, endLine = line }) => ({ startLine: line, endLine }));
      const path = parsePath(shown, this.syntax);
      // A file that has gone cannot be edited either.
      if (!this.guard.refusal(path, "read"))
        await attempt(() => this.open({ path }, (file) => this.showedLines(file, lines)));
    });
  }

  /** Checks that the file is at the given revision. */
  requireRevision(
    { path, shown }: { path: string; shown: string },
    hash: string | undefined,
    given: string | undefined,
  ): void {
    if (given) checkRevision(shown, hash, given);
    // An error or a dry run may show its line numbers.
    if (hash && !this.caller.seen.knows(path)) this.saw({ path }, hash, {});
  }

  /** Checks that what a change rests on is as the caller last saw it. */
  requireAsSeen({ path, shown }: Place, hash: string | undefined, precondition: Precondition): void {
    if (precondition.length === 0 || this.#context.isAsSeen(path, hash, precondition)) return;
    const what = precondition === "content" ? "all of it" : "the lines to change";
    throw new ToolError("STALE", `${shown} has changed since you last read it.`, `Read ${what} again, then retry.`);
  }

  async #isPassable(folder: string): Promise<boolean> {
    const { guard } = this;
    if (guard.rootsBeside(folder).includes(folder)) return true;
    return guard.rootOf(folder, "read") !== undefined && leadsToReadable(this, folder);
  }

  /** For a path that no caller named: what the guard hides counts as missing. */
  async statIfReadable(path: string): Promise<Stat | undefined> {
    return this.guard.refusal(path, "read") ? undefined : this.statOf({ path });
  }

  /** The same path without a slip: a leading slash, backslashes, or the root's own name in front. */
  async #likelyMeant(input: string): Promise<string | undefined> {
    const { base, paths } = this.syntax;
    const names = input.split(/[\\/]/).filter(Boolean);
    for (const rest of [names, names[0] === paths.basename(base) ? names.slice(1) : []]) {
      const path = paths.join(base, ...rest);
      const isOther = rest.length > 0 && path !== parsePath(input, this.syntax);
      if (isOther && (await this.statIfReadable(path))) return path;
    }
    return undefined;
  }

  /** Notes the nearest existing folder of an outside path, if the user could be asked for it. */
  async want(path: string, wanted: Access): Promise<void> {
    const { host, guard } = this;
    const access = wanted === "read" ? wanted : "write";
    for (const folder of ancestors(path, host.paths)) {
      if ((await this.statOf({ path: folder }))?.kind !== "folder") continue;
      if (guard.isGrantable(folder) && !this.wanted.some((grant) => grant.folder === folder && grant.access === access))
        this.wanted.push({ folder, access });
      return;
    }
  }
}
