/** What files were at a time or in a commit: from the index's memory, the undo journal or git. */

import { attempt, ToolError } from "../../base/errors.ts";
import { clipped } from "../../base/format.ts";
import { hashOf } from "../../base/hash.ts";
import { LIMITS, MIB } from "../../base/limits.ts";
import { isWithin } from "../../base/paths.ts";
import type { FileItem } from "../../base/plan.ts";
import { hashIn } from "../../base/plan.ts";
import type { GitBlob, Repository } from "../../hosts/host.ts";
import type { Hosts } from "../../hosts/hosts.ts";
import type { EarlierFile } from "../../index/queries/changes.ts";
import type { Scope } from "../../index/worker/messages.ts";
import { readImage } from "../../journal/images.ts";
import { collected, inspect } from "../../journal/items.ts";
import { languageOf } from "../../languages/languages.ts";
import type { AllowedPath } from "../../policy/guard.ts";
import type { Store } from "../../store/store.ts";
import { decodeFile } from "../../text/encoding/codec.ts";
import type { CodeIndex } from "../code/code-index.ts";
import type { Workspace } from "../workspace.ts";
import { PastChanges } from "./past-changes.ts";
import type { WholeChange } from "./period.ts";

/** Of earlier content, for one call. Files past that are listed without their kind of change. */
const MAX_BYTES = 64 * MIB;

export class EarlierFiles {
  readonly #workspace: Workspace;
  readonly #store: Store;
  readonly #hosts: Pick<Hosts, "repository">;
  readonly #scope: Scope;
  readonly #folder: string;
  #room = MAX_BYTES;

  constructor(workspace: Workspace, store: Store, hosts: Pick<Hosts, "repository">, scope: Scope) {
    this.#workspace = workspace;
    this.#store = store;
    this.#hosts = hosts;
    this.#scope = scope;
    this.#folder = scope.isFolder ? scope.path : workspace.paths.dirname(scope.path);
  }

  /** Those that differ from what the commit holds. */
  async inCommit(name: string): Promise<EarlierFile[]> {
    const repository = await this.#repository();
    const commit = await repository.commitNamed(name);
    if (!commit)
      throw new ToolError(
        "NOT_FOUND",
        name === "HEAD" ? "This repository has no commit yet." : `${clipped(name, 80)} is neither a commit nor a time.`,
        'Pass a ref, a span such as "2h", or an ISO time.',
      );
    return this.#fromGit(repository, this.#folder, commit, (path) => this.#isWanted(path));
  }

