import { execFile } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect } from "vitest";
import { temporaryFolder } from "../support/files.ts";
import { connectClient } from "../support/haft.ts";
import { testWithBundler } from "../support/machine.ts";

const run = promisify(execFile);

testWithBundler("the bundle serves the folders that its user picks, with nothing else installed", async () => {
  const [unpacked, first, second] = [
    temporaryFolder(),
    temporaryFolder(),
    temporaryFolder({ "a.ts": "export const a = 1;\n" }),
  ];
  const { stdout: bundle } = await run(process.execPath, ["scripts/bundle.js", temporaryFolder()]);
  await run("unzip", ["-q", bundle.trim(), "-d", unpacked]);
  const { command, args } = JSON.parse(fs.readFileSync(join(unpacked, "manifest.json"), "utf8")).server.mcp_config;
  const filled = (word) => (word.includes("user_config") ? [first, second] : word.replace(/\$\{__dirname\}/, unpacked));
  const env = { PATH: "", HOME: temporaryFolder() };
  const haft = await connectClient(
    new StdioClientTransport({ command: filled(command), args: args.flatMap(filled), env }),
    second,
    {},
  );
  const path = join(second, "a.ts");
  await haft.ok("rename", { path, symbol: "a", newName: "b" });
  expect(await haft.ok("search_text", { path, searchPattern: "const" })).toContain("const b = 1");
});
