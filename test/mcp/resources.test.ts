import { describe, expect, test, vi } from "vitest";
import { utf16le } from "../support/files.ts";
import { PROTOCOLS, replace, startHaft } from "../support/haft.ts";
import { startHttp, startTeam } from "../support/http.ts";

const uriOf = (path) => `filesystem-mcp://file/${encodeURI(path)}`;
const STARTS = {
  stdio: startHaft,
  HTTP: async ({ protocol, ...rest }) => (await startHttp(rest)).connect({ protocol }),
};

/** Returns what ends the subscription, or nothing if it is refused. */
async function subscribe({ client }, protocol, uri) {
  if (protocol === PROTOCOLS[0])
    return client.subscribeResource({ uri }).then(
      () => () => client.unsubscribeResource({ uri }),
      () => undefined,
    );
  const listening = await client.listen({ resourceSubscriptions: [uri] });
  return listening.honoredFilter.resourceSubscriptions?.length ? () => listening.close() : undefined;
}

function updatesOf({ client }) {
  const heard = [];
  client.setNotificationHandler("notifications/resources/updated", ({ params }) => heard.push(params.uri));
  return heard;
}

describe.for(Object.keys(STARTS).flatMap((transport) => PROTOCOLS.map((protocol) => [transport, protocol])))(
  "%s, %s",
  ([transport, protocol]) => {
    test("offers help and files, and tells of changes to those that are watched", async () => {
      const files = { "é b.txt": utf16le("one"), "c.bin": Buffer.from([0, 255]), ".env": "x" };
      const haft = await STARTS[transport]({ protocol, files, env: { FS_MAX_WATCHERS: "1" } });
      const { client } = haft;
      const read = async (uri) => (await client.readResource({ uri })).contents[0];
      expect((await read((await client.listResources()).resources[0].uri)).text).toContain("replace_text: ");
      expect((await client.listResourceTemplates()).resourceTemplates).toHaveLength(2);
      expect(
        (await client.getPrompt({ name: "get-help", arguments: { topic: "error_recovery" } })).messages[0].content.text,
      ).toContain("STALE");
      await expect(client.getPrompt({ name: "get-help", arguments: { topic: "x" } })).rejects.toThrow("guidelines");
      const uri = uriOf(haft.path("é b.txt"));
      expect(await read(uri)).toMatchObject({ text: "one", mimeType: "text/plain" });
      expect(await read(uriOf("c.bin"))).toMatchObject({ blob: "AP8=" });
      await expect(read(uriOf(".env"))).rejects.toThrow("ACCESS_DENIED");
      await expect(read(uriOf("absent"))).rejects.toThrow("NOT_FOUND");

      const heard = updatesOf(haft);
      expect(await subscribe(haft, protocol, uriOf(".env"))).toBeUndefined();
      const stop = await subscribe(haft, protocol, uri);
      expect(await subscribe(haft, protocol, uriOf("c.bin"))).toBeUndefined();
      for (const change of [
        () => haft.ok("edit", replace("é b.txt", "one", "two")),
        () => haft.write({ "é b.txt": "three" }),
      ]) {
        heard.length = 0;
        await change();
        await vi.waitFor(() => expect(heard).toContain(uri), 10_000);
      }
      await stop();
      await vi.waitFor(async () => expect(await subscribe(haft, protocol, uriOf("c.bin"))).toBeDefined(), 10_000);
    });
  },
);

test.for(PROTOCOLS)("%s: one URI tells each caller only of its own file", async (protocol) => {
  const team = await startTeam((root) => [{ paths: [`${root}/{sub}/**`], operations: ["read"] }], {
    roots: [],
    files: { "ann/f": "", "bob/f": "", "bob/last": "" },
  });
  const [ann, bob] = [await team.as({ sub: "ann" }, { protocol }), await team.as({ sub: "bob" }, { protocol })];
  const [annHeard, bobHeard] = [updatesOf(ann), updatesOf(bob)];
  for (const haft of [ann, bob]) await subscribe(haft, protocol, uriOf("f"));
  await subscribe(bob, protocol, uriOf("last"));
  expect(await subscribe(bob, protocol, uriOf(ann.path("ann/f")))).toBeUndefined();
  await expect(bob.client.readResource({ uri: uriOf(ann.path("ann/f")) })).rejects.toThrow("ACCESS_DENIED");
  ann.write({ "ann/f": "new" });
  await vi.waitFor(() => expect(annHeard).toContain(uriOf("f")), 10_000);
  bob.write({ "bob/last": "new" });
  await vi.waitFor(() => expect(bobHeard).toContain(uriOf("last")), 10_000);
  expect(bobHeard).not.toContain(uriOf("f"));
});
