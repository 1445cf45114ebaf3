import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { rgPath } from "@vscode/ripgrep";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { filterOf, filterTest } from "../../src/search/trigram-filter.ts";
import { requiredBy } from "../../src/text/required-text.ts";
import { temporaryFolder, utf16le } from "../support/files.ts";
import { HAFT, startHaft } from "../support/haft.ts";
import { LINUX, SLOW } from "../support/machine.ts";

const FILLER = Object.fromEntries(
  Array.from({ length: 2600 }, (_, n) => [`d${n % 20}/f${n}.txt`, `word${n} filler\n`]),
);
const reads = (haft) => [...haft.stderr().matchAll(/read (\d+) of \d+ files/g)].map(([, count]) => Number(count));
const WAIT = { timeout: 30_000 };

async function indexed({ flags = [], ...options }) {
  const haft = await startHaft({ ...options, flags: ["--log-level", "debug", ...flags] });
  await haft.ok("search_text", { searchPattern: "nothing" });
  await vi.waitFor(() => expect(reads(haft)).toHaveLength(1), WAIT);
  return haft;
}

test.runIf(LINUX)("an index changes no answer and no note", SLOW, async () => {
  const haft = await indexed({
    flags: ["--deny", "secret/**"],
    files: {
      ...FILLER,
      ".gitignore": "*.log\nout/\n",
      "a/Plain.c": "\uFEFFint Needle;\r\ncaf\u00e9 \u65e5\u672c\u8a9e\r\n",
      "a/wide.txt": utf16le("a needle\n"),
      "a/old.txt": Buffer.from("needle caf\xe9\n", "latin1"),
      "a/twins.txt": "\u212Aelvin \u017Fign\n",
      "a/book.ipynb": '{"nbformat":4,"cells":[{"cell_type":"code","source":["nee\\u0064le"],"outputs":[]}]}',
      "a/data.bin": Buffer.from("\0\x01\xffneedle\0", "latin1"),
      "a/needle.png": "needle",
      "a/x.log": "needle",
      "out/deep/y.c": "needle",
      ".hidden/z.c": "needle",
      "secret/s.c": "needle",
      ".env": "needle",
    },
  });
  fs.symlinkSync("Plain.c", join(haft.root, "a/link.c"));
  const scanned = (tool, args) => {
    const argv = [HAFT, "call", tool, JSON.stringify(args), "--deny", "secret/**", "--state-dir", stateDir];
    const { stdout, stderr } = spawnSync(process.execPath, argv, { cwd: haft.root, encoding: "utf8" });
    return (stdout + stderr).trimEnd();
  };
  const stateDir = temporaryFolder();
  for (const [tool, args] of [
    ...["needle", "café", "日本語", "kelvin sign", "absent"].map((searchPattern) => ["search_text", { searchPattern }]),
    ...[
      { wholeWord: true },
      { includeIgnored: true, includeHidden: true },
      { pattern: "*.c" },
      { pattern: "f7.txt" },
      { pattern: "*.none" },
      { path: "out" },
      { searchPattern: "café", encoding: "latin1" },
      { searchPattern: "caf.|(word12){1}34$", isRegex: true },
      { searchPattern: "absent.(", isRegex: true },
    ].map((more) => ["search_text", { searchPattern: "needle", ...more }]),
    ...["plain", "*.c", "**/deep/*", "d1", "f1{0,1}.txt", "*.none"].map((pattern) => [
      "find_files",
      { pattern, maxResults: 3 },
    ]),
  ])
    expect(await haft.call(tool, args), JSON.stringify(args)).toBe(scanned(tool, args));
  expect(await haft.call("search_text", { searchPattern: "absent.(", isRegex: true })).toContain("Bad regex");
  expect(fs.existsSync(join(stateDir, "index"))).toBe(false);
});

test.runIf(LINUX)("the next process reads only what has changed, and a damaged index is rebuilt", SLOW, async () => {
  const root = temporaryFolder(FILLER);
  // Until then a file is too new for its times to prove anything.
  await vi.waitFor(
    () => expect(Date.now() - fs.statSync(join(root, "d19/f2599.txt")).ctimeMs).toBeGreaterThan(1100),
    WAIT,
  );
  const { stateDir, client } = await indexed({ root });
  await client.close();
  fs.writeFileSync(join(root, "d1/f1.txt"), "other filler\n");
  const next = await indexed({ root, stateDir });
  expect(reads(next)).toEqual([1]);
  expect(await next.ok("search_text", { searchPattern: "other" })).toContain("d1/f1.txt");
  const [stored] = fs.readdirSync(join(stateDir, "index")).map((name) => join(stateDir, "index", name));
  fs.writeFileSync(stored, fs.readFileSync(stored).fill(0, 20_000, 30_000));
  expect(reads(await indexed({ root, stateDir }))).toEqual([2600]);
});

const [SEARCHES, SEED] = [Number(process.env.SEARCHES ?? 300), Number(process.env.SEED ?? 1)];

