/** Does the file calls for one network mount, so that a dead one holds up only this process. */

import fs from "node:fs";
import { followParent, Rpc } from "../../../base/rpc.ts";
import { TaskContext } from "../../../base/task-context.ts";
import type { Query } from "../../../text/search-pattern.ts";
import type { NewFile, Tally } from "../../host.ts";
import type { LocalFile } from "../local-file.ts";
import { localHost } from "../local-host.ts";

const files = new Map<number, LocalFile>();

/** The kernel answers most questions from its cache, but asks the server this one. Even an error is an answer. */
function ping(): void {
  try {
    fs.statfsSync(process.argv[2] as string);
  } catch {}
}

async function* chunksFor(upload: number): AsyncGenerator<Buffer> {
  for (;;) {
    const chunk = await rpc.call<Buffer | undefined>("nextChunk", upload);
    if (!chunk) return;
    yield chunk;
  }
}

const rpc = new Rpc(process as never, {
  ...(localHost as object),
  ping,
  realPath(path: string) {
    ping();
    return localHost.realPath(path);
  },
  async open(path: string) {
    const file = (await localHost.open(path)) as LocalFile;
    files.set(file.descriptor, file);
    return { descriptor: file.descriptor, stat: file.stat };
  },
  read: (descriptor: number, offset: number, length: number) => files.get(descriptor)?.read(offset, length),
  async close(descriptor: number) {
    const file = files.get(descriptor);
    files.delete(descriptor);
    await file?.close();
  },
  createFile: (path: string, upload: number, options: NewFile) =>
    localHost.createFile(path, chunksFor(upload), options),
  count: (query: Query, tally: Tally, folder: string, names: string[]) =>
    localHost.searcher.count(query, tally, folder, names, new TaskContext()),
});

followParent();
