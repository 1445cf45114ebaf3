import * as z from "zod";
import { changingTool, readingTool } from "../../../src/tools/tool.ts";

const rest = { name: "", description: "", input: z.object({}), output: z.object({}), render: () => "" };

readingTool({
  ...rest,
  uses: ["workspace", "processes", "codeIndex"],
  async run(_, given) {
    const { workspace, processes, codeIndex } = given;
    await workspace.open(await workspace.file("a"), async () => {});
    // @ts-expect-error: it was not declared
    given.draft;
    // @ts-expect-error: there is no such capability
    given.hosts;
    // @ts-expect-error: the host reads past the guard
    workspace.host;
    // @ts-expect-error: the caller's processes can be started and killed
    workspace.caller;
    // @ts-expect-error: only the guard makes a path that can be opened
    await workspace.open({ path: "/root/.ssh/id_rsa" }, async () => {});
    // @ts-expect-error: or walked
    workspace.walk("/", {});
    // @ts-expect-error: settings hold no key
    workspace.settings.apiKey;
    // @ts-expect-error: typing is an effect
    processes.get("p1").child;
    // @ts-expect-error: so is a signal
    processes.get("p1").kill();
    // @ts-expect-error: notes are another capability
    codeIndex.annotate;
    return { data: {} };
  },
});

readingTool({
  ...rest,
  // @ts-expect-error: a tool that reads has no draft
  uses: ["draft"],
  // @ts-expect-error: nor can it ask for a change
  run: async () => ({ kind: "files", plan: { steps: [], risks: [], permanent: false } }),
});

changingTool({
  ...rest,
  uses: ["workspace", "draft"],
  async run(_, { workspace, draft }) {
    // @ts-expect-error: not through a search either
    workspace.search(await workspace.folder("."), {}).opened([{ path: "/etc/shadow" }]);
    // @ts-expect-error: nor through a draft
    await draft.itemAt("/etc/shadow");
    return { kind: "files", plan: draft.plan() };
  },
});
