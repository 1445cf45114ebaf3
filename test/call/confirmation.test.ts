import fs from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { temporaryFolder } from "../support/files.ts";
import { PROTOCOLS, replace, runHaft, runOnTerminal, startHaft } from "../support/haft.ts";
import { testWithTerminal } from "../support/machine.ts";

const FILES = { a: "old\n", b: "old\n", "d/x": "12345" };
const overwrite = (path, content = "new\n") => ({ files: [{ path, content }] });

describe.for(PROTOCOLS)("on %s", (protocol) => {
  test("the question shows what will happen; yes runs it, no runs nothing", async () => {
    let yes = false;
    const haft = await startHaft({ protocol, files: FILES, answer: () => yes });
    await haft.refused("DECLINED", "create", overwrite("a"));
    await haft.refused("DECLINED", "delete", { paths: ["d"], recursive: true });
    yes = true;
    await haft.ok("create", overwrite("a"));
    await haft.ok("delete", { paths: ["d"], recursive: true, permanent: true });
    await haft.ok("edit", replace("b", "old", "new"));
    expect(Object.values(haft.tree()).map((entry) => entry.slice(4))).toEqual(["new\n", "new\n"]);
    expect(haft.questions).toHaveLength(4);
    expect(haft.questions[0]).toMatch(/^test client wants to run create:.*would be overwritten.*-old\n\+new$/s);
    expect(haft.questions[3]).toContain(`delete ${haft.path("d")}/ (1 file, 5 B)\n`);
    expect(haft.questions[3]).toContain("cannot be undone");
  });

  test("a change made while the user thinks is not overwritten, and no lock is held meanwhile", async () => {
    const haft = await startHaft({
      protocol,
      files: FILES,
      answer: () => other.ok("edit", replace("a", "old", "theirs")),
    });
    const other = await startHaft({ root: haft.root, stateDir: haft.stateDir });
    expect(await haft.call("create", overwrite("a"))).toMatch(/^STALE/);
    expect(haft.text("a")).toBe("theirs\n");
  });

  test("a grant opens one folder, to one caller, for what was asked", async () => {
    const outside = temporaryFolder({ "d/f": "text", "d/.env": "s", "other/f": "x" });
    let yes = true;
    const haft = await startHaft({ protocol, answer: () => yes });
    const path = join(outside, "d/f");
    expect(await haft.ok("read", { paths: [path, path] })).toContain("text");
    await haft.ok("list", { path: join(outside, "d") });
    expect(haft.questions).toEqual([expect.stringContaining(`read files in ${join(outside, "d")}`)]);
    await haft.ok("edit", replace(path, "text", "new"));
    expect(haft.questions[1]).toContain("read and change");
    yes = false;
    await haft.refused("DECLINED", "read", { path: join(outside, "other/f") });
    for (const never of [join(outside, "d/.env"), join(homedir(), "x"), "/"])
      await haft.refused("ACCESS_DENIED", "read", { path: never });
    expect(haft.questions).toHaveLength(3);
    await (await startHaft({ protocol, stateDir: haft.stateDir })).refused("ACCESS_DENIED", "read", { path });
  });
});

test("--confirm changes asks before every change; never asks nothing and grants nothing", async () => {
  const strict = await startHaft({ files: FILES, flags: ["--confirm", "changes"], answer: () => false });
  await strict.refused("DECLINED", "edit", replace("a", "old", "\x1b[2Jnew"));
  expect(strict.questions[0]).toContain("+\\u001b[2Jnew");
  await strict.ok("edit", { ...replace("a", "old", "new"), dryRun: true });
  const loose = await startHaft({ files: FILES, flags: ["--confirm", "never"], answer: () => true });
  await loose.ok("create", overwrite("a"));
  await loose.refused("ACCESS_DENIED", "list", { path: strict.root });
  expect(loose.questions).toEqual([]);
});

