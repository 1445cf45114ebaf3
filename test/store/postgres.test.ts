/** Replicas that share only a PostgreSQL server and a folder. */
import fs from "node:fs";
import { join } from "node:path";
import { afterAll, expect, onTestFinished } from "vitest";
import { numberedLines, temporaryFolder } from "../support/files.ts";
import { moreIn, PROTOCOLS, replace, runHaft, runOnTerminal, startHaft } from "../support/haft.ts";
import { KEY, startHttp, startIssuer, startTeam } from "../support/http.ts";
import { testWithPostgres } from "../support/machine.ts";
import { STORE_PASSWORD, startPostgres } from "../support/postgres.js";

let shared = null;
afterAll(() => shared?.stop());
async function emptyStore() {
  shared ??= await startPostgres();
  shared.sql("DROP SCHEMA IF EXISTS haft CASCADE");
  return { postgres: shared, env: { HAFT_STORE: shared.url } };
}

async function startReplicas({ files, flags = [] } = {}) {
  const [{ postgres, env }, root] = [await emptyStore(), temporaryFolder(files)];
  const all = ["--stateless", "--api-key", KEY, ...flags];
  const servers = await Promise.all([0, 1].map(() => startHttp({ root, flags: all, env })));
  const connect = (options) => Promise.all(servers.map((each) => each.connect({ token: KEY, ...options })));
  return { postgres, env, root, servers, connect };
}
const until = (read) => expect.poll(read, { timeout: 40_000, interval: 200 });
const hasNoPassword = (text) => expect(text).not.toMatch(/s3cr3t/);

testWithPostgres("any replica takes an undo, a checkpoint, an approval, a page, a note or a process", async () => {
  const files = { "a.ts": "export const a = 1;\n", b: "b", "big.bin": Buffer.alloc(9 << 20, "\0ab") };
  const { env, root, connect } = await startReplicas({ files, flags: ["--shell", "--max-result-tokens", "500"] });
  const [one, two] = await connect();
  const before = one.tree();
  await one.ok("checkpoint", { name: "clean" });
  await two.ok("edit", replace("a.ts", "1", "2"));
  await one.ok("delete", { paths: ["big.bin"] });
  await two.ok("exec", { command: "mv b c" });
  await one.ok("undo", { since: "clean" });
  expect(one.tree()).toEqual(before);

  await one.ok("annotate", { path: "a.ts", summary: "The first." });
  expect(await two.ok("overview")).toContain("The first.");

  const deletion = { paths: ["b"], permanent: true };
  await one.refused("CONFIRMATION_REQUIRED", "delete", deletion);
  expect(runOnTerminal(["approve"], { stateDir: temporaryFolder(), env, input: "y\n" })).toContain(join(root, "b"));
  await two.ok("delete", deletion);

  const [id] = /p1@\w+/.exec(await one.ok("exec", { command: "echo up; sleep 100", background: true }));
  expect(await two.ok("process_status")).toContain(id);
  expect(await two.ok("process_status", { id })).toMatch(/^up\n/);
  await two.ok("process_kill", { id });

  const edits = [{ oldText: "export const a = 1;", newText: numberedLines(300) }];
  let [text, turn] = [await one.ok("edit", { path: "a.ts", edits, dryRun: true }), 0];
  for (let more = moreIn(text); more; more = moreIn(text)) text += `\n${await [two, one][turn++ % 2].ok("edit", more)}`;
  expect(text.match(/\+line \d+/g)).toHaveLength(300);
  hasNoPassword(await one.ok("exec", { command: "env" }));
});

testWithPostgres(
  "a folder that is opened on one replica is open on the other, and requests count on both",
  async () => {
    const { servers, connect } = await startReplicas({ flags: ["--rate-limit-rpm", "30"] });
    const [one, two] = await connect({ protocol: PROTOCOLS[1], answer: () => true });
    const path = join(temporaryFolder({ a: "outside" }), "a");
    for (const haft of [one, two]) expect(await haft.ok("read", { path })).toContain("outside");
    expect([one.questions.length, two.questions.length]).toEqual([1, 0]);
    for (let sent = 0; sent < 30; sent++) await servers[0].send({ token: KEY });
    let served = 0;
    await until(async () => ++served && (await servers[1].send({ token: KEY })).status).toBe(429);
    expect(served).toBeLessThan(20);
  },
);

