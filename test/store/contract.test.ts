/** What every `Store` must do. `open` gives one more process's view of the same store. */
import { hostname } from "node:os";
import { afterAll, describe, test as everywhere, expect, onTestFinished } from "vitest";
import { findChanges, IMAGE_CHUNK } from "../../src/store/changes.ts";
import { postgresStore } from "../../src/store/postgres/postgres-store.ts";
import { temporaryFolder } from "../support/files.ts";
import { embedded } from "../support/haft.ts";
import { testWithPostgres } from "../support/machine.ts";
import { startPostgres } from "../support/postgres.js";

const AUTHOR = {
  principal: "ann",
  caller: "c",
  client: "x",
  tool: "edit",
  roots: ["/p"],
  project: { path: "/p", identity: "1:2" },
};
const STEP = { path: "/p/a", before: { kind: "file", size: 1, hash: "h1" }, after: { kind: "folder" }, inPlace: false };
const bytesOf = async (store, hash, offset = 0) => Buffer.from(await store.images.read(hash, offset));

async function begin(store, token, { images = [], step = STEP, ...change } = {}) {
  expect(await store.locks.take({ token, keys: [step.path] })).toBeUndefined();
  return store.changes.record(
    token,
    { ...AUTHOR, permanent: false, size: 10, ...change },
    { images, steps: [[0, step]] },
  );
}

async function make(store, change) {
  const id = await begin(store, "t", change);
  await store.changes.finish(id, "done");
  return id;
}

async function found(store, filter = {}) {
  const ids = [];
  for await (const { id } of findChanges(store.changes, filter)) ids.push(id);
  return ids;
}

let postgres = null;
afterAll(() => postgres?.stop());

