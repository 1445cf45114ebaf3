/** A host's files as one call plans with them: each question is asked once. The journal rechecks on the host itself. */
import type { PlatformPath } from "node:path";
import { BoundedCache } from "../../base/bounded-cache.ts";
import { isHostFailure } from "../../base/errors.ts";
import { childOf } from "../../base/paths.ts";
import type { TaskContext } from "../../base/task-context.ts";
import type { Entry, OpenFile, ReadableFiles, Stat } from "../host.ts";
import type { Probe } from "./remote-files.ts";
import { SMALL_FILE } from "./remote-files.ts";
import type { SshFiles } from "./ssh-files.ts";
import { RemoteFile } from "./transfer.ts";

const REMEMBERED = 50_000;
const REMEMBERED_FILES = 128;
const LISTINGS_AT_ONCE = 128;

export class CallView implements ReadableFiles {
  readonly #files: SshFiles;
  readonly #paths: PlatformPath;
  readonly #answers = new BoundedCache<Promise<unknown>>(REMEMBERED);
  readonly #listed = new BoundedCache<Stat>(REMEMBERED);
  readonly #smallFiles = new BoundedCache<Promise<OpenFile | undefined>>(REMEMBERED_FILES);
  /** Folders that a walk will come to, the next one last. */
  readonly #expected: string[] = [];
  #listing = 0;
  /** Once the host has failed, the call does not wait for it again. */
  #failure?: unknown;

  constructor(files: SshFiles, paths: PlatformPath) {
    this.#files = files;
    this.#paths = paths;
  }

  realPath(path: string): Promise<string> {
    // Most paths have no link in them, and this is asked next.
    void this.#probe(path);
    return this.#once(`real ${path}`, () => this.#files.realPath(path));
  }

  async stat(path: string): Promise<Stat | undefined> {
    return this.#listed.get(path) ?? (await this.#probe(path))?.stat;
  }

  async isWritable(path: string): Promise<boolean> {
    return (await this.#probe(path))?.isWritable ?? false;
  }

  readLink(path: string): Promise<string> {
    return this.#once(`link ${path}`, () => this.#files.readLink(path));
  }

  list(folder: string): Promise<Entry[]> {
    return this.#once(`list ${folder}`, async () => {
      const entries = await this.#files.list(folder);
      for (const { name, stat } of entries)
        if (stat && stat.size <= SMALL_FILE) this.#listed.set(childOf(folder, name, this.#paths), stat);
      return entries.map(({ name, kind }) => ({ name, kind }));
    });
  }

  async open(path: string): Promise<OpenFile> {
    const earlier = this.#smallFiles.get(path);
    const known = earlier && (await earlier);
    if (known) return known;
    const opening = this.#guarded(() => this.#files.open(path));
    const probe = opening.then(
      ({ stat, isWritable }) => ({ stat, isWritable }),
      () => this.#guarded(() => this.#files.probe(path)),
    );
    probe.catch(() => {});
    if (!this.#answers.get(`probe ${path}`)) this.#answers.set(`probe ${path}`, probe);
    this.#smallFiles.set(
      path,
      opening.then(
        (file) => (file instanceof RemoteFile ? undefined : file),
        () => undefined,
      ),
    );
    return opening;
  }

  hashOf(path: string, task: TaskContext): Promise<string> {
    return this.#once(`hash ${path}`, () => this.#files.hashOf(path, task));
  }

  /** Asks for a small file's content along with the way to it. */
  openAhead(path: string): void {
    this.open(path).then(
      (file) => file.close(),
      () => {},
    );
  }

  listAhead(folders: readonly string[]): void {
    for (const folder of folders.toReversed()) this.#expected.push(folder);
    while (this.#listing < LISTINGS_AT_ONCE && this.#expected.length > 0) {
      this.#listing++;
      const next = (): void => {
        this.#listing--;
        this.listAhead([]);
      };
      this.list(this.#expected.pop() as string).then(next, next);
    }
  }

  #probe(path: string): Promise<Probe | undefined> {
    return this.#once(`probe ${path}`, () => this.#files.probe(path));
  }

  #once<T>(key: string, ask: () => Promise<T>): Promise<T> {
    const answer = (this.#answers.get(key) as Promise<T> | undefined) ?? this.#guarded(ask);
    // It may have been asked only in advance.
    answer.catch(() => {});
    this.#answers.set(key, answer);
    return answer;
  }

  async #guarded<T>(ask: () => Promise<T>): Promise<T> {
    if (this.#failure) throw this.#failure;
    return ask().catch((error: unknown) => {
      if (isHostFailure(error)) this.#failure = error;
      throw error;
    });
  }
}
