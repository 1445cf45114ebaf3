/** The judge is a `cp -a` copy, to which the second writer's work is added. */
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { copyOf, expectSameTree, sh, startWithCommands } from "../support/commands.ts";
import { seeded } from "../support/damaged-patches.js";
import { snapshot } from "../support/files.ts";
import { startHaft } from "../support/haft.ts";
import { LINUX, SLOW, UNPRIVILEGED } from "../support/machine.ts";
import { SEED } from "../support/sources.ts";

const NAMES = ["a", "b", "c.txt", "d e", "é", ".hidden", ".env", "x.log"];

function chance(seed) {
  const random = seeded(seed);
  return (list) => list[Math.floor(random() * list.length)];
}

/** All of them stay below `w`, and may fail. */
function randomStep(root, pick) {
  const entries = Object.entries(snapshot(join(root, "w"), "w/"));
  const folders = ["w", ...entries.flatMap(([name]) => (name.endsWith("/") ? name.slice(0, -1) : []))];
  const files = entries.flatMap(([name, what]) => (name.endsWith("/") || what.startsWith("->") ? [] : name));
  const fresh = () => `${pick(folders)}/${pick(NAMES)}`;
  const file = () => pick(files) ?? fresh();
  const any = () => pick(entries)?.[0].replace(/\/$/, "") ?? fresh();
  const word = () => pick(["one", "two", "six", "three", ""]);
  const command = pick([
    () => `echo ${word()} > '${fresh()}'`,
    () => `echo ${word()} > '${file()}'`,
    () => `echo ${word()} >> '${file()}'`,
    () => `sed -i s/o/0/ '${file()}'`,
    () => `true > '${file()}'`,
    () => `mkdir -p '${fresh()}/${pick(NAMES)}'`,
    () => `mkdir '${fresh()}'`,
    () => `rm -rf '${any()}'`,
    () => `mv -T '${any()}' '${fresh()}'`,
    () => `mv -T '${pick(folders.slice(1)) ?? fresh()}' '${fresh()}'`,
    () => `mv -T '${any()}' '${any()}'`,
    () => `cp -aT '${any()}' '${fresh()}'`,
    () => `ln -sfT ${pick(["nowhere", "gone/too"])} '${fresh()}'`,
    () => `ln -fT '${file()}' '${fresh()}'`,
    (path = file()) => `[ -f '${path}' ] && chmod ${pick([600, 755, 444])} '${path}'`,
    () => `chmod ${pick([700, 775])} '${pick(folders)}'`,
    (path = any()) => `rm -rf '${path}' && mkdir '${path}' && echo new > '${path}/a'`,
    (path = any()) => `rm -rf '${path}' && echo new > '${path}'`,
    (a = any(), b = any()) => `mv -T '${a}' w/swap && mv -T '${b}' '${a}'; mv -T w/swap '${b}'`,
  ])();
  const tool = pick([
    ["create", { files: [{ path: pick([file, fresh])(), content: word(), overwrite: true }] }],
    ["move", { moves: [{ source: any(), destination: fresh() }] }],
    ["delete", { paths: [any()], recursive: true }],
  ]);
  return { command, tool };
}

async function playRound(seed, prefix) {
  const pick = chance(seed);
  const haft = await startWithCommands({
    files: { "w/a": "one\n", "own/notes": "", ".gitignore": "*.log\n!*.log/\n" },
    prefix,
    flags: ["--confirm", "never"],
  });
  const { root, stateDir } = haft;
  const second = await startHaft({ root, stateDir });
  const log = [`seed ${seed}`];
  const commands = (count) => Array.from({ length: count }, () => randomStep(root, pick).command).join("; ");
  for (let count = 0; count < 12; count++) sh(root, `${commands(2)}; true`);

  for (const way of ["one by one", "since", "since", "force"]) {
    const copy = copyOf(root);
    await haft.ok("checkpoint", { name: "before" });
    const changes = [];
    log.length = 1;
    for (let count = pick([1, 3, 8]); count > 0; count--) {
      const [command, { tool }, name] = [
        commands(pick([1, 1, 4])),
        randomStep(root, pick),
        `own/${pick(["p", "q", "r/s"])}`,
      ];
      const isUndo = way !== "one by one" && pick([true, false, false, false]);
      const isTool = isUndo || pick([true, false, false]);
      if (isUndo) tool.splice(0, 2, "undo", pick([{}, {}, { since: "before" }]));
      const content = `${way} ${count}\n`;
      const theirs = (folder) => {
        fs.mkdirSync(join(folder, name, ".."), { recursive: true });
        fs.writeFileSync(join(folder, name), content);
      };
      // The person writes between calls, and another caller during them.
      const isPerson = pick([true, false]);
      if (isPerson) theirs(root);
      if (way !== "force") theirs(copy);
      await second.call("read", { path: name });
      const [text] = await Promise.all([
        isTool ? haft.call(...tool) : haft.run(`sleep 0.00${pick([0, 4, 9])}; ${command}`),
        isPerson || second.ok("create", { files: [{ path: name, content, overwrite: true }] }),
      ]);
      log.push(isTool ? JSON.stringify(tool) : command, text);
      expect(text, log.join("\n")).not.toMatch(/^change.*own\//m);
      changes.unshift(...(/^change (\d+)/m.exec(text)?.slice(1).map(Number) ?? []));
    }
    const changed = copyOf(root);
    const undos =
      way === "one by one" ? changes.map((change) => ({ change })) : [{ since: "before", force: way === "force" }];
    for (const args of undos) log.push(JSON.stringify(args), await haft.call("undo", args));
    expectSameTree(root, copy, log.join("\n"));
    const redone = way !== "one by one" && /^change (\d+)/.exec(log.at(-1))?.[1];
    if (!redone) continue;
    log.push(await haft.call("undo", { change: Number(redone) }));
    expectSameTree(root, changed, log.join("\n"));
  }
  await Promise.all([haft.client.close(), second.client.close()]);
}

const TITLE = "after random commands beside a second writer, undo gives a copy of the tree plus that writer's work";

test.runIf(LINUX)(TITLE, () => playRound(SEED));

test.runIf(LINUX)(`${TITLE}: many more, also where modes bind`, { ...SLOW, timeout: 900_000 }, async () => {
  for (let round = 1; round <= Number(process.env.ROUNDS ?? 12); round++)
    await playRound(SEED + round, round % 2 ? UNPRIVILEGED : []);
});
