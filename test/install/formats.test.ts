import fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import * as toml from "smol-toml";
import { expect, test } from "vitest";
import * as yaml from "yaml";
import { CLIENTS } from "../../src/install/clients.ts";
import { entryChange } from "../../src/install/entry.ts";
import { temporaryFolder } from "../support/files.ts";

const word = fc.string({ unit: fc.constantFrom(...'ab é"\\#:/{,\n['), maxLength: 6 });
const command = fc.record({ command: word.map((text) => `x${text}`), args: fc.array(word, { maxLength: 3 }) });
const servers = fc.dictionary(fc.constantFrom("a", "haft", "haft2", "z z"), command);
const config = (key) =>
  fc.record({ first: word, [key]: servers, last: fc.record({ haft: word }) }, { requiredKeys: [] });

const WRITERS = {
  cursor: (data, style) => `// note\n${JSON.stringify(data, null, style)}`,
  codex: (data) => `# note\n${toml.stringify(data)}`,
  hermes: (data, style) => `# note\n${yaml.stringify(data, { indent: style + 2, indentSeq: style === 2 })}`,
};

test.each(Object.keys(WRITERS))("%s: setting or removing an entry changes it alone", async (name) => {
  const client = CLIENTS[name];
  const path = join(temporaryFolder(), "config");
  const plain = (data) => JSON.parse(JSON.stringify({ [client.key]: {}, ...data }));
  await fc.assert(
    fc.asyncProperty(
      // YAML's `{}` as a whole file is refused.
      config(client.key).filter((data) => name !== "hermes" || Object.keys(data).length > 0),
      fc.constantFrom(0, 2, 4),
      fc.option(command, { nil: undefined }),
      async (data, style, entry) => {
        fs.writeFileSync(path, WRITERS[name](data, style));
        const before = plain(client.format.parse(fs.readFileSync(path, "utf8")));
        const text = String((await entryChange(client, path, "haft", entry && { ...entry })).after);
        expect(text).toContain(" note\n");
        expect(plain(client.format.parse(text))).toEqual(
          plain({ ...before, [client.key]: { ...before[client.key], haft: entry } }),
        );
      },
    ),
  );
});