  /** Those that may have changed since. */
  async atTime(time: number, index: Pick<CodeIndex, "ask">): Promise<EarlierFile[]> {
    const touched = await index.ask(this.#scope, "touchedSince", { time });
    const known = new Map<string, EarlierFile>(touched.filter(({ isSure }) => isSure).map((each) => [each.path, each]));
    for (const each of await this.#fromJournal(time, known)) known.set(each.path, each);
    const rest = touched.filter(({ path }) => !known.has(path));
    const repository = rest.length > 0 ? await attempt(() => this.#repository()) : undefined;
    const commit = repository instanceof ToolError ? undefined : await repository?.commitAt(time);
    if (!commit || !repository || repository instanceof ToolError) return [...known.values(), ...rest];
    const restPaths = new Set(rest.map(({ path }) => path));
    const fromGit = await this.#fromGit(repository, this.#folder, commit, (path) => restPaths.has(path));
    const differing = new Set(fromGit.map(({ path }) => path));
    // One that the index has seen change is news, even if it has become what git has.
    return [...known.values(), ...rest.filter(({ path, version }) => version && !differing.has(path)), ...fromGit];
  }

  /** Those that these steps, or someone unknown, have changed. */
  async before({ steps, unknown }: WholeChange): Promise<EarlierFile[]> {
    const workspace = this.#workspace;
    const found = new Map<string, FileItem | undefined>();
    for (const { path, source, before, after } of steps.toReversed()) {
      if (source !== undefined && after?.kind === "folder" && this.#isWanted(path)) {
        for await (const batch of workspace.walk(path as AllowedPath, {}).entries())
          for (const each of batch.filter(({ kind }) => kind === "file")) {
            const item = await inspect(workspace.host, each.path, workspace.task, LIMITS.parseBytes);
            found.set(each.path, undefined).set(source + each.path.slice(path.length), item as FileItem);
          }
      } else if ((before ?? after)?.kind === "file") {
        found.set(path, before as FileItem | undefined);
        if (source !== undefined) found.set(source, after as FileItem);
      }
    }
    return [
      ...(await this.#withKeptContent(found)),
      ...unknown.filter((path) => this.#isWanted(path)).map((path) => ({ path })),
    ];
  }

  #repository(folder = this.#folder): Promise<Repository> {
    return this.#hosts.repository(folder, this.#workspace.task);
  }

  #isWanted(path: string): boolean {
    return isWithin(path, this.#scope.path, this.#workspace.paths) && !this.#workspace.guard.refusal(path, "read");
  }

  #hasRoomFor(path: string, size: number): boolean {
    if (size > Math.min(LIMITS.parseBytes, this.#room) || !languageOf(this.#workspace.paths.basename(path)))
      return false;
    this.#room -= size;
    return true;
  }

  /** The wanted files below `folder` that differ from the commit, in submodules too. */
  async #fromGit(
    repository: Repository,
    folder: string,
    commit: string,
    isWanted: (path: string) => boolean,
  ): Promise<EarlierFile[]> {
    const { join } = this.#workspace.paths;
    const [differing, files, submodules] = await Promise.all([
      repository.differingFrom(commit),
      repository.filesOf(commit),
      repository.submodulesAt(commit),
    ]);
    const blobs = new Map(differing.map((name) => [join(folder, name), files.get(name)]));
    const paths = [...blobs.keys()].filter(isWanted);
    const wanted = [...blobs].filter(([path, blob]) => blob && isWanted(path) && this.#hasRoomFor(path, blob.size));
    const read = await repository.read(wanted.map(([, blob]) => blob as GitBlob));
    const contents = new Map(wanted.map(([path], at) => [path, read[at]]));
    const earlier: EarlierFile[] = await Promise.all(
      paths.map((path) => (blobs.get(path) ? withContent(path, contents.get(path)) : { path, isAbsent: true })),
    );
    for (const [name, recorded] of submodules) {
      if (this.#workspace.guard.refusal(join(folder, name), "read")) continue;
      const inner = await this.#repository(join(folder, name));
      // A shallow clone may lack the commit.
      const then = recorded ? ((await inner.commitNamed(recorded)) ?? "HEAD") : await inner.emptyTree();
      earlier.push(...(await this.#fromGit(inner, join(folder, name), then, isWanted)));
    }
    return earlier;
  }

  /** What the first of Haft's changes since then found at each path. */
  async #fromJournal(time: number, known: ReadonlyMap<string, unknown>): Promise<EarlierFile[]> {
    const found = new Map<string, { hash?: string; size: number } | undefined>();
    for await (const { at, steps } of new PastChanges(this.#workspace, this.#store.changes).find({
      path: this.#scope.path,
    })) {
      if (at <= time) break;
      for (const { path, source, before, after } of steps.toReversed()) {
        if (source !== undefined && after?.kind === "file") found.set(source, after);
        if ((before ?? after)?.kind === "file")
          found.set(path, before && { hash: hashIn(before), size: before.kind === "file" ? before.size : 0 });
      }
    }
    return this.#withKeptContent([...found].filter(([path]) => !known.has(path)));
  }

  async #withKeptContent(
    found: Iterable<[string, { hash?: string; size: number } | undefined]>,
  ): Promise<EarlierFile[]> {
    const files: EarlierFile[] = [];
    for (const [path, item] of found) {
      if (!this.#isWanted(path)) continue;
      const isKept =
        item?.hash !== undefined && (await this.#store.images.has(item.hash)) && this.#hasRoomFor(path, item.size);
      files.push(
        isKept
          ? await withContent(path, await collected(readImage(this.#store, item.hash as string)))
          : { path, isAbsent: !item, hash: item?.hash },
      );
    }
    return files;
  }
}

async function withContent(path: string, bytes: Buffer | undefined): Promise<EarlierFile> {
  return bytes ? { path, hash: hashOf(bytes), text: await decodeFile(bytes) } : { path };
}
