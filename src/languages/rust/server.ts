import { baseName, folderOf, isIn } from "../shared/resolver.ts";
import type { ServerSpec } from "../shared/server.ts";
export const SERVER: ServerSpec = {
  name: "rust-analyzer",
  args: [],
  runsCode: "it runs cargo, which obeys the project's own config",
  manifests: /^Cargo\.toml$/,
  async setUp({ top, paths, scratch }) {
    const all = [...paths].filter((path) => baseName(path) === "Cargo.toml");
    const outermost = all.filter((path) => !all.some((other) => other !== path && isIn(path, folderOf(other))));
    const options = {
      linkedProjects: outermost.map((path) => `${top}/${path}`),
      // With no lock file, resolving dependencies would write one.
      cargo: {
        buildScripts: { enable: false },
        noDeps: !outermost.every((path) => paths.has(path.replace(/toml$/, "lock"))),
        metadataExtraArgs: ["--locked"],
      },
      procMacro: { enable: false },
      checkOnSave: false,
      cachePriming: { enable: false },
      files: { watcher: "client" },
      diagnostics: {
        disabled: ["unresolved-proc-macro", "proc-macro-disabled", "proc-macros-disabled", "macro-error"],
      },
    };
    const env = { CARGO_NET_OFFLINE: "true", CARGO_TARGET_DIR: scratch, RUSTUP_AUTO_INSTALL: "0" };
    return { env, options, settings: { "rust-analyzer": options } };
  },
  isReady: (method, { quiescent }) => (method === "experimental/serverStatus" ? quiescent === true : undefined),
};
