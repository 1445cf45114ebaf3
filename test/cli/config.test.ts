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
  [[], { FS_MAX_FILE_SIZE: "huge" }, "FS_MAX_FILE_SIZE: expected"],
  [[], { FS_ALLOW_SENSITIVE: "maybe" }, "FS_ALLOW_SENSITIVE"],
  [["--config", "none.yaml"], {}, "none.yaml cannot be read"],
  [["--config", "key.yaml"], {}, "Did you mean readOnly?"],
  [["--config", "unset.yaml"], {}, "${NOT_SET}, which is not set"],
  [["--config", "list.yaml"], {}, "must hold keys"],
  [["--config", "broken.yaml"], {}, "at line"],
])("%j with %j stops with one line", ([args, env, expected]) => {
  const cwd = temporaryFolder({
    "key.yaml": "read_only: true",
    "unset.yaml": "roots: ['${NOT_SET}']",
    "list.yaml": "- a",
    "broken.yaml": "a: [\n",
  });
  const { status, stdout, stderr } = runHaft(args, { cwd, env });
  expect([status, stdout, stderr.split("\n").length]).toEqual([1, "", 2]);
  expect(stderr).toContain(expected);
});
