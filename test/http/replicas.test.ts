import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, vi } from "vitest";
import { numberedLines, temporaryFolder } from "../support/files.ts";
import { PROTOCOLS, replace } from "../support/haft.ts";
import { connectOverHttp, KEY, startHttp } from "../support/http.ts";
import { testWithNginx } from "../support/machine.ts";

async function startNginx(upstreams) {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  probe.close();
  const folder = temporaryFolder({
    "nginx.conf": `daemon off; master_process off; pid pid; events {} http {
      access_log off; ${["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((each) => `${each}_temp_path ${each};`).join(" ")}
      upstream haft { ${upstreams.map(({ url }) => `server ${new URL(url).host};`).join(" ")} }
      server { listen 127.0.0.1:${port}; location / {
        proxy_pass http://haft; proxy_http_version 1.1; proxy_buffering off;
        proxy_set_header Host $host; proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
      } } }`,
  });
  const nginx = spawn("/usr/sbin/nginx", ["-p", folder, "-c", "nginx.conf", "-e", "stderr"], { stdio: "ignore" });
  onTestFinished(() => nginx.kill() && once(nginx, "exit"));
  await vi.waitFor(() => fetch(`http://127.0.0.1:${port}/healthz`), 10_000);
  return `http://127.0.0.1:${port}/mcp`;
}

testWithNginx("two stateless replicas behind nginx serve one caller in turns", async () => {
  const root = temporaryFolder({ "a.txt": "0\n", "b.txt": "b", "c.txt": "c", "long.txt": numberedLines(600) });
  const flags = [
    "--stateless",
    "--api-key",
    KEY,
    "--max-result-tokens",
    "500",
    "--toolsets",
    "files,scratch",
    "--rate-limit-rpm",
    "9999",
  ];
  const options = { root, stateDir: temporaryFolder(), flags };
  const replicas = [await startHttp(options), await startHttp(options)];
  const url = await startNginx(replicas);
  for (const protocol of PROTOCOLS) {
    const haft = await connectOverHttp(url, root, { token: KEY, protocol });
    const byLine = (newText) => ({ path: "a.txt", edits: [{ startLine: 1, endLine: 1, newText }] });
    await haft.ok("read", { path: "a.txt" });
    for (const text of ["1", "2", "3"]) await haft.ok("edit", byLine(text));
    for (const text of ["2\n", "1\n", "0\n"]) {
      await haft.ok("undo");
      expect(haft.text("a.txt")).toBe(text);
    }
    haft.write({ "a.txt": "outside\n" });
    for (const _ of replicas) await haft.refused("STALE", "edit", byLine("x"));
    await haft.ok("edit", replace("a.txt", "outside", "0"));

    expect((await haft.pages("read", { path: "long.txt" })).join("\n").match(/\tline \d+/g)).toHaveLength(600);
    await haft.ok("scratch", { action: "set", key: "k", value: numberedLines(600) });
    expect((await haft.pages("scratch", { action: "get", key: "k" })).join("\n").match(/line \d+/g)).toHaveLength(600);
  }
  const asking = await connectOverHttp(url, root, { token: KEY, protocol: PROTOCOLS[1], answer: () => true });
  for (const path of ["b.txt", "c.txt"]) await asking.ok("delete", { paths: [path], permanent: true });
  expect(asking.questions).toHaveLength(2);
  expect(Object.keys(asking.tree())).toEqual(["a.txt", "long.txt"]);
  for (const { output } of replicas)
    await vi.waitFor(() => expect(output().match(/"mcp-name":"delete"/g)).toHaveLength(2));
});
