import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The licence texts of every package that these files belong to. */
export function licenceNotices(paths) {
  const folders = paths.flatMap((path) => /^[^:]*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  const notices = [...new Set(folders)].sort().map((folder) => {
    const read = (file) => readFileSync(join(folder, file), "utf8");
    const { name, version, license } = JSON.parse(read("package.json"));
    const files = readdirSync(folder).filter((file) => /^(licen[cs]e|copying|notice)/i.test(file));
    return [`# ${name} ${version} (${license})`, ...files.map(read)].join("\n\n");
  });
  return notices.join("\n\n");
}
