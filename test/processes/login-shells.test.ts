import { execSync } from "node:child_process";
import { expect, test } from "vitest";
import { startHaft } from "../support/haft.ts";
import { POSIX, testWithShells } from "../support/machine.ts";
import { startRemote } from "../support/remote.ts";

const SCRIPT = `x='a!b'; all='1 2'; : pkg[extra] ==; for n in $all; do echo "$x\\\\$n é"; done\npwd; exit 3`;
const expected = (folder) => `a!b\\1 é\na!b\\2 é\n${folder}\nexit 3`;

for (const name of ["fish", "tcsh", "nu", "zsh"])
  testWithShells(`commands are POSIX shell for a user of ${name}, here and on a host`, async () => {
    const shell = String(execSync(`command -v ${name}`)).trim();
    const haft = await startRemote({ server: { shell }, env: { SHELL: shell }, remoteFiles: { "a.txt": "needle" } });
    for (const tty of [false, true]) {
      expect(await haft.ok("exec", { command: SCRIPT, tty })).toBe(expected(haft.root));
      expect(await haft.run(SCRIPT, { tty, cwd: haft.far })).toBe(expected(haft.far));
    }
    expect(await haft.ok("search_text", { searchPattern: "needle", path: `prod:${haft.far}` })).toContain("1:needle");
    expect(await haft.run('echo "${ZSH_VERSION:+zsh}"')).toBe(name === "zsh" ? "zsh\nexit 0" : "exit 0");
  });

test.runIf(POSIX)("a program that is not on the PATH gets a hint", async () => {
  const haft = await startHaft({ flags: ["--shell"], env: { PATH: "/nowhere" } });
  expect(await haft.ok("exec", { command: "node -v" })).toMatch(/not found.*\n.*PATH .*nvm.*\nexit 127$/);
});
