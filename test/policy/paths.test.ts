import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join, parse } from "node:path";
import { pathToFileURL } from "node:url";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { snapshot, temporaryFolder } from "../support/files.ts";
import { PROTOCOLS, replace, startHaft } from "../support/haft.ts";
import { LINUX, POSIX, SLOW } from "../support/machine.ts";

test.runIf(POSIX)("a root that is a link works under both spellings", async () => {
  const top = temporaryFolder({ "real/a.txt": "hello\n", link: { link: "real" } });
  const haft = await startHaft({ roots: [join(top, "link")] });
  for (const path of ["link/a.txt", "real/a.txt"])
    expect(await haft.ok("read", { path: join(top, path) })).toContain("1\thello");
});

test("a missing root is named, the others are served, and it works once it appears", async () => {
  const top = temporaryFolder({ "ok/a.txt": "a" });
  const haft = await startHaft({ roots: [join(top, "ok"), join(top, "gone")] });
  expect(await haft.ok("list_roots")).toMatch(/gone \(unavailable/);
  await expect.poll(haft.stderr).toMatch(/gone is unavailable/);
  await haft.ok("read", { path: "a.txt" });
  fs.mkdirSync(join(top, "gone"));
  await haft.ok("list", { path: join(top, "gone") });
});

test.for(["proj/", "/", "my dir", "~old", "~/proj"])("the root %s", async (root) => {
  const top = temporaryFolder({ "proj/a.txt": "found", "my dir/a.txt": "found", "~old/a.txt": "found" });
  const haft = await startHaft({
    roots: [root === "/" ? parse(top).root : root],
    cwd: top,
    env: { HOME: top, USERPROFILE: top },
  });
  const path = root === "/" ? join(top, "proj/a.txt") : "a.txt";
  const [printed] = (await haft.ok("read", { path })).split(" lines ");
  expect(await haft.ok("read", { path: printed })).toContain("found");
});

describe.for(PROTOCOLS)("a client's roots on %s", (protocol) => {
  test("they count where the operator gave none, and the first call waits for them", async () => {
    const top = temporaryFolder({ "a b/x.txt": "found" });
    const clientRoots = () =>
      new Promise((resolve) => setTimeout(resolve, 100, [pathToFileURL(join(top, "a b")).href]));
    const haft = await startHaft({ protocol, roots: [], clientRoots });
    expect(await haft.ok("read", { path: "x.txt" })).toContain("found");
  });

  test("they do not replace or widen the operator's, except inside the boundary", async () => {
    const top = temporaryFolder({ "A/x": "a", "B/x": "b", "C/x": "c" });
    const elsewhere = temporaryFolder({ x: "d" });
    const options = {
      protocol,
      roots: [join(top, "A"), join(top, "B")],
      clientRoots: () => [join(top, "C"), elsewhere].map((path) => pathToFileURL(path).href),
    };
    const haft = await startHaft(options);
    for (const name of ["A", "B"]) await haft.ok("read", { path: join(top, name, "x") });
    await haft.refused("ACCESS_DENIED", "read", { path: join(top, "C/x") });
    const bounded = await startHaft({ ...options, flags: ["--root-boundary", top] });
    await bounded.ok("read", { path: join(top, "C/x") });
    await bounded.refused("ACCESS_DENIED", "read", { path: join(elsewhere, "x") });
  });
});

test("a client's roots are fetched again when they change", async () => {
  const [first, second] = [temporaryFolder({ x: "first" }), temporaryFolder({ x: "second" })];
  let offered = first;
  const haft = await startHaft({ roots: [], clientRoots: () => [pathToFileURL(offered).href] });
  expect(await haft.ok("read", { path: "x" })).toContain("first");
  offered = second;
  await haft.client.sendRootsListChanged();
  expect(await haft.ok("read", { path: "x" })).toContain("second");
  await haft.refused("ACCESS_DENIED", "read", { path: join(first, "x") });
});

test("with no roots at all, the error says how to get one", async () => {
  const haft = await startHaft({ roots: [] });
  expect(await haft.refused("ACCESS_DENIED", "list", {})).toContain("start haft with a folder");
});

test("a sibling with the root's prefix is outside, and ..notes is inside", async () => {
  const top = temporaryFolder({ "app/..notes": "mine", "app-old/x": "theirs" });
  const haft = await startHaft({ root: join(top, "app") });
  for (const path of [join(top, "app-old/x"), "../app-old/x"]) await haft.refused("ACCESS_DENIED", "read", { path });
  expect(await haft.ok("read", { path: "..notes" })).toContain("mine");
});

test.runIf(POSIX)("links that lead outside count as outside, but can be examined and deleted", async () => {
  const outside = temporaryFolder({ secret: "s" });
  const haft = await startHaft({
    files: { out: { link: join(outside, "secret") }, new: { link: join(outside, "missing") } },
  });
  await haft.refused("ACCESS_DENIED", "read", { path: "out" });
  await haft.refused("ACCESS_DENIED", "stat", { path: "out", checksum: "md5" });
  await haft.refused("ACCESS_DENIED", "create", { files: [{ path: "new", content: "x" }] });
  expect(await haft.ok("stat", { path: "new" })).toContain("link ->");
  await haft.ok("delete", { paths: ["new", "out"] });
  expect([haft.tree(), fs.readdirSync(outside)]).toEqual([{}, ["secret"]]);
});

test("a name stored decomposed is found by its composed spelling", async () => {
  const [nfc, nfd] = ["café", "cafe\u0301"];
  const top = temporaryFolder({ [`${nfd}/${nfd}.txt`]: "old" });
  const haft = await startHaft({ root: join(top, nfd), roots: [join(top, nfc)] });
  await haft.ok("edit", replace(`${nfc}.txt`, "old", "new"));
  await haft.ok("create", { files: [{ path: join(top, nfc, "b.txt"), content: "" }] });
  expect(fs.readdirSync(top)).toHaveLength(1);
  expect(fs.readdirSync(haft.root)).toHaveLength(2);
  expect(haft.text(`${nfd}.txt`)).toBe("new");
  expect(await haft.ok("find_files", { pattern: `${nfc}*` })).toContain(".txt");
  if (!LINUX) return;
  haft.write({ [`${nfc}.txt`]: "exact" });
  expect(await haft.ok("read", { path: `${nfc}.txt` })).toContain("exact");
});

test("a look-alike space is spelled out", async () => {
  const name = "Screenshot 9.41.00\u202fAM.png";
  const haft = await startHaft({ files: { [name]: "x" } });
  const typed = name.replace("\u202f", " ");
  expect(await haft.refused("NOT_FOUND", "read", { path: typed })).toContain(`${name} (with U+202F)`);
  expect(await haft.refused("NOT_FOUND", "move", { moves: [{ source: typed, destination: "b" }] })).toContain("U+202F");
  await haft.ok("move", { moves: [{ source: await haft.ok("list"), destination: "b" }] });
});

test.runIf(POSIX)("every printed path can be passed back", async () => {
  const names = [
    "a:b.txt",
    "new\nline",
    " lead",
    "trail ",
    '"quoted"',
    "~/x",
    "-dash",
    "tab\there",
    "C:\\x",
    "$(x) `y`",
    "esc\x1b[31m",
  ];
  const haft = await startHaft({ files: Object.fromEntries(names.map((name, index) => [name, `needle ${index};`])) });
  const found = (await haft.ok("find_files", { pattern: "*", type: "file" })).split("\n");
  expect(found).toHaveLength(names.length);
  expect((await haft.ok("search_text", { searchPattern: "needle", output: "files" })).split("\n")).toEqual(found);
  const texts = await haft.ok("read", { paths: found });
  for (const index of names.keys()) expect(texts).toContain(`needle ${index};`);
  await haft.ok("read", { path: pathToFileURL(haft.path("-dash")).href });
});

test.runIf(POSIX)("no path reaches outside the roots", SLOW, async () => {
  const top = temporaryFolder({
    "root/in/a": "inside",
    "root/up": { link: ".." },
    "root/in/side": { link: "../../outside" },
    "root/dangling": { link: "../outside/none" },
    "root/loop": { link: "loop" },
    "root-2/a": "SECRET",
    "outside/a": "SECRET",
    "outside/SECRET-name": "",
    "outside/back": { link: "../root" },
  });
  const haft = await startHaft({
    root: join(top, "root"),
    flags: ["--confirm", "never"],
    env: { HOME: join(top, "outside") },
  });
  const outside = () => Object.entries(snapshot(top)).filter(([name]) => !name.startsWith("root/"));
  const before = outside();
  const name = fc.constantFrom(
    "..",
    ".",
    "",
    "in",
    "a",
    "up",
    "side",
    "dangling",
    "loop",
    "outside",
    "root",
    "root-2",
    "back",
    "%2e%2e",
    "SECRET-nam",
  );
  const path = fc
    .tuple(fc.constantFrom("", "~/", `${top}/`, `file://${top}/root/`), fc.array(name, { minLength: 1, maxLength: 5 }))
    .map(([start, names]) => start + names.join("/"));
  const property = fc.asyncProperty(path, async (path) => {
    const texts = [
      await haft.call("read", { path }),
      await haft.call("list", { path, maxDepth: 3 }),
      await haft.call("search_text", { path, searchPattern: "ECRE" }),
      await haft.call("diff", { a: path, bText: "" }),
    ];
    for (const text of texts) expect(text).not.toMatch(/SECRET(?!-nam\b)|unexpectedly/);
    for (const [tool, args] of [
      ["create", { files: [{ path, content: "x", overwrite: true }] }],
      ["move", { moves: [{ source: "in/a", destination: path }], overwrite: true }],
      ["delete", { paths: [path], recursive: true }],
    ]) {
      const changed = (await haft.call(tool, args)).startsWith("change");
      expect(outside()).toEqual(before);
      if (changed) await haft.ok("undo");
    }
  });
  await fc.assert(property, { numRuns: 150 });
});

test.runIf(POSIX)("a pipe gets a prompt error, and later calls still answer", async () => {
  const haft = await startHaft({ files: { a: "a" } });
  execFileSync("mkfifo", [haft.path("p")]);
  for (const [tool, args] of [
    ["read", { path: "p" }],
    ["edit", replace("p", "a", "b")],
    ["stat", { path: "p", checksum: "md5" }],
    ["search_text", { path: "p", searchPattern: "a" }],
    ["create", { files: [{ path: "p", content: "", overwrite: true }] }],
  ]) {
    expect(await haft.refused("INVALID_INPUT", tool, args)).toContain("not a regular file");
  }
  await haft.ok("read", { path: "a" });
});
