import { expect, onTestFinished, vi } from "vitest";
import { numberedLines, temporaryFolder } from "../support/files.ts";
import { PROTOCOLS, replace } from "../support/haft.ts";
import { connectOverHttp, KEY, startHttp } from "../support/http.ts";
import { testWithNginx } from "../support/machine.ts";
import { startNginx } from "../support/nginx.js";

testWithNginx("two stateless replicas behind nginx serve one caller in turns", async () => {
  const root = temporaryFolder({ "a.txt": "0\n", "b.txt": "b", "c.txt": "c", "long.txt": numberedLines(600) });
  const flags = ["--stateless", "--api-key", KEY, "--max-result-tokens", "500", "--toolsets", "files,scratch"];
  const options = { root, stateDir: temporaryFolder(), flags };
  const replicas = [await startHttp(options), await startHttp(options)];
  const { url, stop } = await startNginx(replicas.map((each) => new URL(each.url).host));
  onTestFinished(stop);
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
