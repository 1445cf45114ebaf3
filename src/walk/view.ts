/** The least that a walk needs: a host, a guard, and a way to print paths. */

import type { PlatformPath } from "node:path";
import type { TaskContext } from "../base/task-context.ts";
import type { LocalHost, OpenFile, ReadableHost, Stat } from "../hosts/host.ts";
import { statIfAble, withFile } from "../hosts/read-helpers.ts";
import type { Guard } from "../policy/guard.ts";
import { type PathContext, parsePath, printable, showPath } from "../policy/path-syntax.ts";
import type { Shortlister } from "./shortlist.ts";

export interface ViewContext<H extends ReadableHost = ReadableHost> {
  host: H;
  guard: Guard;
  task: TaskContext;
  /** Told which folders a walk will list next, so that a distant host can list them side by side. */
  listAhead?(folders: readonly string[]): void;
  /** Told of a file that is about to be read, for the same reason. */
  openAhead?(path: string): void;
  shortlister?: Shortlister;
}

export type LocalView = View<LocalHost>;

export class View<H extends ReadableHost = ReadableHost> implements ViewContext<H> {
  readonly host: H;
  readonly guard: Guard;
  readonly task: TaskContext;
  readonly listAhead: ViewContext["listAhead"];
  readonly shortlister?: Shortlister;
  readonly paths: PlatformPath;
  protected readonly syntax: PathContext;

  /** Paths below `base` print relative to it. */
  constructor({ host, guard, task, listAhead, shortlister }: ViewContext<H>, base: string) {
    this.host = host;
    this.guard = guard;
    this.task = task;
    this.listAhead = listAhead;
    this.shortlister = shortlister;
    this.paths = host.paths;
    this.syntax = { paths: host.paths, home: host.home, base, hosts: guard.hosts };
  }

  show(path: string): string {
    return showPath(path, this.syntax);
  }

  /** A path as `show` printed it, made absolute. */
  inFull(shown: string): string {
    return printable(parsePath(shown, this.syntax));
  }

  open<T>({ path }: { path: string }, use: (file: OpenFile) => Promise<T>): Promise<T> {
    return withFile(this.host, path, use);
  }

  statOf({ path }: { path: string }): Promise<Stat | undefined> {
    return statIfAble(this.host, path);
  }
}
