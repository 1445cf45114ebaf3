import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect } from "vitest";
import { parseAllDocuments } from "yaml";
import { temporaryFolder, writeTree } from "../support/files.ts";
import { runHaft } from "../support/haft.ts";
import { testWithActionlint, testWithHelm } from "../support/machine.ts";

const run = (program, ...args) => spawnSync(program, args, { encoding: "utf8" });
const setting = (values) => values.flatMap((value) => ["--set", value]);
const render = (...values) => run("helm", "template", "files", "chart", "--namespace", "team", ...setting(values));
const NEEDED = ["image.repository=registry.example.com/haft", "existingSecret=key"];

testWithHelm("the chart's objects fit together, and Haft takes its arguments and config", () => {
  expect(run("helm", "lint", "--strict", "chart", ...setting(NEEDED)).status).toBe(0);
  const { stdout } = render(...NEEDED, "work.existingClaim=ours", "config.readOnly=true", "config.rateLimitRpm=600");
  const objects = parseAllDocuments(stdout).map((document) => document.toJS());
  const all = (kind) => objects.filter((object) => object?.kind === kind);
  const pod = all("Deployment")[0].spec.template;
  expect(all("Service")[0].spec.selector).toEqual(pod.metadata.labels);
  expect(all("PersistentVolumeClaim").map(({ metadata }) => metadata.name)).toEqual(["files-state"]);
  expect(pod.spec.volumes.flatMap((volume) => volume.persistentVolumeClaim?.claimName ?? [])).toEqual([
    "files-state",
    "ours",
  ]);

  const mounted = temporaryFolder();
  writeTree(mounted, all("ConfigMap")[0].data);
  const args = pod.spec.containers[0].args.map((arg) =>
    arg.replace(/^\/etc\/haft(.*)/, (_, rest) => join(mounted, rest)),
  );
  const printed = runHaft([...args, "--print-config"], { env: { FS_API_KEY: "k".repeat(32) } });
  expect(JSON.parse(printed.stdout)).toMatchObject({
    port: 8080,
    readOnly: true,
    rateLimitRpm: 600,
    allowedHosts: expect.arrayContaining(["files.team.svc"]),
  });
});

testWithHelm("the chart names what is missing", () => {
  expect(render(NEEDED[0]).stderr).toContain("Haft needs authentication");
  expect(render(NEEDED[1]).stderr).toContain("set image.repository");
});

testWithActionlint("the release workflow passes actionlint", () => {
  expect(run("actionlint", ".github/workflows/release.yml")).toMatchObject({ status: 0, stdout: "" });
});