test.runIf(LINUX)(
  "a search sees every write that ended before it",
  { ...SLOW, timeout: 60_000 + 200 * SEARCHES },
  async () => {
    const root = temporaryFolder({ ...FILLER, ".gitignore": "" });
    const outside = temporaryFolder();
    const git = (...args) => execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@b", ...args], { cwd: root });
    for (const command of ["init -q", "add -A", "commit -qm a"]) git(...command.split(" "));
    const haft = await indexed({ root, flags: ["--max-result-tokens", "1000000"] });
    let state = SEED;
    const below = (count) => {
      state = (Math.imul(state, 1103515245) + 12345) >>> 0;
      return Math.floor((state / 2 ** 32) * count);
    };
    // The first three folders are tracked, so only others may be ignored: git and ripgrep differ on tracked files.
    const folder = () => join(root, [`d${below(3)}`, `n${below(3)}`, `n${below(3)}/n${below(2)}`][below(3)]);
    const file = () => {
      const parent = folder();
      return join(parent, `f${20 * below(4) + Number(parent.at(-1))}.txt`);
    };
    const word = () => `mark${below(10)}x`;
    const write = (path = file()) => {
      fs.mkdirSync(dirname(path), { recursive: true });
      fs.writeFileSync(path, `${word()}\n`);
    };
    const writes = [
      () => write(),
      () => write(),
      () => fs.appendFileSync(file(), word()),
      (path = file(), { atime, mtime } = fs.statSync(path)) => {
        fs.writeFileSync(path, word(), { flag: "r+" });
        fs.utimesSync(path, atime, mtime);
      },
      () => fs.renameSync(file(), file()),
      () => fs.rmSync(file()),
      () => fs.renameSync(join(root, `n${below(3)}`), join(folder(), `n${below(2)}`)),
      () => fs.rmSync(join(root, `n${below(3)}`), { recursive: true }),
      (made = join(outside, "made"), path = join(root, `n${below(3)}`)) => {
        write(join(made, `f${below(3)}.txt`));
        fs.rmSync(path, { recursive: true, force: true });
        fs.renameSync(made, path);
      },
      () => fs.writeFileSync(join(root, `n${below(3)}/.gitignore`), ["", "n0/", "f2*"][below(3)]),
      () => execFileSync("sed", ["-i", `s/^/${word()} /`, file()], { stdio: "ignore" }),
    ];
    const rare = [
      () => git("checkout", "-q", "."),
      () => fs.writeFileSync(join(root, ".gitignore"), ["", "/n1/"][below(2)]),
      // More events than the kernel's queue holds.
      () => {
        process.kill(haft.pid, "SIGSTOP");
        for (let n = 0; n < 18_000; n++) fs.utimesSync(join(root, `d${4 + (n % 2)}/f${4 + (n % 2)}.txt`), n, n);
        write();
        process.kill(haft.pid, "SIGCONT");
      },
      (path = file(), link = join(root, "linked.txt")) => {
        fs.rmSync(link, { force: true });
        fs.linkSync(path, link);
        write(link);
      },
    ];
    // The other folders never have these words or names, and would take most of the time.
    const unwritten = ["--glob=!/d[3-9]", "--glob=!/d1?"];
    const rg = (...args) =>
      spawnSync(rgPath, ["--no-config", "--no-ignore-global", ...unwritten, ...args, "."], {
        cwd: root,
        encoding: "utf8",
      }).stdout;
    const pathsIn = (text) => (text.match(/[\w/]+\.txt$/gm) ?? []).map((path) => path.replace(/^\//, "")).sort();
    for (let round = 0; round < SEARCHES; round++) {
      for (let count = below(4); count > 0; count--) {
        try {
          (below(60) === 0 ? rare[below(rare.length)] : writes[below(writes.length)])();
        } catch (error) {
          if (!/ENOENT|ENOTEMPTY|EINVAL|Command failed: sed/.test(error.message)) throw error;
        }
      }
      const [searchPattern, name] = [word(), `f${20 * below(4) + below(3)}.txt`];
      // ripgrep goes second, so that Haft has no time to catch up.
      const [answer, judged] =
        below(8) === 0
          ? [
              await haft.ok("find_files", { pattern: name }),
              rg("--files")
                .match(new RegExp(`.*/${name}$`, "gm"))
                ?.join("\n") ?? "",
            ]
          : [
              await haft.ok("search_text", { searchPattern, output: "files", maxResults: 999 }),
              rg("-l", searchPattern),
            ];
      expect(pathsIn(answer.replace(/^skipped: .*/m, "")), `round ${round}`).toEqual(pathsIn(judged));
    }
    expect(reads(haft).length).toBeGreaterThan(1);
    expect(haft.stderr()).not.toContain("no search index");
  },
);

test("a filter passes every text that a regex matches", () => {
  const letters = fc.string({ unit: fc.constantFrom(..."abcAB_ .(語"), maxLength: 5 });
  const escaped = letters.map((text) => text.replace(/[.(]/g, "\\$&"));
  const { regex } = fc.letrec((tie) => ({
    atom: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom("a", "b", ".", "[ab(|]", "[^c]", "\\w", "\\x61", "\\u0062", "\\."),
      fc.tuple(fc.constantFrom("(", "(?:"), tie("regex")).map(([open, inner]) => `${open}${inner})`),
    ),
    part: fc
      .tuple(escaped, tie("atom"), fc.constantFrom("", "", "?", "*", "+", "+?", "{2}", "{0,2}"))
      .map((all) => all.join("")),
    regex: fc
      .array(fc.array(tie("part"), { minLength: 1, maxLength: 2 }), { minLength: 1, maxLength: 2 })
      .map((all) => all.map((parts) => parts.join("")).join("|")),
  }));
  let narrowed = 0;
  const matches = regex.chain((source) =>
    fc.tuple(
      fc.constant(source),
      fc.stringMatching(new RegExp(`^(?:${source.replaceAll("+?", "+")})$`), { size: "xsmall" }),
    ),
  );
  fc.assert(
    fc.property(matches, ([source, text]) => {
      const [mayHold, bytes] = [filterTest(requiredBy(source)), filterOf(Buffer.from(text.toUpperCase()))];
      if (!mayHold || !bytes) return;
      narrowed++;
      expect(mayHold({ bytes, start: 0, length: bytes.length })).toBe(true);
    }),
    { seed: 1, numRuns: 1000 },
  );
  expect(narrowed).toBeGreaterThan(100);
});
