// Makes an MCP Bundle for this platform, in the folder that is named or the current one. `mcpb` must be on the PATH.
import { execFileSync, execSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";

const { name, version, description, license, type, files, dependencies, optionalDependencies } = JSON.parse(
  fs.readFileSync("package.json", "utf8"),
);
const { platform, arch, execPath } = process;
const folder = fs.mkdtempSync(join(tmpdir(), "haft-bundle-"));
process.on("exit", () => fs.rmSync(folder, { recursive: true, force: true }));
const write = (file, value) => fs.writeFileSync(join(folder, file), JSON.stringify(value, null, 2));

for (const file of [...files, "LICENSE"]) fs.cpSync(file, join(folder, file), { recursive: true });
write("package.json", { name, version, type, dependencies, optionalDependencies });
execSync("npm install --ignore-scripts --no-audit --no-bin-links --loglevel=error", { cwd: folder });
// Haft starts Node processes of its own, which an app's built-in Node may not allow. So it brings this one.
const node = basename(execPath);
fs.copyFileSync(execPath, join(folder, node));
execFileSync(join(folder, node), ["dist/haft.js", "--version"], { cwd: folder });

// The packer would drop these, and TypeScript needs its own.
fs.writeFileSync(join(folder, ".mcpbignore"), "!*.d.ts\n");
write("manifest.json", {
  manifest_version: "0.3",
  ...{ name, display_name: "Haft", version, description, license, author: { name: "Haft" } },
  server: {
    type: "binary",
    entry_point: node,
    mcp_config: {
      command: `\${__dirname}/${node}`,
      args: [`\${__dirname}/dist/haft.js`, `\${user_config.folders}`],
    },
  },
  user_config: {
    folders: {
      type: "directory",
      title: "Folders",
      description: "Haft reads and changes files only in these.",
      multiple: true,
      required: true,
    },
  },
  tools_generated: true,
  compatibility: { platforms: [platform] },
});
const bundle = resolve(process.argv[2] ?? "", `haft-${version}-${platform}-${arch}.mcpb`);
execSync(`mcpb validate manifest.json && mcpb pack . "${bundle}"`, {
  cwd: folder,
  stdio: ["ignore", "ignore", "inherit"],
  maxBuffer: 2 ** 26,
});
console.log(bundle);