for (const signal of ["SIGKILL", "SIGSTOP"])
  testWithPostgres(
    `after a ${signal} in mid-change another replica rolls it back, and the first writes no more`,
    async () => {
      const names = Array.from({ length: 1500 }, (_, at) => `f${at}`);
      const { root, servers, connect } = await startReplicas({
        files: Object.fromEntries(names.map((name) => [name, "old"])),
      });
      const [one, two] = await connect();
      const watcher = fs.watch(
        root,
        (_, name) => names.includes(name) && servers[0].child.kill(signal) && watcher.close(),
      );
      onTestFinished(() => watcher.close());
      const cutOff = one.call("replace_text", { searchPattern: "old", replacement: "new" }).catch(() => "gone");
      const contents = () => [...new Set(names.map((name) => two.text(name)))].sort();
      await until(contents).toEqual(["new", "old"]);
      await until(() => two.ok("list").then(contents)).toEqual(["old"]);
      await two.ok("edit", replace("f999", "old", "other"));
      const settled = two.tree();
      expect(Object.keys(settled)).toHaveLength(names.length);
      servers[0].child.kill("SIGCONT");
      if (signal === "SIGKILL") await one.client.close();
      let answer = await cutOff;
      while (moreIn(answer)) answer = await one.call("replace_text", moreIn(answer));
      expect(answer).toMatch(signal === "SIGKILL" ? "gone" : /^UNAVAILABLE/);
      expect(two.tree()).toEqual(settled);
      if (signal === "SIGSTOP") await one.ok("undo");
    },
  );

testWithPostgres("while the database is down reads go on and changes are refused, and then all recovers", async () => {
  const { postgres, servers, connect } = await startReplicas({
    files: { "a.ts": "export const a = 1;" },
    flags: ["--shell"],
  });
  const [one, two] = await connect();
  await one.ok("edit", replace("a.ts", "1", "2"));
  postgres.crash();
  try {
    expect(await one.ok("read", { path: "a.ts" })).toContain("= 2");
    expect(await two.ok("search_text", { searchPattern: "const" })).toContain("a.ts");
    expect(await two.ok("find_symbol", { name: "a" })).toContain("a.ts");
    expect(await two.refused("UNAVAILABLE", "edit", replace("a.ts", "2", "3"))).toMatch(/PostgreSQL at .*not changed/s);
    await one.refused("UNAVAILABLE", "exec", { command: "rm a.ts" });
  } finally {
    postgres.start();
  }
  await until(() => two.call("undo")).toMatch(/^change/);
  expect(one.text("a.ts")).toContain("= 1");
  for (const { output } of servers) hasNoPassword(output());
});

testWithPostgres("sslmode means what it does to psql, and the password is never shown", async () => {
  const [secure, { postgres: plain }] = [await startPostgres({ hasTls: true }), await emptyStore()];
  onTestFinished(secure.stop);
  const trusted = `sslrootcert=${secure.certificate}`;
  const urls = [
    ...["prefer", "require", "disable"].flatMap((mode) => [secure, plain].map(({ url }) => `${url}?sslmode=${mode}`)),
    `${secure.url}?sslmode=verify-full`,
    `${secure.url}?sslmode=verify-ca&${trusted}`,
    `${secure.url}?sslmode=verify-full&${trusted}`,
    `${secure.url.replace("127.0.0.1", "localhost")}?sslmode=verify-full&${trusted}`,
    plain.url.replace("s3cr3t", "s3cr3t-wrong"),
  ];
  for (const url of urls) {
    const { status, stdout, stderr } = runHaft(["history", "--store", url]);
    expect(status === 0, url).toBe(plain.accepts(url));
    hasNoPassword(stdout + stderr);
  }
  for (const args of [
    ["--print-config", "--store", plain.url],
    ["doctor", "--store", plain.url],
    ["--store", `postgres://haft:${STORE_PASSWORD}@127.0.0.1/x`],
    ["--store", "mysql://a:s3cr3t@b"],
    ["history", "--store", "postgres://haft:a@127.0.0.1:1/s3cr3t@127.0.0.1/x"],
  ]) {
    const { stdout, stderr } = runHaft(args);
    expect(stdout + stderr).toMatch(/store|PostgreSQL/);
    hasNoPassword(stdout + stderr);
  }
});

