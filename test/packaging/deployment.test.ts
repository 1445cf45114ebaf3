import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect } from "vitest";
import { parseAllDocuments } from "yaml";
import { temporaryFolder, writeTree } from "../support/files.ts";
import { runHaft } from "../support/haft.ts";
import { testWithActionlint, testWithCompose, testWithHelm } from "../support/machine.ts";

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

testWithHelm("with a store, the chart runs three stateless replicas on one shared volume", () => {
  const objects = parseAllDocuments(render(...NEEDED, "store.existingSecret=db").stdout).map((each) => each.toJS());
  const { replicas, template } = objects.find(({ kind }) => kind === "Deployment").spec;
  const [{ args, env, volumeMounts }] = template.spec.containers;
  expect([replicas, args.at(-1), env[0].valueFrom.secretKeyRef.name]).toEqual([3, "--stateless", "db"]);
  expect(objects.flatMap(({ spec }) => spec?.accessModes ?? [])).toEqual(["ReadWriteMany"]);
  expect(template.spec.volumes.map(({ name }) => name).sort()).toEqual(volumeMounts.map(({ name }) => name).sort());
});

testWithCompose("Compose takes its file, and Haft takes a replica's arguments and variables", () => {
  const env = { PATH: process.env.PATH, FS_API_KEY: "k".repeat(32), PGPASSWORD: "p" };
  const { stdout } = spawnSync("docker-compose", ["-f", "compose/compose.yaml", "config", "--format", "json"], { env });
  const { services } = JSON.parse(stdout);
  expect(Object.keys(services)).toEqual(["haft1", "haft2", "haft3", "postgres", "proxy"]);
  const printed = runHaft([...services.haft3.command, "--print-config"], { env: services.haft3.environment });
  expect(JSON.parse(printed.stdout)).toMatchObject({ stateless: true, store: expect.any(String) });
});

testWithHelm("the chart names what is missing", () => {
  expect(render(NEEDED[0]).stderr).toContain("Haft needs authentication");
  expect(render(NEEDED[1]).stderr).toContain("set image.repository");
});

testWithActionlint("the release workflow passes actionlint", () => {
  expect(run("actionlint", ".github/workflows/release.yml")).toMatchObject({ status: 0, stdout: "" });
});