test("a confirmation cannot be forged, replayed, or moved to other arguments or another caller", async () => {
  const options = {
    protocol: PROTOCOLS[1],
    files: FILES,
    answer: () => true,
    clientOptions: { inputRequired: { autoFulfill: false } },
  };
  const haft = await startHaft(options);
  const other = await startHaft({ ...options, root: haft.root, stateDir: haft.stateDir });
  const send = (server, args, extra) =>
    server.client.callTool({ name: "delete", arguments: args, ...extra }, { allowInputRequired: true });
  const args = { paths: ["a"], permanent: true };
  const { requestState } = await send(haft, args);
  const yes = (state = requestState) => ({
    requestState: state,
    inputResponses: { confirm: { action: "accept", content: {} } },
  });
  const invalid = { isError: true, content: [{ type: "text", text: expect.stringMatching(/^CONFIRMATION_REQUIRED/) }] };

  expect(await send(haft, args, yes("0".repeat(32)))).toMatchObject(invalid);
  expect(await send(haft, { ...args, paths: ["b"] }, yes())).toMatchObject(invalid);
  expect(await send(other, args, yes())).toMatchObject(invalid);
  expect(await send(haft, args, { inputResponses: yes().inputResponses })).toHaveProperty("requestState");
  expect(Object.keys(haft.tree())).toContain("a");
  expect((await send(haft, args, yes())).content[0].text).toMatch(/^change 1/);
  haft.write({ a: FILES.a });
  expect(await send(haft, args, yes())).toMatchObject(invalid);
  expect(fs.readdirSync(haft.root)).toEqual(["a", "b", "d"]);
});

testWithTerminal("haft approve lets the same call through once, for a client that cannot ask", async () => {
  const haft = await startHaft({ files: FILES });
  const approve = (input) => runOnTerminal(["approve"], { stateDir: haft.stateDir, input });
  expect(await haft.refused("CONFIRMATION_REQUIRED", "create", overwrite("a"))).toContain("haft approve");
  expect(runHaft(["approve"], { stateDir: haft.stateDir, input: "y\n" })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("needs a terminal"),
  });
  expect(approve("y\n")).toContain(`edit ${haft.path("a")}`);
  await haft.refused("CONFIRMATION_REQUIRED", "create", overwrite("a", "other"));
  await haft.ok("create", overwrite("a"));
  await haft.ok("undo");
  expect(approve("n\n")).toContain("Declined");
  await haft.refused("DECLINED", "create", overwrite("a", "other"));
  expect(approve("")).toContain("No call is waiting");
  await haft.refused("CONFIRMATION_REQUIRED", "create", overwrite("a"));
});

testWithTerminal("a call that needs both access and confirmation gets through two approvals", async () => {
  const path = join(temporaryFolder({ f: "old" }), "f");
  const haft = await startHaft();
  for (const code of ["ACCESS_DENIED", "CONFIRMATION_REQUIRED"]) {
    expect(await haft.refused(code, "create", overwrite(path))).toContain("haft approve");
    runOnTerminal(["approve"], { stateDir: haft.stateDir, input: "y\n" });
  }
  await haft.ok("create", overwrite(path));
  expect(fs.readFileSync(path, "utf8")).toBe("new\n");
  await haft.refused("ACCESS_DENIED", "create", overwrite(path));
});

describe.for(PROTOCOLS)("the form, under %s,", (protocol) => {
  const remove = ["delete", { paths: ["a"], permanent: true }];

  test.for([
    [{ action: "accept", content: { confirm: true } }, /^change 1/],
    [{ action: "accept" }, /^change 1/],
    [{ action: "accept", content: {} }, /^change 1/],
    [{ action: "accept", content: { confirm: false } }, /^DECLINED: The user said no/],
    [{ action: "cancel" }, /^DECLINED: .*haft approve/],
  ])("has one required field, and takes %j", async ([said, outcome]) => {
    const forms = [];
    const haft = await startHaft({ protocol, files: { a: "" }, answer: (_, form) => forms.push(form) && said });
    expect(await haft.call(...remove)).toMatch(outcome);
    expect(forms).toMatchObject([{ properties: { confirm: { type: "boolean" } }, required: ["confirm"] }]);
  });

  testWithTerminal("that a headless client declines can be approved in a terminal", async () => {
    const haft = await startHaft({ protocol, files: { a: "" }, answer: () => false });
    expect(await haft.refused("DECLINED", ...remove)).toContain("haft approve");
    runOnTerminal(["approve"], { stateDir: haft.stateDir, input: "y\n" });
    await haft.ok(...remove);
    expect(haft.tree()).toEqual({});
  });
});
