/** The least that a walk needs: a host, a guard, and a way to print paths. */
import type { PlatformPath } from "node:path";
import { attempt, isHostFailure, ToolError } from "../base/errors.ts";
import type { Work } from "../base/work.ts";
import type { Host, OpenFile, Stat } from "../hosts/host.ts";
import { withFile } from "../hosts/reading.ts";
import type { Guard } from "../policy/guard.ts";
import { type PathContext, parsePath, printable, showPath } from "../policy/path-syntax.ts";

export interface ViewContext {
  host: Host;
  guard: Guard;
  work: Work;
}

export class View<Context extends ViewContext = ViewContext> {
  /** For the rooms below `tools`. Tools use the methods, which apply the policy. */
  readonly context: Context;
  readonly work: Work;
  readonly paths: PlatformPath;
  protected readonly syntax: PathContext;

  /** Paths below `base` print relative to it. */
  constructor(context: Context, base: string) {
    const { paths, home } = context.host;
    this.context = context;
    this.work = context.work;
    this.paths = paths;
    this.syntax = { paths, home, base, hosts: context.guard.hosts };
  }

  show(path: string): string {
    return showPath(path, this.syntax);
  }

  /** A path as `show` printed it, made absolute. */
  inFull(shown: string): string {
    return printable(parsePath(shown, this.syntax));
  }

  open<T>({ path }: { path: string }, use: (file: OpenFile) => Promise<T>): Promise<T> {
    return withFile(this.context.host, path, use);
  }

  /** For an entry that a walk has yielded. Undefined if it has gone or cannot be examined. */
  async statOf({ path }: { path: string }): Promise<Stat | undefined> {
    const stat = await attempt(() => this.context.host.stat(path));
    if (isHostFailure(stat)) throw stat;
    return stat instanceof ToolError ? undefined : stat;
  }
}
