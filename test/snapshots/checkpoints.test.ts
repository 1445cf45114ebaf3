import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { COMMIT_ALL, copyOf, expectSameTree, sh, startWithCommands } from "../support/commands.ts";
import { temporaryFolder } from "../support/files.ts";
import { replace, runHaft, runOnTerminal, startHaft } from "../support/haft.ts";
import { LINUX, SLOW, testWithGit, testWithTerminal } from "../support/machine.ts";

const FILES = { "a.txt": "a\n", "b.txt": "b\n", "c.txt": "c\n", "d/e.txt": "e\n" };
const edit = (haft, path, from, to) => haft.ok("edit", { files: [replace(path, from, to)] });

describe.runIf(LINUX)("a whole task", () => {
  testWithGit("diff shows everyone's changes as a patch that git takes back, and marks others'", async () => {
    const haft = await startWithCommands({ files: FILES, setUp: COMMIT_ALL });
    expect(await haft.ok("checkpoint", { name: "task" })).toBe("checkpoint task");
    await edit(haft, "a.txt", "a", "edited");
    await haft.run("echo more >> a.txt; echo ran > b.txt; rm d/e.txt; echo n > new.txt");
    haft.write({ "b.txt": "both\n", "c.txt": "mine\n" });
    const text = await haft.ok("diff", { since: "task" });
    expect(text.slice(0, text.indexOf("\n---")).split("\n")).toEqual([
      "edited a.txt +2 -1",
      "edited b.txt +1 -1 (also by others)",
      "edited c.txt +1 -1 (by others)",
      "deleted d/e.txt +0 -1",
      "created new.txt +1 -0",
    ]);
    expect(await haft.ok("diff", { since: "task", path: "d" })).toMatch(/^deleted d\/e.txt \+0 -1\n--- d\/e.txt\n/);
    const patch = join(temporaryFolder({ patch: `${text}\n` }), "patch");
    expect(haft.sh(`git apply -R -p0 '${patch}' && git status --porcelain`)).toBe("");
  });

  test("undo takes back one's own and ended connections' work, and leaves the person's and live ones'", async () => {
    const ended = await startHaft({ files: FILES, ownProcess: true });
    const { root, stateDir } = ended;
    await ended.ok("checkpoint", { name: "task" });
    await edit(ended, "a.txt", "a", "ended");
    await ended.client.close();
    const [haft, live] = [
      await startWithCommands({ root, stateDir, answer: () => true }),
      await startHaft({ root, stateDir }),
    ];
    await haft.run("mv d f; echo x >> f/e.txt");
    await edit(live, "b.txt", "b", "live");
    haft.write({ "c.txt": "mine\n" });
    expect(await haft.ok("undo", { since: "task", dryRun: true })).toMatch(/^dry run[\s\S]*\n-ended\n\+a\n/);
    expect(await haft.ok("undo", { since: "task", path: "a.txt" })).toMatch(
      /^change 4\nundid yours since task\nedited a.txt rev \w+$/,
    );
    expect(await haft.ok("undo", { since: "task" })).toMatch(/\nChanged by others, and left: [bc].txt, [bc].txt$/);
    expect(haft.sh("cat *.txt */*")).toBe("a\nlive\nmine\ne\n");
    await haft.refused("NOT_FOUND", "undo");

    await edit(haft, "c.txt", "mine", "agent");
    haft.write({ "c.txt": "mine again\n" });
    expect(await haft.refused("STALE", "undo", { since: "task" })).toContain("c.txt");
    expect(haft.questions).toEqual([]);
    await haft.ok("undo", { since: "task", force: true });
    expect(haft.questions).toEqual([expect.stringMatching(/Others changed [bc].txt, [bc].txt/)]);
    expect(haft.sh("cat *.txt */*")).toBe("a\nb\nc\ne\n");
  });

  test("what has been taken back already is no conflict, and an edit in a moved folder is marked", async () => {
    const haft = await startWithCommands({ files: FILES });
    await haft.run("echo x >> a.txt; mv b.txt moved");
    await haft.ok("undo", { since: "start" });
    haft.write({ "a.txt": "mine\n", "b.txt": "mine\n" });
    await haft.run("mv d f");
    haft.write({ "f/e.txt": "mine\n", "f/new": "mine\n" });
    expect(await haft.ok("diff", { since: 3 })).toContain(
      "created f/e.txt +1 -0 (also by others)\ncreated f/new +1 -0 (by others)\n",
    );
    await haft.ok("undo", { since: "start" });
    expect(haft.sh("cat a.txt b.txt d/*")).toBe("mine\n".repeat(4));
  });

  test("with no snapshot, since works from the journal, and names what others wrote", async () => {
    const haft = await startHaft({ files: FILES });
    await haft.refused("NOT_FOUND", "diff", { since: "start" });
    const copy = copyOf(haft.root);
    await edit(haft, "d/e.txt", "e", "1");
    await haft.ok("move", { moves: [{ source: "d", destination: "f/g" }] });
    await edit(haft, "f/g/e.txt", "1", "2");
    await new Promise((resolve) => setTimeout(resolve, 20));
    for (const folder of [haft.root, copy]) fs.writeFileSync(join(folder, "c.txt"), "mine\n");
    expect(await haft.ok("diff", { since: 3 })).toMatch(
      /^edited f\/g\/e.txt \+1 -1\n[\s\S]*\nAlso changed by others, before any snapshot: c.txt$/,
    );
    await haft.ok("undo", { since: "start" });
    expectSameTree(haft.root, copy);
    expect(fs.existsSync(join(haft.stateDir, "snapshots.db"))).toBe(false);
  });

  test("checkpoints belong to their project, and a name that is used again moves", async () => {
    const haft = await startHaft({ files: FILES });
    await haft.ok("checkpoint", { name: "one" });
    await edit(haft, "a.txt", "a", "1");
    for (const name of ["two", "one"]) await haft.ok("checkpoint", { name });
    expect(await haft.ok("checkpoint")).toMatch(/^one \S+.*\ntwo \S+.*$/);
    expect(await haft.ok("diff", { since: "one" })).toBe("No file differs.");
    for (const name of ["start", "12", "a\nb"]) await haft.refused("INVALID_INPUT", "checkpoint", { name });
    expect(await haft.refused("NOT_FOUND", "undo", { since: "three" })).toContain("Pass one, two, a change number");
    expect(await (await startHaft({ stateDir: haft.stateDir })).ok("checkpoint")).toBe("No checkpoints.");
  });

  testWithGit("changes takes a checkpoint before a git ref of that name", SLOW, async () => {
    const haft = await startWithCommands({
      files: { "a.ts": "export function f() {}\n", "d/b.ts": "export const b = 1;\n" },
      setUp: COMMIT_ALL,
    });
    await haft.run("echo 'export function g() {}' >> a.ts");
    await haft.ok("checkpoint", { name: "main" });
    await haft.run("echo 'export function h() {}' >> a.ts; mv d e");
    expect(await haft.ok("changes", { since: "main" })).toBe("exports a.ts: +h\nmoved d/b.ts -> e/b.ts");
    expect(await haft.ok("changes", { since: "start" })).toContain("a.ts: +g +h");
  });

  testWithTerminal("the person sees and takes back whatever has made the changes", SLOW, () => {
    const options = { cwd: temporaryFolder({ ...FILES, "package.json": "{}" }), stateDir: temporaryFolder() };
    const copy = copyOf(options.cwd);
    expect(runHaft(["checkpoint", "before"], { ...options, cwd: join(options.cwd, "d") }).stdout).toBe(
      "checkpoint before\n",
    );
    sh(options.cwd, "rm -r d; echo x > a.txt");
    expect(runHaft(["diff"], options).stdout).toMatch(/^edited a.txt \+1 -1 \(outside Haft\)\n[\s\S]*\n-a\n\+x\n/);
    const undo = ["undo", "--since", "before"];
    expect(runHaft(undo, options)).toMatchObject({ status: 1, stdout: expect.stringContaining("pass --yes") });
    expect(runOnTerminal(undo, { ...options, input: "n\n" })).toMatch(/edit .*a\.txt[\s\S]*DECLINED/);
    expect(fs.existsSync(join(options.cwd, "d"))).toBe(false);
    expect(runHaft([...undo, "--yes"], options).status).toBe(0);
    expectSameTree(options.cwd, copy);
  });

  test.for([
    ["claude-code", ".claude/settings.local.json", "UserPromptSubmit"],
    ["codex", ".codex/hooks.json", "UserPromptSubmit"],
    ["gemini", ".gemini/settings.json", "BeforeAgent"],
  ])(
    "install --hooks for %s adds a silent hook beside the user's own, and takes it out again",
    SLOW,
    ([client, file, event]) => {
      const own = { hooks: [{ type: "command", command: "mine" }] };
      const cwd = temporaryFolder({
        [file]: JSON.stringify({ hooks: { [event]: [own] } }, null, 2),
        "package.json": "{}",
      });
      const options = { cwd, stateDir: temporaryFolder(), env: { HOME: temporaryFolder() } };
      const install = (...more) =>
        runHaft(["install", client, "--project", "--state-dir", options.stateDir, ...more], options).stdout;
      const groups = () => JSON.parse(fs.readFileSync(join(cwd, file), "utf8")).hooks[event];
      install("--hooks");
      expect(install("--hooks")).toBe("All is in place already.\n");
      expect(groups()).toEqual([own, expect.anything()]);
      expect(sh(cwd, groups()[1].hooks[0].command)).toBe("");
      expect(sh("/", groups()[1].hooks[0].command)).toBe("");
      expect(runHaft(["checkpoint"], options).stdout).toMatch(/^prompt .*\nprompt-\d\d-\d\d-\d{6} /);
      for (const flags of [
        ["--deny", "private"],
        ["--hooks", "--shell"],
      ]) {
        install(...flags);
        expect(groups()[1].hooks[0].command).toMatch(/--deny.private/);
      }
      install("--remove");
      expect(groups()).toEqual([own]);
    },
  );
});