testWithPostgres("PgBouncer works in session mode, and is refused in transaction mode", async () => {
  const { postgres } = await emptyStore();
  const create = (url) =>
    runHaft(["call", "create", '{"files":[{"path":"a","content":""}]}', temporaryFolder(), "--store", url]).stdout;
  const [kept, shared] = [await postgres.pooled("session"), await postgres.pooled("transaction")];
  for (const change of [1, 2]) {
    expect(create(kept)).toContain(`change ${change}`);
    expect(create(shared)).toMatch(/^UNAVAILABLE.*transaction mode/);
  }
});

testWithPostgres("a newer format is refused untouched", async () => {
  const { postgres, env } = await emptyStore();
  runHaft(["history"], { env });
  postgres.sql("UPDATE haft.format SET version = 99");
  expect(runHaft(["history"], { env })).toMatchObject({ status: 1, stderr: expect.stringContaining("newer Haft") });
  expect(postgres.sql("SELECT version, (SELECT count(*) FROM haft.owners) FROM haft.format")).toBe("99|0");
});

testWithPostgres("store copy takes history, checkpoints and notes along, once", async () => {
  const { env } = await emptyStore();
  const files = { "a.ts": "let a = 1;", "é b": "b", "big.bin": Buffer.alloc(9 << 20, "\0ab") };
  const haft = await startHaft({ files, flags: ["--shell"] });
  const before = haft.tree();
  await haft.ok("checkpoint", { name: "clean" });
  await haft.ok("annotate", { path: "a.ts", summary: "The first." });
  await haft.ok("edit", replace("a.ts", "1", "2"));
  await haft.ok("delete", { paths: ["big.bin"] });
  await haft.ok("exec", { command: "echo c > 'é b'" });
  await haft.client.close();
  const run = (args, options) => runHaft(args, { cwd: haft.root, ...options });
  const history = run(["history"], { stateDir: haft.stateDir }).stdout;
  expect(run(["store", "copy"], { stateDir: haft.stateDir, env }).stdout).toContain("changes: 3");
  expect(run(["store", "copy"], { stateDir: haft.stateDir, env }).stderr).toContain("holds a history");
  expect(run(["history"], { env }).stdout).toBe(history);
  expect(run(["call", "overview", "{}"], { env }).stdout).toContain("The first.");
  expect(run(["call", "undo", '{"since":"clean"}'], { env }).stdout).toMatch(/^change 4/);
  expect(haft.tree()).toEqual(before);
});

testWithPostgres(
  "the operator sees and undoes every caller's changes, by who, and doctor checks the keys",
  async () => {
    const { env } = await emptyStore();
    const team = await startTeam((root) => [{ paths: [`${root}/**`], operations: ["read", "write"] }], { env });
    for (const sub of ["ann", "bob"])
      await (await team.as({ sub })).ok("create", { files: [{ path: sub, content: "" }] });
    const run = (...args) => runHaft(args, { env, cwd: team.root });
    const { stdout } = run("history", "--all", "--by", "ann");
    expect([/\bann\b/.test(stdout), /bob/.test(stdout)]).toEqual([true, false]);
    expect(run("undo", "--all", "--by", "ann").status).toBe(0);
    expect(fs.readdirSync(team.root)).toEqual(["bob"]);
    const { jwksUri, url } = await startIssuer();
    const doctor = (uri) => run("doctor", "--jwks-uri", uri, "--jwt-issuer", url, "--jwt-audience", "haft").stdout;
    expect(doctor(`${jwksUri.replace(/:\d+/, ":1")}`)).toMatch(/PostgreSQL at.*gives no keys/s);
  },
);
