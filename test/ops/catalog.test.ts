import fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { BUILT_IN } from "../../src/ops/catalog.ts";
import { withoutSecrets } from "../../src/policy/secrets.ts";
import { fullInputSchema } from "../../src/tools/json-schema.ts";
import { temporaryFolder } from "../support/files.ts";
import { startHaft } from "../support/haft.ts";
import { POSIX, SLOW } from "../support/machine.ts";

test("the profile lists exactly mcp-ssh's 102 tools, with their arguments and effects", async () => {
  const { client } = await startHaft({ flags: ["--profile", "mcp-ssh"], cwd: temporaryFolder() });
  const { tools } = await client.listTools();
  const rows = fs
    .readFileSync(new URL("mcp-ssh-tools.txt", import.meta.url), "utf8")
    .trim()
    .split(/\r?\n/)
    .map((row) => row.split(" "));
  expect([rows.length, tools.length]).toEqual([102, 102]);
  for (const [name, effect, ...args] of rows) {
    const {
      inputSchema: { properties, required = [] },
      annotations,
    } = tools.find((tool) => tool.name === name);
    const needed = [
      ...(name === "list_servers" ? [] : ["serverAlias"]),
      ...args.filter((arg) => arg.endsWith("*")).map((arg) => arg.slice(0, -1)),
    ];
    expect(Object.keys(properties), name).toEqual(expect.arrayContaining(args.map((arg) => arg.replace("*", ""))));
    expect([required.toSorted(), annotations.readOnlyHint ? "R" : "W"], name).toEqual([needed.toSorted(), effect]);
  }
});

test("plain words find operations, and slips get the right signature", async () => {
  const { ok, refused } = await startHaft({ flags: ["--ops"] });
  const wanted = {
    "why is the disk full": "df_h",
    "restart nginx": "systemctl_restart",
    "what is using port 8080": "lsof",
    "container logs": "docker_logs",
    "out of memory": "free",
    "which services failed": "systemctl_failed",
    "unpack a tar.gz": "tar_extract",
    git_log: "git_log",
  };
  for (const [query, name] of Object.entries(wanted))
    expect(
      (await ok("ops_find", { query }))
        .split("\n")
        .slice(0, 3)
        .map((line) => line.split("(")[0]),
      query,
    ).toContain(name);
  expect(await ok("ops_find")).toMatch(/^git: git_status .* git_pull! /m);
  expect(await refused("INVALID_INPUT", "ops_inspect", { op: "docker_log" })).toContain(
    "docker_logs(container, lines=100, grep?)",
  );
  expect(await refused("INVALID_INPUT", "ops_inspect", { op: "cat", args: { name: "a" } })).toContain(
    "cat(filePath, grep?)",
  );
});

test("--read-only keeps the looks and nothing else", async () => {
  const { client, ok, refused } = await startHaft({
    files: { a: "x" },
    flags: ["--ops", "--read-only", "--toolsets", "ops"],
  });
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(["ops_find", "ops_inspect", "system_info"]);
  expect(await ok("ops_inspect", { op: "cat", args: { path: "a" } })).toBe("x");
  for (const tool of ["ops_inspect", "ops_change"])
    await refused("READ_ONLY", tool, { op: "rm_safe", args: { path: "a" } });
});

test.each([
  ["API_KEY=two words\nHOME=/root", "API_KEY=***\nHOME=/root"],
  ["DB=postgres://me:p@ss@db/x", "DB=postgres://me:***@db/x"],
  ['  "TOKEN=a \\" b",\n  "Password": "c"', '  "TOKEN=***",\n  "Password": "***"'],
  ["[A=1 SECRET=x B=2] app --token abc -v", "[A=1 SECRET=*** B=2] app --token *** -v"],
  ["X=-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END", "X=-----BEGIN RSA PRIVATE KEY-----***-----END"],
])("secrets are masked in %j", (text, masked) => expect(withoutSecrets(text)).toBe(masked));

const PIECES = [
  "-",
  "--",
  "-delete",
  " ",
  "'",
  '"',
  ";",
  "&",
  "|",
  "$(touch ran)",
  "`touch ran`",
  "\n",
  "*",
  "\\",
  "é",
  "@",
  ">ran",
  "$HOME",
  "{a,b}",
  "=",
];
const SAMPLES = { url: "http://127.0.0.1/", mode: "644", headers: "A: b", port: "1/tcp", args: "-t" };