describe.for([
  ["sqliteStore", everywhere],
  ["isolatedStore", everywhere],
  ["postgresStore", testWithPostgres],
])("%s", ([kind, test]) => {
  async function stores() {
    const folder = temporaryFolder();
    if (kind === "postgresStore") {
      postgres ??= await startPostgres();
      postgres.sql("DROP SCHEMA IF EXISTS haft CASCADE");
    }
    const pair = [0, 1].map(() => (kind === "postgresStore" ? postgresStore(postgres.url) : embedded()[kind](folder)));
    onTestFinished(() => Promise.all(pair.map((store) => store.close())));
    return [...pair, folder];
  }

  test("an empty store has nothing", async () => {
    const [store, , folder] = await stores();
    expect([await found(store), await store.locks.unsettled(), await store.confirmations.waiting()]).toEqual([
      [],
      [],
      [],
    ]);
    expect([await store.changes.get(1), await store.queue.report(1)]).toEqual([undefined, undefined]);
    expect((await store.notes.all(folder)).notes.size).toBe(0);
  });

  test("a command is recorded once, by whichever process ends it, and is an orphan once its own has gone", async () => {
    const [one, two] = await stores();
    await one.commands.begin({ id: "c", at: 5, afterChange: 0, mark: {}, author: AUTHOR, command: "rm a" });
    expect(await two.commands.running()).toMatchObject([{ command: "rm a", beat: 5, isOrphan: false }]);
    await one.commands.beat();
    await one.close();
    expect(await two.commands.running()).toMatchObject([{ beat: expect.closeTo(Date.now(), -5), isOrphan: true }]);
    const change = { ...AUTHOR, permanent: false, size: 1, details: { command: "rm a" }, steps: [STEP] };
    expect([await two.commands.end("c", change), await two.commands.end("c", change)]).toEqual([1, undefined]);
    expect(await two.changes.get(1)).toMatchObject({ state: "done", details: { command: "rm a" } });
    expect([await two.changes.steps(1), await two.changes.lastSettled()]).toEqual([[STEP], 1]);
  });

  test("a snapshot's contents are images until pruning takes the log and the checkpoints that need them", async () => {
    const [one, two] = await stores();
    const [now, large] = [Date.now() * 1000, Buffer.alloc(IMAGE_CHUNK + 3, "abc")];
    const entry = (hash) => ({ item: { kind: "file", size: 1, hash }, identity: hash, changed: 0 });
    const save = (position, before, after, bytes) => {
      const entries = [{ path: "/p/d/a", before: before && entry(before), after: entry(after) }];
      const update = { position, entries, log: before ? entries : [], contents: [{ hash: after, bytes }] };
      return one.snapshots.save("/p", { ...update, isFirst: !before, isLast: true });
    };
    await expect(save(now, "h0", "h1", large)).rejects.toThrow("pruned");
    await save(now, undefined, "h1", large);
    const mark = { "/p": { position: now } };
    await one.snapshots.saveCheckpoint({ principal: "ann", project: "/p", name: "n", at: 1, afterChange: 0, mark });
    await save(now + 5, "h1", "h2", Buffer.alloc(0));
    expect(await two.snapshots.state("/p")).toEqual({ position: now + 5, floor: now });
    expect(await two.snapshots.entriesIn("/p", "/p/d")).toEqual(new Map([["a", entry("h2")]]));
    expect(await two.snapshots.log("/p", now, now + 5)).toEqual([
      { path: "/p/d/a", before: entry("h1"), after: entry("h2") },
    ]);
    expect([await two.snapshots.pathsOf("/p", ["h2"]), await two.snapshots.firstLook("/p", now + 1)]).toEqual([
      ["/p/d/a"],
      now + 5,
    ]);
    expect(await bytesOf(two, "h1", IMAGE_CHUNK)).toEqual(large.subarray(IMAGE_CHUNK));
    expect([(await two.snapshots.checkpoints("ann")).length, await two.snapshots.checkpoints("bob")]).toEqual([1, []]);
    await two.snapshots.prune(0, 1, now + 5);
    expect(await one.images.has("h1")).toBe(true);
    await two.snapshots.prune(0, 1, now + 6);
    expect([await one.images.has("h1"), await one.images.has("h2"), await one.snapshots.checkpoints()]).toEqual([
      false,
      true,
      [],
    ]);
  });

  test("a lock covers what is below it, and names its owner's machine", async () => {
    const [one, two] = await stores();
    await one.locks.take({ token: "a", keys: ["/p/d"] });
    for (const key of ["/p", "/p/d", "/p/d/e"])
      expect(await two.locks.take({ token: "b", keys: ["/q", key] })).toMatchObject({
        token: "a",
        isOrphan: false,
        owner: expect.stringContaining(`@${hostname()}`),
      });
    expect(await two.locks.take({ token: "b", keys: ["/q", "/p/dd"] })).toBeUndefined();
    await one.locks.release("a");
    expect(await two.locks.take({ token: "c", keys: ["/p/d"] })).toBeUndefined();
  });

  for (const how of ["ends", "gives up"])
    test(`an unfinished change whose owner ${how} goes to one other process`, async () => {
      const [one, two] = await stores();
      const id = await begin(one, "a");
      expect([await two.locks.unsettled(), await found(two)]).toEqual([[], []]);
      await (how === "ends" ? one.close() : one.locks.release("a"));
      const [orphan] = await two.locks.unsettled();
      expect(orphan).toMatchObject({ token: "a", change: id, isOrphan: true });
      expect([await two.locks.adopt(orphan), await two.locks.adopt(orphan)]).toEqual([true, false]);
      expect(await two.locks.unsettled()).toMatchObject([{ isOrphan: false }]);
      expect(await two.changes.steps(id)).toEqual([STEP]);
      await two.changes.forget(id);
      await two.locks.release("a");
      expect([await two.locks.unsettled(), await two.changes.get(id)]).toEqual([[], undefined]);
    });

  test("changes are found newest first, by author and path, and undoing an undo makes its change stand", async () => {
    const [one, two] = await stores();
    const first = await make(one);
    const other = await make(one, { principal: "bob", step: { ...STEP, path: "/p/ab" } });
    const undo = await make(two, { undoes: first });
    expect(await found(one, { touching: { path: "/p/a", separator: "/" } })).toEqual([undo, first]);
    expect([await found(one, { principal: "bob" }), await found(one, { standing: true })]).toEqual([[other], [other]]);
    await make(one, { undoes: undo });
    expect(await found(two, { standing: true })).toEqual([other, first]);
    for (let n = 0; n < 60; n++) await make(one);
    expect(await found(two)).toHaveLength(64);
  });

  test("changes are found by part of a path or a tool, and in groups", async () => {
    const [store] = await stores();
    const [first, other, last] = [
      await make(store),
      await make(store, { caller: "d", client: "y", step: { ...STEP, path: "/p/Deep/p" } }),
      await make(store),
    ];
    const touching = { path: "/p", separator: "/" };
    for (const filter of [{ client: "y" }, { touching, pathPart: "p" }, { text: "deep/" }])
      expect(await found(store, filter)).toEqual([other]);
    expect(await store.changes.groups({ touching })).toMatchObject([
      { first, last, count: 2 },
      { caller: "d", count: 1 },
    ]);
    expect(await store.changes.authors(other)).toMatchObject([{ principal: "ann", project: "/p" }]);
  });

  test("a renamed project takes its history along", async () => {
    const [store] = await stores();
    const [id, moved] = [await make(store), { path: "/new", identity: "1:2" }];
    expect(await store.changes.otherPlacesOf(moved)).toEqual(["/p"]);
    await store.changes.relocate("/p", moved);
    expect([await store.changes.isProject("/new"), await store.changes.isProject("/p")]).toEqual([true, false]);
    expect(await store.changes.steps(id)).toEqual([{ ...STEP, path: "/new/a" }]);
  });

  test("images come back whole, and go with the last change that uses them", async () => {
    const [one, two] = await stores();
    const images = [
      { hash: "small", bytes: Buffer.from("x") },
      { hash: "empty", bytes: Buffer.alloc(0) },
      { hash: "large" },
    ];
    const id = await make(one, { images });
    const chunk = Buffer.alloc(IMAGE_CHUNK, 7);
    await one.images.write("large", "u", 0, chunk);
    await one.images.write("large", "u", IMAGE_CHUNK, Buffer.from("end"));
    expect(await two.images.has("large")).toBe(false);
    await one.images.endWrite("large", "u", IMAGE_CHUNK + 3);
    expect((await bytesOf(two, "large")).equals(chunk)).toBe(true);
    const texts = [await bytesOf(two, "large", IMAGE_CHUNK), await bytesOf(two, "small"), await bytesOf(two, "empty")];
    expect(texts.map(String)).toEqual(["end", "x", ""]);
    await make(one, { images: [{ hash: "small" }] });
    await two.changes.prune(0, 15);
    expect((await one.changes.get(id)).state).toBe("pruned");
    expect([await one.images.has("small"), await one.images.has("large")]).toEqual([true, false]);
    await expect(one.images.read("large", 0)).rejects.toMatchObject({ code: "IO_ERROR" });
  });

  test("a confirmation is answered once, and taken once", async () => {
    const [one, two] = await stores();
    const asked = { principal: "ann", caller: "c", call: "k", subject: "{}", text: "?", state: "waiting" };
    const [replaced, ticket] = [await one.confirmations.add(asked), await one.confirmations.add(asked)];
    expect(await two.confirmations.waiting()).toMatchObject([{ ...asked, ticket }]);
    const answers = [];
    for (const each of [replaced, ticket, ticket]) answers.push(await two.confirmations.answer(each, "approved"));
    expect(answers).toEqual([false, true, false]);
    expect(await one.confirmations.about("c", "k")).toMatchObject([{ state: "approved" }]);
    expect((await Promise.all([one, two].map((store) => store.confirmations.take(ticket)))).sort()).toEqual([
      false,
      true,
    ]);
  });

  test("a caller's memory brings what was written after a position", async () => {
    const [one, two] = await stores();
    const { position } = await one.memory.exchange(
      "ann",
      [
        ["a", 1],
        ["b", { c: 2 }],
      ],
      0,
    );
    await two.memory.exchange("ann", [["b", null]], 0);
    await two.memory.exchange("bob", [["a", 9]], 0);
    expect((await one.memory.exchange("ann", [], position)).entries).toEqual([["b", null]]);
  });

  test("notes and summaries reach other processes", async () => {
    const [one, two, folder] = await stores();
    await one.notes.update(folder, "a", { summary: "s", lastHash: "h" });
    const { version } = await two.notes.all(folder);
    expect(await two.notes.all(folder, version)).toBeUndefined();
    expect(await one.notes.update(folder, "a", { importance: 3 })).toMatchObject({ summary: "s", importance: 3 });
    await one.notes.follow(folder, [["a", "b", "h2"]]);
    expect([...(await two.notes.all(folder, version)).notes]).toMatchObject([["b", { summary: "s", lastHash: "h2" }]]);

    await one.summaries.add(folder, "h", "summary", { value: "text", at: 5, base: null }, "model");
    await one.summaries.hold(folder, [["a", "h"]]);
    const { insights, holders } = await two.summaries.after(folder, { insights: 0, holders: 0 });
    expect([insights, holders]).toMatchObject([[{ hash: "h", value: "text", at: 5 }], [{ path: "a" }]]);
    await one.summaries.outdate(folder, ["h"]);
    const position = { insights: insights[0].id, holders: holders[0].id };
    expect(await two.summaries.after(folder, position)).toMatchObject({ insights: [{ at: -1 }], holders: [] });
  });

  test("the most urgent job is leased to one process, until that ends", async () => {
    const [one, two] = await stores();
    const requests = [1, 3, 2].map((priority) => ({
      path: `f${priority}`,
      kind: "summary",
      hash: `h${priority}`,
      priority,
      due: 0,
    }));
    expect(await one.queue.plan("p", "/p", requests, 2)).toBe(1);
    expect(await one.queue.take(["p"], 1, 60_000)).toMatchObject({ path: "f3" });
    expect(await two.queue.take(["p"], 1, 60_000)).toBeUndefined();
    await one.close();
    await two.queue.release(await two.queue.take(["p"], 1, 60_000));
    await two.queue.spend("/p", 2, 3);
    expect(await two.queue.report(9)).toMatchObject({ jobs: [{ path: "f2" }], counts: { waiting: 1, running: 0 } });
    expect(await two.queue.spentToday()).toBe(5);
  });
});
