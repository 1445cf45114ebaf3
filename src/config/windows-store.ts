import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";

/** Where Windows puts what an app from the Microsoft Store writes to a part of AppData. */
export function storePackageFolder(app: string, part: "Local" | "Roaming"): string | undefined {
  const packages = join(process.env.LOCALAPPDATA ?? "", "Packages");
  if (process.platform !== "win32" || !existsSync(packages)) return undefined;
  const name = readdirSync(packages).find((each) => each.startsWith(`${app}_`));
  return name && join(packages, name, "LocalCache", part);
}
