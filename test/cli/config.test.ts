import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { temporaryFolder, utf16le } from "../support/files.ts";
import { runHaft } from "../support/haft.ts";

const printed = (args, options) => JSON.parse(runHaft([...args, "--print-config"], options).stdout);

test("flags beat variables, which beat files; later files beat earlier ones; lists add up", () => {
  const cwd = temporaryFolder({
    "conf/one.yaml":
      "roots: [../from-file]\ndeny: ['${WHAT}/**', '$${kept}']\nconfirm: never\nlogLevel: debug\nmaxFileSize: 1MB\nreadOnly: true\n",
    "two.json": utf16le('{\r\n\t"confirm": "changes", "deny": "two", "maxFileSize": "2MB"\r\n}'),
  });
  const env = {
    WHAT: "a: b",
    FS_LOG_LEVEL: "error",
    FS_MAX_FILE_SIZE: "4096",
    FS_DENYLIST: "x,*.{a,b}",
    FS_ALLOWED_DIRS: ["v1", "v2"].join(delimiter),
  };
  expect(
    printed(["arg", "--config", "conf/one.yaml", "--config", "two.json", "--log-level", "warning", "--deny", "flag"], {
      cwd,
      env,
    }),
  ).toMatchObject({
    roots: ["arg", "v1", "v2", "from-file"].map((name) => join(cwd, name)),
    deny: ["flag", "x", "*.{a,b}", "a: b/**", "${kept}", "two"],
    confirm: "changes",
    logLevel: "warning",
    maxFileSize: 4096,
    readOnly: true,
    structured: false,
  });
});

test("--walk-cwd finds the project, and neither it nor --allow-cwd hands over the home folder", () => {
  const home = temporaryFolder({
    "package.json": "{}",
    "project/pyproject.toml": "",
    "project/src/": null,
    "plain/": null,
  });
  const rootsIn = (folder, flag) =>
    printed([flag], { cwd: join(home, folder), env: { HOME: home, USERPROFILE: home } }).roots;
  expect(rootsIn("project/src", "--walk-cwd")).toEqual([join(home, "project")]);
  expect(rootsIn("project/src", "--allow-cwd")).toEqual([join(home, "project/src")]);
  expect(rootsIn("plain", "--walk-cwd")).toEqual([join(home, "plain")]);
  expect(rootsIn("", "--allow-cwd")).toEqual([]);
});

test("secrets are masked when printed, and absent from errors", () => {
  const cwd = temporaryFolder({ "a.yaml": "deny: ['x-${MY_TOKEN}']", "bad.yaml": 'apiKey: "hunter2\nroots: [' });
  const env = { MY_TOKEN: "hunter2", FS_API_KEY: "hunter2-and-more" };
  expect(printed(["--config", "a.yaml"], { cwd, env })).toMatchObject({ apiKey: "***", deny: ["x-***"] });
  for (const args of [["--config", "bad.yaml"], ["--api-kee=hunter2"]])
    expect(runHaft(args, { cwd }).stderr).toMatch(/^haft: (?!.*hunter2)/s);
});

test.for([
  [["--readonly"], {}, "'--readonly' (Did you mean --read-only?)"],
  [["--confirm", "always"], {}, "--confirm: expected one of risky"],
  [["--toolsets", "files,nope"], {}, "--toolsets"],
  [["--max-file-size", "huge"], {}, "--max-file-size: expected"],
  [[], { FS_PORT: "http" }, "FS_PORT: expected"],
  [["--config", "empty.yaml"], {}, "is empty"],
  [["--config", "fenced.yaml"], {}, "a Markdown fence in line 1"],
  [["--config", "pasted.yaml"], {}, "no-break or invisible space in line 2"],
  [["--config", "curly.yaml"], {}, "curly quotes in line 1"],
  [["--config", "none.yaml"], {}, "none.yaml cannot be read"],
  [["--config", "key.yaml"], {}, "Did you mean readOnly?"],
  [["--config", "unset.yaml"], {}, "${NOT_SET}, which is not set"],
  [["--config", "unset.yaml"], { NOT_SET: "" }, "expected a path"],
  [["--config", "prefix.yaml"], { TOP: "" }, "${TOP} in a path, but it is empty"],
  [["--deny", "\u200bprivate/**"], {}, "invisible characters"],
  [["--config", "comment.json"], {}, "a comment that neither"],
  [["--config", "list.yaml"], {}, "must hold keys"],
  [["--config", "broken.yaml"], {}, "at line"],
])("%j with %j stops with one line", ([args, env, expected]) => {
  const cwd = temporaryFolder({
    "key.yaml": "read_only: true",
    "unset.yaml": "roots: ['${NOT_SET}']",
    "empty.yaml": "\n",
    "fenced.yaml": "```yaml\ndeny: [a]\n```",
    "pasted.yaml": "readOnly: true\ndeny:\u00a0[a]",
    "curly.yaml": "deny: [“secrets”]",
    "prefix.yaml": "roots: ['${TOP}/etc']",
    "comment.json": "// mine\n{}",
    "list.yaml": "- a",
    "broken.yaml": "a: [\n",
  });
  const { status, stdout, stderr } = runHaft(args, { cwd, env });
  expect([status, stdout, stderr.split("\n").length]).toEqual([1, "", 2]);
  expect(stderr).toContain(expected);
});

