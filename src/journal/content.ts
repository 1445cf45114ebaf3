import { changedMeanwhile } from "../base/errors.ts";
import { type FileItem, type Step, spliced } from "../base/plan.ts";
import type { Work } from "../base/work.ts";
import type { Host } from "../hosts/host.ts";
import { chunksOf, readFile } from "../hosts/reading.ts";
import type { Images } from "./images.ts";
import { verified } from "./items.ts";

export async function* fileContent(host: Host, path: string, hash: string, work: Work): AsyncGenerator<Buffer> {
  const file = await host.open(path);
  try {
    yield* verified(chunksOf(file, work), hash, () => changedMeanwhile(path));
  } finally {
    await file.close();
  }
}

/** The bytes that a step will write, checked against the hash that was planned. */
export async function* newContent(
  step: Step,
  host: Host,
  images: Images | undefined,
  work: Work,
): AsyncGenerator<Buffer> {
  const { path, content } = step;
  const hash = (step.after as FileItem).hash as string;
  if (content?.from === "bytes") yield content.bytes;
  else if (content?.from === "file") yield* fileContent(host, content.path, hash, work);
  else if (content?.from === "splices") {
    yield* verified([spliced(await readFile(host, path), content.splices)], hash, () => changedMeanwhile(path));
  } else yield* (images as Images).read(hash);
}
