/** Finds servers' programs, and makes their environment, so that nothing from a root can be run. */

import fs from "node:fs";
import paths from "node:path";
import type { Guard } from "../policy/guard.ts";

/** Where toolchains are, and what any program needs. Secrets and variables that load code are not among them. */
const PASSED_ON =
  /^(HOME|USER|LANG|LC_\w+|XDG_\w+|SystemRoot|ComSpec|PATHEXT|USERPROFILE|(LOCAL)?APPDATA|GO(ROOT|PATH|MODCACHE|CACHE)|(CARGO|RUSTUP|JAVA)_HOME|RUSTUP_TOOLCHAIN|RUST_SRC_PATH|SDKROOT|DEVELOPER_DIR|ELECTRON_RUN_AS_NODE)$/i;

export class Programs {
  readonly #guard: Guard;

  constructor(guard: Guard) {
    this.#guard = guard;
  }

  get env(): NodeJS.ProcessEnv {
    const passed = Object.entries(process.env).filter(([name]) => PASSED_ON.test(name));
    return { ...Object.fromEntries(passed), PATH: this.#folders().join(paths.delimiter) };
  }

  /** By either of its names. */
  isInRoot(path: string): boolean {
    const names = fs.existsSync(path) ? [path, fs.realpathSync.native(path)] : [path];
    return names.some((name) => this.#guard.rootOf(name, "read") !== undefined);
  }

  /** Each of that name on the `PATH`, and then those with a version after it, as Debian has `clangd-19`. */
  find(name: string): string[] {
    const ending = process.platform === "win32" ? ".exe" : "";
    const isVersion = (file: string): boolean => file.startsWith(name) && /^-\d+$/.test(file.slice(name.length));
    const folders = this.#folders();
    const all = [
      ...folders.map((folder) => paths.join(folder, name + ending)),
      ...folders.flatMap((folder) =>
        fs
          .readdirSync(folder)
          .filter(isVersion)
          .sort()
          .reverse()
          .map((file) => paths.join(folder, file)),
      ),
    ];
    const found = all.filter((path) => fs.existsSync(path) && !this.isInRoot(path));
    return [...new Map(found.map((path) => [fs.realpathSync.native(path), path])).values()];
  }

  #folders(): string[] {
    const isListable = (folder: string): boolean => {
      try {
        fs.opendirSync(folder).closeSync();
        return true;
      } catch {
        return false;
      }
    };
    return (process.env.PATH ?? "")
      .split(paths.delimiter)
      .filter((folder) => paths.isAbsolute(folder) && isListable(folder) && !this.isInRoot(folder));
  }
}
