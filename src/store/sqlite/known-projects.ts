/** The folders that have an index, for the dashboard to find: a small JSON file for each. */
import fs from "node:fs";
import { join } from "node:path";
import { hashOf } from "../../base/hash.ts";

const FORMAT = 1;

/** With the rules that it was last indexed under, so that what was denied then stays out. */
export interface KnownProject {
  folder: string;
  inProject: boolean;
  deny: readonly string[];
  allow: readonly string[];
  allowSensitive: boolean;
  privatePaths: readonly string[];
}

export function rememberProject(stateDir: string, project: KnownProject): void {
  const path = join(stateDir, "projects", `${hashOf(project.folder).slice(0, 16)}.json`);
  try {
    fs.mkdirSync(join(stateDir, "projects"), { recursive: true, mode: 0o700 });
    fs.writeFileSync(`${path}.${process.pid}`, JSON.stringify({ format: FORMAT, ...project }));
    fs.renameSync(`${path}.${process.pid}`, path);
  } catch {
    // The index itself reports a state folder that cannot be written.
  }
}

/** Those that still exist, the last opened first. */
export function knownProjects(stateDir: string): KnownProject[] {
  const folder = join(stateDir, "projects");
  const names = fs.existsSync(folder) ? fs.readdirSync(folder).filter((name) => name.endsWith(".json")) : [];
  const read = (path: string): { project: KnownProject; at: number } | [] => {
    try {
      const { format, ...project } = JSON.parse(fs.readFileSync(path, "utf8"));
      return format === FORMAT && fs.existsSync(project.folder) ? { project, at: fs.statSync(path).mtimeMs } : [];
    } catch {
      // It is written anew when its folder is next indexed.
      return [];
    }
  };
  return names
    .flatMap((name) => read(join(folder, name)))
    .sort((a, b) => b.at - a.at)
    .map(({ project }) => project);
}
