import fs from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { temporaryFolder } from "../support/files.ts";
import { runHaft } from "../support/haft.ts";

const fitsSchema = new Ajv({ strict: false, validateFormats: false }).compile(
  JSON.parse(fs.readFileSync("config.schema.json", "utf8")),
);

test.each(fs.readdirSync("examples"))("%s fits the schema, and Haft loads it", (name) => {
  const path = join("examples", name);
  const written = parse(fs.readFileSync(path, "utf8"));
  expect(fitsSchema(written) || fitsSchema.errors).toBe(true);
  const home = temporaryFolder();
  const env = { HOME: home, USERPROFILE: home, DEPLOY_PASSPHRASE: "open sesame" };
  const { status, stdout, stderr } = runHaft(["--config", path, "--print-config"], { env });
  expect(status, stderr).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject(
    Object.fromEntries(Object.keys(written).map((key) => [key, expect.anything()])),
  );
});

test.each([{ readonly: true }, { confirm: "always" }, { hosts: { a: { port: [] } } }])(
  "the schema refuses %j",
  (config) => expect(fitsSchema(config)).toBe(false),
);

test("the package, the chart and server.json have one version", () => {
  const [{ version }, server, chart] = ["package.json", "server.json", "chart/Chart.yaml"].map((path) =>
    parse(fs.readFileSync(path, "utf8")),
  );
  const tag = server.packages[0].identifier.split(":")[1];
  expect([server.version, tag, chart.version, chart.appVersion]).toEqual(Array(4).fill(version));
});
