import { expect } from "vitest";
import { testWithSshd } from "../support/machine.ts";
import { idIn, uniqueSleep } from "../support/processes.ts";
import { startRemote } from "../support/remote.ts";

for (const programs of ["system", "busybox"]) {
  testWithSshd(`with ${programs}: output, exit codes, env, stdin and terminals are as here`, async () => {
    const haft = await startRemote({ server: { programs }, remoteFiles: { "it's $(x)/": "" } });
    const { run } = haft;
    expect([await run("echo out; echo warn >&2"), await run("exit 3"), await run("cat")]).toEqual([
      "out\nwarn\nexit 0",
      "exit 3",
      "exit 0",
    ]);
    expect([await run("test -t 0"), await run("test -t 0", { tty: true })]).toEqual(["exit 1", "exit 0"]);
    const odd = "-a 'b' \"$(c)\" \\n %s\n界";
    expect(await run('pwd; printf "%s\\n" "$A"; cat', { cwd: "it's $(x)", env: { A: odd }, stdin: odd })).toBe(
      `${haft.far}/it's $(x)\n${odd}\n${odd}\nexit 0`,
    );
    expect(await run("wc -c", { stdin: "a\0".repeat(150_000) })).toBe("300000\nexit 0");
    expect(await run("no-such-program")).toMatch(/not found\nIf it is installed: .*\nexit 127$/);
    expect(await run("seq 200000")).toMatch(/^1\n.*left out.*\n200000\nexit 0$/s);
    expect(await run("printf 'Name? '; read n; echo hello $n", { tty: true })).toMatch(/^Name\? \nprocess p2$/);
    expect(await haft.ok("process_status", { id: "p2", input: "Zoë\n" })).toBe("Zoë\nhello Zoë\nexit 0");
    const id = idIn(await run("trap 'echo caught' INT; echo up; while :; do sleep 0.1; done", { background: true }));
    await haft.ok("process_status", { id, until: "up" });
    expect(await haft.ok("process_kill", { id, signal: "INT" })).toBe(`caught\nprocess ${id}`);
    expect(await haft.ok("process_kill", { id })).toMatch(/exit 143$/);
    const deaf = idIn(await run("trap '' TERM; echo up; while :; do sleep 0.1; done", { background: true }));
    await haft.ok("process_status", { id: deaf, until: "up" });
    expect(await haft.ok("process_kill", { id: deaf })).toMatch(/exit 137$/);
  });

  testWithSshd(
    `with ${programs}, a time-out, a cancellation, a lost connection and Haft's end take the remote tree`,
    async () => {
      const haft = await startRemote({ server: { programs }, proxied: true });
      const { sleep, count } = uniqueSleep();
      const tree = `echo once >> log; sh -c 'trap "" TERM HUP; ${sleep}' & (setsid ${sleep} &); env -i ${sleep} & wait`;
      const settles = (number) => expect.poll(count, { timeout: 10_000 }).toBe(number);
      // A time-out includes connecting.
      await haft.run("true");
      for (const tty of [false, true]) {
        await haft.refused("TIMEOUT", "exec", { command: tree, host: "prod", timeoutMs: 1200, tty });
        expect(count()).toBe(0);
      }
      expect(await haft.run(`${sleep} & echo done`)).toBe("done\nWhat it started runs on as p1.\nexit 0");
      await haft.ok("process_kill", { id: "p1" });
      expect(count()).toBe(0);

      const controller = new AbortController();
      const cancelled = haft
        .result("exec", { command: tree, host: "prod" }, { signal: controller.signal })
        .catch(() => {});
      await settles(3);
      controller.abort();
      await Promise.all([cancelled, settles(0)]);

      const lost = haft.call("exec", { command: tree, host: "prod" });
      await settles(3);
      haft.proxy.cut();
      expect(await lost).toMatch(/^HOST_UNREACHABLE.*may have run/s);
      await settles(0);

      await haft.run(tree, { background: true });
      await settles(3);
      await haft.client.close();
      await settles(0);
      expect(haft.farText("log")).toBe("once\n".repeat(5));
    },
  );
}

testWithSshd("a call's own time-out is the only one, and many background processes leave room for more", async () => {
  const haft = await startRemote({ host: { timeout: "1s" } });
  await haft.refused("TIMEOUT", "exec", { command: "sleep 35", host: "prod" });
  await Promise.all(Array.from({ length: 20 }, () => haft.run("sleep 300", { background: true })));
  expect(await haft.run("sleep 18; echo ok", { timeoutMs: 120_000 })).toBe("ok\nexit 0");
  expect((await haft.ok("process_status")).match(/running/g)).toHaveLength(20);
});

testWithSshd("a command that is cancelled during the login is never sent", async () => {
  const haft = await startRemote({ proxied: true });
  const controller = new AbortController();
  haft.proxy.onData = () => controller.abort();
  const call = { host: "prod", command: "touch sent", background: true };
  await expect(haft.result("exec", call, { signal: controller.signal })).rejects.toThrow();
  expect(await haft.run("sleep 1; ls")).toBe("exit 0");
});