test("a config may have CR line ends, and any character in its text and comments", () => {
  const cwd = temporaryFolder({ "a.yaml": "# “a”\u00a0b\rreadOnly: true\rdeny: [a, '“b”\u00a0']\r" });
  expect(printed(["--config", "a.yaml"], { cwd })).toMatchObject({ readOnly: true, deny: ["a", "“b”\u00a0"] });
});

test("j0hanz's variables mean what they mean there: a bad value is the default, with a warning", () => {
  const [one, two] = [temporaryFolder(), temporaryFolder()];
  const env = {
    FS_LOG_LEVEL: " WARN ",
    FS_ALLOW_SENSITIVE: "yes",
    FS_ALLOW_MISSING_ROOTS: "True ",
    FS_MAX_WATCHERS: "0",
    FS_DENYLIST: "a\nb, c",
    FS_ROOT_BOUNDARY: [one, two].join(delimiter),
  };
  const { stdout, stderr } = runHaft(["--print-config"], { env });
  expect(JSON.parse(stdout)).toMatchObject({
    logLevel: "warning",
    allowSensitive: false,
    allowMissingRoots: true,
    maxWatchers: 256,
    deny: ["a", "b", "c"],
    rootBoundary: [one, two],
  });
  expect(stderr.match(/FS_\w+(?= is ignored)/g)).toEqual(["FS_ALLOW_SENSITIVE", "FS_MAX_WATCHERS"]);
});

test("a server that is switched off stays off, and an unset variable disables only its host", () => {
  const login = { host: "127.0.0.1", port: 1, username: "u" };
  const own = { address: "127.0.0.1", port: 1 };
  const cwd = temporaryFolder({
    "theirs.json": JSON.stringify({
      servers: { up: login, off: { ...login, enable: false }, unset: { ...login, password: "${NOT_SET}" } },
    }),
    "ours.json": JSON.stringify({
      hosts: { gate: { ...own, password: "${NOT_SET}" }, behind: { ...own, jump: "gate" } },
    }),
  });
  const configs = ["--config", "theirs.json", "--config", "ours.json"];
  expect(printed(configs, { cwd }).hosts.map(({ rules }) => rules.alias)).toEqual(["up", "unset", "gate", "behind"]);
  for (const host of ["unset", "gate", "behind"]) {
    const { stdout } = runHaft(["call", "list", JSON.stringify({ path: `${host}:/` }), ...configs], { cwd });
    expect(stdout).toMatch(/^HOST_UNREACHABLE: .* is off: .*\$\{NOT_SET\}, which is not set/);
  }
});

test("a rule about a host adds no local root", () => {
  const accessRules = [{ paths: ["prod:/srv/**"], operations: ["read"] }];
  const cwd = temporaryFolder({ "a.json": JSON.stringify({ accessRules, accessDefault: "allow" }), "b.txt": "here" });
  const { stdout } = runHaft(["call", "read", JSON.stringify({ path: join(cwd, "b.txt") }), "--config", "a.json"], {
    cwd,
  });
  expect(stdout).toMatch(/^ACCESS_DENIED/);
});
