import type { ServerSpec } from "../shared/server.ts";
export const SERVER: ServerSpec = {
  name: "clangd",
  // Its background index would be written into the project.
  args: [
    "--background-index=false",
    "--pch-storage=memory",
    "--use-dirty-headers",
    "--clang-tidy=false",
    "--rename-file-limit=0",
    "--limit-references=0",
    "--limit-results=0",
    "--log=error",
  ],
  manifests: /^(compile_commands\.json|compile_flags\.txt|\.clangd)$/,
  indexesOnOpen: true,
  precompiled: /\.(h|hh|hpp|hxx|inc|inl|def)$/,
  endings: [""],
};
