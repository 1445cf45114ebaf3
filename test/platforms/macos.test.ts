// Haft's branches for macOS, run on Linux. This shows that they work as written, and not that macOS agrees.
import fs from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { HAFT, startHaft } from "../support/haft.ts";
import { LINUX, SLOW } from "../support/machine.ts";

function builtForMac() {
  const folder = fs.mkdtempSync(join(dirname(HAFT), "../node_modules/.cache/haft/mac-"));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  fs.cpSync(dirname(HAFT), folder, { recursive: true });
  // The names of native packages keep the real platform.
  for (const path of fs
    .readdirSync(folder)
    .filter((name) => name.endsWith(".js"))
    .map((name) => join(folder, name)))
    fs.writeFileSync(path, fs.readFileSync(path, "utf8").replace(/(?<!\$\{)process\.platform/g, '"darwin"'));
  return join(folder, "haft.js");
}

test.runIf(LINUX)("with no /proc, named pipes or exact events, commands, searches and undo hold", SLOW, async () => {
  const haft = await startHaft({ entry: builtForMac(), files: { "d/a.txt": "old\n" }, flags: ["--shell"] });
  const run = (command, more) => haft.ok("exec", { command, ...more });
  expect(await run("echo 1; echo 2 >&2; echo 3")).toBe("1\n2\n3\nexit 0");
  expect(await run("test -S /dev/stdout && seq 300000")).toMatch(/\n300000\nexit 0/);
  const late = await haft.call("exec", { command: "sleep 99 & echo id $!; wait", timeoutMs: 500 });
  expect(await run(`ps -o stat= -p ${/^TIMEOUT.*id (\d+)/s.exec(late)[1]} | grep -v Z`)).toBe("exit 1");
  for (let round = 0; round < 10; round++) {
    expect(await run(`mkdir -p d/${round}; echo ${round} >d/${round}/b; echo new${round} >d/a.txt`)).toMatch(
      /change \d+/,
    );
    expect(await haft.ok("search_text", { searchPattern: "new" })).toContain(`1:new${round}`);
    await haft.ok("undo");
    expect([haft.text("d/a.txt"), fs.readdirSync(join(haft.root, "d"))]).toEqual(["old\n", ["a.txt"]]);
  }
  await haft.ok("replace_text", { searchPattern: "old", replacement: "new" });
  expect(haft.text("d/a.txt")).toBe("new\n");
});
