// The changes between two releases of real projects, damaged as models damage patches, and applied through the server.
import fs from "node:fs";
import { join } from "node:path";
import { DAMAGES, damagedPatch, gitApplies, realChanges, seeded } from "../test/support/damaged-patches.js";
import { report } from "./support/measure.js";
import { releasePairs } from "./support/projects.js";
import { connect, scratchFolder } from "./support/servers.js";

const PATCHES = 10_000;

const projects = releasePairs().map((pair) => realChanges(...pair));
const [root, forGit] = [scratchFolder(), scratchFolder()];
const haft = await connect("haft", [root, "--toolsets", "files"]);
const random = seeded(Number(process.env.SEED ?? 1));
const outcomes = [];
for (let round = 0; round < PATCHES; round++) {
  const { name, before, after, patch, kinds } = damagedPatch(projects[round % projects.length], random);
  const path = join(root, `${round}${/\.\w+$/.exec(name)}`);
  fs.writeFileSync(path, before);
  const isRefused = await haft.call("patch", { path, diff: patch }).then(
    () => false,
    () => true,
  );
  const now = fs.readFileSync(path, "utf8");
  fs.rmSync(path);
  const isRight = now === (isRefused ? before : after);
  const outcome = isRight
    ? isRefused
      ? "refused"
      : "right"
    : now === gitApplies(forGit, before, patch)
      ? "as git"
      : "wrong";
  outcomes.push({ kinds, outcome });
}
await haft.close();

const share = (some, wanted) => (100 * some.filter(({ outcome }) => outcome === wanted).length) / some.length;
report(`Of ${PATCHES} damaged patches: wrong`, "%", { haft: share(outcomes, "wrong") }, { most: 0 });
report("Refused", "%", { haft: share(outcomes, "refused") }, { most: 3 });
report("Right", "%", { haft: share(outcomes, "right") });
report("Sound for another change, and applied as `git apply` does", "%", { haft: share(outcomes, "as git") });
for (const kind of Object.keys(DAMAGES)) {
  const some = outcomes.filter(({ kinds }) => kinds.length === 1 && kinds[0] === kind);
  report(`Refused, with only ${kind}`, "%", { haft: share(some, "refused"), wrong: share(some, "wrong") });
}
