/** Run by the warden when Haft has died without cleaning up. Arguments: its mark, its temporary folder, session leaders. */
import fs from "node:fs";
import { killTree } from "./process-tree.ts";

const [mark, folder, ...leaders] = process.argv.slice(2) as [string, string, ...string[]];
void killTree({ mark, leaders: leaders.map(Number) }).then(() => fs.rmSync(folder, { recursive: true, force: true }));
