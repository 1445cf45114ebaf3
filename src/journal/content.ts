import { createHash } from "node:crypto";
import { changedMeanwhile } from "../base/errors.ts";
import { type FileItem, type Step, spliced } from "../base/plan.ts";
import type { TaskContext } from "../base/task-context.ts";
import type { ReadableHost } from "../hosts/host.ts";
import { chunksOf, readFile } from "../hosts/read-helpers.ts";
import type { Store } from "../store/store.ts";
import { readImage } from "./images.ts";
import { verified } from "./items.ts";

export async function* fileContent(
  host: ReadableHost,
  path: string,
  hash: string,
  task: TaskContext,
): AsyncGenerator<Buffer> {
  const file = await host.open(path);
  try {
    yield* verified(chunksOf(file, task), hash, () => changedMeanwhile(path));
  } finally {
    await file.close();
  }
}

/** Fills in the hash of `copy`. */
async function* hashing(
  host: ReadableHost,
  source: { path: string; modified?: number },
  copy: FileItem,
  task: TaskContext,
): AsyncGenerator<Buffer> {
  const hash = createHash("sha256");
  const file = await host.open(source.path);
  let size = 0;
  try {
    for await (const chunk of chunksOf(file, task)) {
      size += chunk.length;
      hash.update(chunk);
      yield chunk;
    }
  } finally {
    await file.close();
  }
  if (size !== copy.size || (await host.stat(source.path))?.modified !== source.modified)
    throw changedMeanwhile(source.path);
  copy.hash = hash.digest("hex");
}

/** The bytes that a step will write, checked against the hash that was planned, if one was. */
export async function* newContent(
  step: Step,
  host: ReadableHost,
  store: Store,
  task: TaskContext,
): AsyncGenerator<Buffer> {
  const { path, content } = step;
  const hash = (step.after as FileItem).hash as string;
  if (content?.from === "bytes") yield content.bytes;
  else if (content?.from === "file")
    yield* hash ? fileContent(host, content.path, hash, task) : hashing(host, content, step.after as FileItem, task);
  else if (content?.from === "splices") {
    yield* verified([spliced(await readFile(host, path), content.splices)], hash, () => changedMeanwhile(path));
  } else yield* readImage(store, hash);
}
