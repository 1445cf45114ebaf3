// @module-tag slow
import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { COMMIT_ALL, copyOf, expectSameTree, startWithCommands } from "../support/commands.ts";
import { temporaryFolder } from "../support/files.ts";
import { replace, runHaft, startHaft } from "../support/haft.ts";
import {
  LINUX,
  testWithGit,
  testWithLimits,
  testWithMounts,
  testWithSandbox,
  UNPRIVILEGED,
  withMounts,
} from "../support/machine.ts";

const PROJECT = {
  "src/a.js": "one\n",
  "src/b.js": "two\n",
  ".gitignore": ".env\nnode_modules/\n*.bin\n",
  "README.md": "hello\n",
};
const until = (name) => `until [ -e '${name}' ]; do sleep 0.01; done`;
const appears = (path) => vi.waitFor(() => expect(fs.existsSync(path)).toBe(true), 10_000);

async function unsavedWorkComesBack(flags) {
  const setUp = `${COMMIT_ALL}; echo unsaved >> src/a.js; echo draft > draft.md; echo KEY=hunter2hunter2 > .env`;
  const haft = await startWithCommands({ files: PROJECT, setUp, flags });
  const copy = copyOf(haft.root);
  const hasSandbox = flags.includes("--sandbox");
  const text = await haft.run(`git checkout -q . && git clean -qfdx${hasSandbox ? " -e .env" : ""}`);
  expect(text.replace(/^The sandbox.*\n/, "")).toBe(
    `change 1: deleted draft.md; edited src/a.js${hasSandbox ? "" : "; 1 sensitive file, not shown"}\nexit 0`,
  );
  const history = runHaft(["history"], { stateDir: haft.stateDir, cwd: haft.root }).stdout;
  expect(history).toMatch(/exec `git checkout -q \. && git clean[\s\S]*\n-unsaved\n/);
  const shown = [
    history,
    await haft.ok("diff", { since: "start" }),
    await haft.ok("undo", { dryRun: true }),
    await haft.ok("undo"),
  ];
  expect(shown.join("\n")).not.toMatch(/hunter2|KEY/);
  expectSameTree(haft.root, copy);
}

describe.runIf(LINUX)("a command is a change", () => {
  testWithGit("unsaved work, a draft and .env come back, and the secret is never shown", () =>
    unsavedWorkComesBack([]),
  );
  testWithSandbox("so they do in the sandbox", () => unsavedWorkComesBack(["--sandbox"]));

  testWithGit("files, modes and links come back though .git is gone, and Haft writes nothing in it", async () => {
    const setUp = `${COMMIT_ALL}; chmod 755 src/a.js; ln -s src/a.js link; ln src/b.js twin; mkdir -m 700 empty`;
    const haft = await startWithCommands({ files: PROJECT, setUp });
    const [copy, stamps] = [copyOf(haft.root), haft.sh("find .git -printf '%p %C@\\n'")];
    expect(await haft.run("true")).toBe("exit 0");
    expect(haft.sh("find .git -printf '%p %C@\\n'")).toBe(stamps);
    expect(await haft.run("rm -rf ./* .[a-z]*")).toMatch(
      /^change 1: deleted .*\nNot covered by undo: \.git\/\nexit 0$/,
    );
    expect(await haft.ok("undo")).toContain("Not covered by undo: .git/");
    expectSameTree(haft.root, copy);
    expect(haft.sh("stat -c %h twin")).toBe("2\n");
  });

  test("the root itself comes back", async () => {
    const haft = await startWithCommands({ files: PROJECT });
    const copy = copyOf(haft.root);
    await haft.run('rm -rf "$PWD"');
    await haft.ok("undo");
    expectSameTree(haft.root, copy);
    expect(await haft.run("echo x > src/a.js")).toBe("change 3: edited src/a.js\nexit 0");
  });

  testWithGit("a moved HEAD is told, and the git command that undo names puts it back", async () => {
    const setUp = `${COMMIT_ALL}; git switch -qc other; echo other > src/a.js; git commit -qam other; git switch -q main; git pack-refs --all; echo unsaved >> README.md`;
    const haft = await startWithCommands({ files: PROJECT, setUp });
    const state = () => haft.sh("git status --porcelain=2 --branch");
    const before = state();
    for (const command of ["git switch -q other", "git reset -q --hard other", "git switch -q --detach other"]) {
      expect(await haft.run(command)).toMatch(/^change \d+: edited .*\nHEAD moved: \w+ -> \w+\nexit 0$/);
      haft.sh(/Undo restores files only; to move it back: (.*)/.exec(await haft.ok("undo"))[1]);
      expect(state()).toBe(before);
    }
  });

  testWithGit("ignored folders cost nothing; what git tracks in one, or was covered before, comes back", async () => {
    const files = { ...PROJECT, "node_modules/kept.js": "kept\n", "node_modules/late.js": "late\n" };
    const haft = await startWithCommands({ files, setUp: `${COMMIT_ALL}; git add -f node_modules/kept.js` });
    expect(
      await haft.run(
        "mkdir -p p/node_modules; echo x > p/node_modules/i.js; echo x > node_modules/j.js; echo {} > p/lock",
      ),
    ).toBe("change 1: created p/lock\nNot covered by undo: p/node_modules/\nexit 0");
    const copy = copyOf(haft.root);
    await haft.run("echo src >> .gitignore; git rm -rq --cached src; rm node_modules/kept.js");
    await haft.run("rm -r src");
    await haft.ok("undo", { since: "2" });
    expectSameTree(haft.root, copy);
  });

  testWithGit("undo never deletes what has only come into view, or in from an uncovered place", async () => {
    const haft = await startWithCommands({
      files: { ".gitignore": "data/\n", "data/a": "a", "data/r/x": "x" },
      setUp: COMMIT_ALL,
    });
    expect(await haft.run("sleep 0.03; : > .gitignore; echo n > data/new")).toMatch(
      /^change 1: edited .gitignore; created data\/new\n/,
    );
    await haft.ok("undo");
    haft.write({ "data/mine": "mine" });
    expect(await haft.run(": > .gitignore")).toMatch(/^change 3: edited .gitignore\n/);
    await haft.ok("undo");
    haft.write({ "data/only/copy": "x" });
    await haft.run("sleep 0.05");
    expect(await haft.run("mv data/only results; sed -i.bak s/none// .gitignore")).toBe(
      "change 5: created .gitignore.bak\nNot covered by undo: results/\nexit 0",
    );
    await haft.ok("undo");
    expect(haft.sh("find * -type f | sort")).toBe("data/a\ndata/mine\ndata/r/x\nresults/copy\n");
  });

  testWithGit("a nested repository's HEAD is told too, and a rebase that has stopped is left", async () => {
    const inner = `${COMMIT_ALL}; git switch -qc other; echo 1 > f; git commit -qam 1; git switch -q main; echo 2 > f; git commit -qam 2`;
    const haft = await startWithCommands({ files: { "in ner/f": "0" }, setUp: `cd 'in ner'; ${inner}` });
    const before = haft.sh("cd 'in ner'; git status");
    expect(await haft.run("cd 'in ner'; git rebase other")).toMatch(/\nHEAD moved in in ner: main -> \w+\nexit 1$/);
    haft.sh(/to move it back: (.*)/.exec(await haft.ok("undo"))[1]);
    expect(haft.sh("cd 'in ner'; git status")).toBe(before);
  });

  test("a save of the same size just before the command is what comes back", async () => {
    const haft = await startWithCommands({ files: { a: "0000" } });
    for (let round = 10; round < 30; round++) {
      fs.writeFileSync(haft.path("a"), `me${round}`);
      await haft.run(`printf it${round} > a`);
      await haft.ok("undo");
      expect(haft.text("a")).toBe(`me${round}`);
    }
  });

  test("renames read as moves, and undo deletes nothing that was only renamed", async () => {
    const haft = await startWithCommands({
      files: { ...PROJECT, "node_modules/i.js": "i", ".git/HEAD": "x" },
      setUp: "truncate -s 60M big",
    });
    expect(await haft.run("mv src lib; mv node_modules nm; mv big large; mv .git old; chmod 700 README.md")).toBe(
      "change 1: moved big -> large, src/ -> lib/, node_modules/ -> nm/; edited README.md (mode 700)\nNot covered by undo: .git/\nexit 0",
    );
    await haft.ok("undo");
    expect(haft.sh("ls -d big src/a.js node_modules/i.js old/HEAD; stat -c %a README.md")).toBe(
      "big\nnode_modules/i.js\nold/HEAD\nsrc/a.js\n644\n",
    );
  });

  test("a huge file is not copied, and undo can remove it", async () => {
    const haft = await startWithCommands({ answer: () => true, setUp: "truncate -s 60M old" });
    expect(await haft.run("truncate -s 5G huge; echo more >> old")).toBe(
      "change 1: created huge\nNot covered by undo: old\nexit 0",
    );
    await haft.ok("undo");
    expect(fs.readdirSync(haft.root)).toEqual(["old"]);
    expect(Number.parseInt(haft.sh(`du -sk '${haft.stateDir}'`), 10)).toBeLessThan(2000);
  });

  test("a later edit is never overwritten without force", async () => {
    const haft = await startWithCommands({ files: PROJECT });
    await haft.run("sed -i s/o/0/ src/*.js");
    haft.write({ "src/b.js": "mine\n" });
    await haft.refused("STALE", "undo");
    await haft.ok("undo", { force: true });
    expect(haft.text("src/b.js")).toBe("two\n");
  });

  test("no file is in two changes, and what cannot be told apart is said to be so", async () => {
    const haft = await startWithCommands({ files: PROJECT });
    const [other, signals] = [await startWithCommands({ root: haft.root, stateDir: haft.stateDir }), temporaryFolder()];
    const slow = haft.run(`echo 1 > early; ${until(join(signals, "go"))}; echo 1 > late`);
    await appears(haft.path("early"));
    await other.ok("edit", { files: [replace("src/a.js", "one", "edited")] });
    await other.ok("move", { moves: [{ source: "README.md", destination: "doc/README.md" }] });
    expect(await other.run("echo 2 > quick")).toMatch(/^change 3: created quick\nAnother command ran at the same time/);
    fs.writeFileSync(join(signals, "go"), "");
    expect(await slow).toMatch(/^change 4: created early, late\nAnother command ran at the same time/);
  });

  test("a process that outlasts its call is recorded at its end, and a background one never", async () => {
    const haft = await startWithCommands({ flags: ["--max-call-time", "1s"] });
    const go = join(temporaryFolder(), "go");
    expect(await haft.run(`${until(go)}; echo 1 > late`)).toBe("process p1");
    fs.writeFileSync(go, "");
    expect(await haft.ok("process_status", { id: "p1", waitMs: 900 })).toBe("change 1: created late\nexit 0");
    await haft.run("echo 1 > served; sleep 100", { background: true });
    await appears(haft.path("served"));
    haft.write({ mine: "mine" });
    expect(await haft.ok("process_kill", { id: "p2" })).not.toContain("change");
    expect(await haft.ok("undo", { since: "start" })).toBe(
      "change 2\nundid yours since start\ndeleted late\nChanged by others, and left: mine, served",
    );
  });

  test("a time-out names its change, an operation makes one, and --no-command-undo none", async () => {
    const haft = await startWithCommands({ files: PROJECT, flags: ["--ops", "--confirm", "never"] });
    expect(await haft.call("exec", { command: "rm README.md; sleep 9", timeoutMs: 300 })).toContain(
      "\nchange 1: deleted README.md",
    );
    expect(await haft.ok("ops_change", { steps: [{ op: "chmod", args: { path: "src/a.js", mode: "600" } }] })).toBe(
      "change 2: edited src/a.js (mode 600)",
    );
    const plain = await startWithCommands({ files: PROJECT, flags: ["--no-command-undo"] });
    expect(await plain.run("rm README.md")).toBe("exit 0");
    expect(fs.existsSync(join(plain.stateDir, "snapshots.db"))).toBe(false);
  });

  test("denied files are neither copied nor named, and a command's secret is not stored", async () => {
    const haft = await startWithCommands({
      files: { "private/x": "x", a: "a" },
      flags: ["--deny", "private"],
      env: { MY_TOKEN: "hunter2hunter2" },
    });
    expect(await haft.run("rm -r private a # hunter2hunter2")).toBe(
      "change 1: deleted a\nNot covered by undo: 1 sensitive or denied\nexit 0",
    );
    expect(haft.sh(`cat '${haft.stateDir}'/*.db* | grep -ac -e hunter2 -e private/x || true`)).toBe("0\n");
  });

  test("if Haft is killed, the next process records the command, without what the person has written since", async () => {
    const haft = await startWithCommands({ files: PROJECT });
    haft.run("rm -r src; touch began; sleep 100").catch(() => {});
    await appears(haft.path("began"));
    process.kill(haft.pid, "SIGKILL");
    await new Promise((resolve) => setTimeout(resolve, 3500));
    haft.write({ "README.md": "mine\n" });
    const next = await startHaft({ root: haft.root, stateDir: haft.stateDir });
    expect(await next.ok("undo", { change: 1 })).toContain("Haft ended while it ran");
    expect(haft.sh("cat README.md src/*; ls")).toBe("mine\none\ntwo\nREADME.md\nsrc\n");
  });

  test("what only another process may read stays out of a command's change", async () => {
    const haft = await startWithCommands({ files: { "private/x": "x", a: "a" }, flags: ["--deny", "private"] });
    const [wider, go] = [await startHaft({ root: haft.root, stateDir: haft.stateDir }), join(temporaryFolder(), "go")];
    await wider.ok("checkpoint", { name: "before" });
    const running = haft.run(`rm a private/x; touch '${go}.ready'; ${until(go)}`);
    await appears(`${go}.ready`);
    await wider.ok("checkpoint", { name: "during" });
    fs.writeFileSync(go, "");
    expect(await running).toBe("change 1: deleted a\nNot covered by undo: 1 sensitive or denied\nexit 0");
    await haft.ok("undo");
  });

  test("read-only folders and files come back where modes bind", async () => {
    const haft = await startWithCommands({ files: PROJECT, prefix: UNPRIVILEGED });
    const copy = copyOf(haft.root);
    await haft.run("echo x > src/a.js; touch src/new; chmod -R a-w src");
    await haft.ok("undo");
    expectSameTree(haft.root, copy);
    expect(await haft.run("mkdir shut; touch shut/a; chmod 600 shut")).toBe("Not covered by undo: shut/\nexit 0");
    expect(await haft.run("chmod 700 shut")).not.toContain("change");
  });
});

describe.runIf(LINUX)("bad conditions", () => {
  test("more events than the kernel's queue holds", async () => {
    const haft = await startWithCommands({ files: PROJECT });
    const copy = copyOf(haft.root);
    const flood = Number(fs.readFileSync("/proc/sys/fs/inotify/max_queued_events", "utf8"));
    const noise = `i=0; while [ $i -lt ${flood} ]; do : > x; : > y; i=$((i+1)); done; rm x y`;
    expect(await haft.run(`kill -STOP ${haft.pid}; ${noise}; echo lost > src/a.js; kill -CONT ${haft.pid}`)).toBe(
      "change 1: edited src/a.js\nexit 0",
    );
    await haft.ok("undo");
    expectSameTree(haft.root, copy);
  });

  testWithLimits("no watches left", async () => {
    const prefix = ["unshare", "-r", "sh", "-c", 'echo 1 > /proc/sys/user/max_inotify_watches; exec "$@"', "sh"];
    const haft = await startWithCommands({ files: PROJECT, prefix });
    await haft.run("true");
    haft.write({ "src/b.js": "mine\n" });
    expect(await haft.run("echo x > src/a.js")).toBe("change 1: edited src/a.js\nexit 0");
  });

  testWithMounts("a full disk stops no command, and its change is recorded once there is room", async () => {
    const stateDir = temporaryFolder();
    const haft = await startWithCommands({
      files: PROJECT,
      stateDir,
      prefix: withMounts(`mount -t tmpfs -o size=4m none '${stateDir}'`),
    });
    const filler = `/proc/${haft.pid}/root${stateDir}/filler`;
    expect(await haft.run(`rm src/a.js; cat /dev/zero > '${stateDir}/filler' 2>/dev/null`)).toMatch(
      /^Its changes are not recorded yet: .*full/,
    );
    expect(await haft.run("echo ran")).toMatch(/^ran\nNot covered by undo: .*full.*\nexit 0$/);
    fs.rmSync(filler);
    await haft.ok("undo");
    expect(haft.text("src/a.js")).toBe("one\n");
  });

  test("storage is compressed, grows only with what changes, and keeps to its budget", async () => {
    const haft = await startWithCommands({
      setUp: "seq 1500000 > numbers; cp numbers again",
      flags: ["--snapshot-max-size", "20MB"],
    });
    const size = () =>
      Number(/snapshots: ([\d.]+) MB/.exec(runHaft(["doctor", haft.root], { stateDir: haft.stateDir }).stdout)[1]);
    await haft.ok("checkpoint", { name: "old" });
    const first = size();
    expect(first).toBeLessThan(fs.statSync(haft.path("numbers")).size / 2e6);
    await haft.run("touch numbers; echo 1 > small");
    expect(size()).toBeLessThan(first + 0.2);
    for (let round = 0; round < 30; round++) await haft.run("head -c 2000000 /dev/urandom > noise");
    expect(size()).toBeLessThan(23);
    expect(await haft.ok("checkpoint")).toBe("No checkpoints.");
    expect(await haft.refused("NOT_FOUND", "undo", { change: 3, force: true })).toContain("no longer kept");
    await haft.ok("undo");
    await haft.run("for n in 1 2 3 4 5 6 7 8; do head -c 5000000 /dev/urandom > z$n; done");
    expect(await haft.run("rm z*")).toMatch(/^change \d+: deleted z.*\nNot covered by undo: z\d/);
  });
});