test.runIf(POSIX)("any string reaches a program as one argument that is no option, or is refused", SLOW, async () => {
  // Each program is replaced by one that records its arguments.
  const bin = temporaryFolder();
  const record = join(bin, "record");
  const { result, root } = await startHaft({
    files: { zz: "" },
    flags: ["--ops", "--confirm", "never"],
    env: { PATH: `${bin}:/usr/bin:/bin` },
  });
  const awkward = fc.tuple(
    fc.array(fc.constantFrom(...PIECES), { maxLength: 2 }),
    fc.array(fc.constantFrom(...PIECES), { maxLength: 3 }),
  );
  const samples = fc
    .sample(awkward, { seed: 7, numRuns: 2000 })
    .map(([start, end]) => `${start.join("")}zq${end.join("")}`);
  const operations = Object.values(BUILT_IN)
    .flat()
    .filter(({ command }) => command);
  let arrivals = 0;
  for (const operation of operations) {
    const { properties, required = [] } = fullInputSchema(operation);
    const typed = (name, value) => (properties[name].type === "array" ? [value] : value);
    const usual = (name) =>
      properties[name].enum?.[0] ??
      (properties[name].type === "integer" ? 2 ** 22 + 1 : name === "cwd" ? "." : typed(name, SAMPLES[name] ?? "zz"));
    const base = Object.fromEntries(required.map((name) => [name, usual(name)]));
    const [program] = operation.command(operation.input.parse(base)).flat();
    if (program !== "sh")
      fs.writeFileSync(join(bin, program), `#!/bin/sh\nprintf '%s\\0' "$@" >'${record}'\n`, { mode: 0o755 });
    for (const name of Object.keys(properties).filter(
      (key) => (properties[key].items ?? properties[key]).type === "string",
    )) {
      for (const value of ["-zq", ...samples.splice(0, 3)]) {
        fs.rmSync(record, { force: true });
        fs.writeFileSync(join(root, "zz"), "");
        if (operation.paths?.(base)[name]?.access === "read") fs.writeFileSync(join(root, value), "");
        const { content } = await result("ops_change", {
          op: operation.name,
          args: { ...base, [name]: typed(name, value) },
        });
        const label = `${operation.name} ${name} ${JSON.stringify(value)}: ${content[0].text}`;
        expect([content[0].text.includes("This is a bug"), fs.existsSync(join(root, "ran"))], label).toEqual([
          false,
          false,
        ]);
        const words = fs.existsSync(record) ? fs.readFileSync(record, "utf8").split("\0") : [];
        const at = words.findIndex((word) => /zq/i.test(word));
        if (at < 0) continue;
        arrivals++;
        expect(
          words[at]
            .toLowerCase()
            .replace("^{commit}", "")
            .replace(/^(\.\/|@|--zone=)/, (start) => (value.startsWith(start) ? start : "")),
          label,
        ).toBe(value.toLowerCase());
        if (value.startsWith("-") && words[at] === value)
          expect(
            /^(--|--format|--since|--until|-name|-path)$/.test(words[at - 1]) ||
              (name === "args" && words.includes("exec")),
            label,
          ).toBe(true);
      }
    }
  }
  expect(arrivals).toBeGreaterThan(100);
});

test.runIf(POSIX)("operations whose programs cannot run here have the right argument vector", async () => {
  const bin = temporaryFolder();
  for (const name of ["firewall-cmd", "nvidia-smi"])
    fs.writeFileSync(join(bin, name), '#!/bin/sh\necho "[$*]"\n', { mode: 0o755 });
  const { ok } = await startHaft({ flags: ["--ops", "--confirm", "never"], env: { PATH: `${bin}:/usr/bin:/bin` } });
  const run = (op, args) => ok("ops_change", { op, args });
  expect(await run("firewall_cmd", { action: "add-port", port: "80/tcp", zone: "public", permanent: true })).toBe(
    "[--zone=public --permanent --add-port=80/tcp]",
  );
  expect([await run("firewall_list"), await run("nvidia_smi")]).toEqual(["[--list-ports]", "[]"]);
});
