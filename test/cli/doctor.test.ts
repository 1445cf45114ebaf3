import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { temporaryFolder } from "../support/files.ts";
import { HAFT, runHaftAside } from "../support/haft.ts";
import { startLlm } from "../support/llm.ts";
import { testWithMounts, testWithSandbox, testWithSshd, withMounts } from "../support/machine.ts";
import { configFile, startServer } from "../support/remote.ts";

const doctor = (args, home = temporaryFolder()) =>
  runHaftAside(["doctor", ...args], { cwd: home, env: { HOME: home, USERPROFILE: home } });

test("a sound setup passes every check", async () => {
  const [root, llm] = [temporaryFolder(), await startLlm()];
  const { status, stdout } = await doctor([root, ...llm.flags]);
  expect(stdout.match(/^\S+ +\w+/gm)).toEqual(
    ["config", "root", "state", "snapshots", "search", "sandbox", "llm", "clients"].map((subject) => `ok   ${subject}`),
  );
  expect([status, llm.requests.length]).toEqual([0, 1]);
});

test("each fault is named with its cure, and no secret", async () => {
  const llm = await startLlm(() => ({ status: 401, error: { message: "Incorrect API key: hunter2hunter2" } }));
  const home = temporaryFolder({
    file: "",
    ".cursor/mcp.json": JSON.stringify({ mcpServers: { files: { command: join(HAFT, "..", "moved"), args: [HAFT] } } }),
  });
  const config = configFile({ llmApiKey: "hunter2hunter2" });
  const { status, stdout } = await doctor(["gone", "--state-dir", "file/x", "--config", config, ...llm.flags], home);
  expect(status).toBe(1);
  expect(stdout).toMatch(/^FAIL root: .*gone .*Create it/m);
  expect(stdout).toMatch(/^FAIL state: .*--state-dir/m);
  expect(stdout).toMatch(/^FAIL llm: .*401/m);
  expect(stdout).toMatch(/^FAIL clients: .*moved.*haft install cursor/m);
  expect(stdout).not.toContain("hunter2");
});

test("a wrong config is a finding too", async () => {
  const { status, stdout } = await doctor(["--config", configFile({ readOnyl: true })]);
  expect([status, stdout]).toEqual([1, expect.stringMatching(/^FAIL config: .*readOnly/)]);
});

testWithSandbox("a shell without the sandbox gets a warning", async () => {
  expect((await doctor([temporaryFolder(), "--shell"])).stdout).toMatch(/^warn sandbox: .*Add --sandbox/m);
  expect((await doctor([temporaryFolder(), "--shell", "--sandbox"])).stdout).toMatch(/^ok +sandbox/m);
});

testWithSshd("it logs in to each host", async () => {
  const server = await startServer();
  const good = { ...server.login, roots: [server.folder()] };
  const hosts = { good, bare: { ...good, roots: ["/no/such"] }, stranger: { ...good, user: "nobody" } };
  const { stdout } = await doctor(["--config", configFile({ hosts })]);
  expect(stdout).toMatch(/^ok +host good: .*\nFAIL host bare: .*\/no\/such.*\nFAIL host stranger: /m);
});

testWithMounts("a Windows disk in WSL gets a warning", () => {
  const [program, ...words] = withMounts("mount -t tmpfs none /mnt; mkdir -p /mnt/c/app");
  const env = { PATH: process.env.PATH, HOME: temporaryFolder(), WSL_DISTRO_NAME: "Debian" };
  const { status, stdout } = spawnSync(program, [...words, process.execPath, HAFT, "doctor", "/mnt/c/app"], { env });
  expect([status, String(stdout)]).toEqual([0, expect.stringMatching(/^warn root: \/mnt\/c\/app .*slow/m)]);
});

test("HTTP settings that the server would refuse fail here too", async () => {
  const { stdout } = await doctor([temporaryFolder(), "--port", "0", "--api-key", "short"]);
  expect(stdout).toMatch(/^FAIL config: The API key has under 16/m);
});
