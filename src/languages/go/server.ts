import type { ServerSpec } from "../shared/server.ts";
export const SERVER: ServerSpec = {
  name: "gopls",
  args: [],
  manifests: /^go\.(mod|work)$/,
  async setUp() {
    // `go list` then downloads nothing, and starts neither git nor a C compiler.
    const env = {
      GOPROXY: "off",
      GOTOOLCHAIN: "local",
      GOFLAGS: "-buildvcs=false",
      CGO_ENABLED: "0",
      GOPACKAGESDRIVER: "off",
    };
    const gopls = { pullDiagnostics: true, staticcheck: false, diagnosticsTrigger: "Save" };
    return { env, options: gopls, settings: { gopls } };
  },
  isStructural: true,
  sideEffect: ({ text, field, parent }) =>
    parent?.type === "field_declaration" && field === "name" && /^\p{Lu}/u.test(text) && !parent.child("tag")
      ? "The field has no tag, so its key in JSON and the like changes too."
      : undefined,
  standIn: () => "//go:build ignore\n\npackage hidden\n",
  literals: /"((?:[^"\\]|\\.)*)"/g,
};
