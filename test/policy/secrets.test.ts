import { execFileSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { expect, test } from "vitest";
import { Masks, secretsAmong } from "../../src/policy/masks.ts";
import { temporaryFolder } from "../support/files.ts";
import { replace, startHaft } from "../support/haft.ts";
import { POSIX, testWithGit, testWithSshd } from "../support/machine.ts";
import { startRemote } from "../support/remote.ts";

const each = (names, content) => Object.fromEntries(names.split(/\s+/).map((name) => [name, content]));
const TOKEN = "ghp_0123456789abcdefghijABCDEFGHIJ";

test("credentials are refused where tools keep them, and what is public is not", async () => {
  const secret = each(
    `prod.env .envrc .dev.vars .env~ .env-prod .env.local .pgpass .ssh/deploy .kube/config .docker/config.json .claude.json
     terraform.tfstate credentials.json .config/gh/hosts.yml .cargo/credentials.toml ca-key.pem server.pem keys/id_rsa.bak
     .gnupg/x.pub release.jks android/key.properties config/secrets.yml terraform.tfvars wp-config.php`,
    "hush",
  );
  const open = each(
    `.env.example .env.local.sample example.env ca.crt valid_rsa.py id_rsa.pub .ssh/config .ssh/deploy.pub certifi/cacert.pem
     fullchain.pem src/env.ts .environment.md docs/credentials.md locales/en/credentials.json chart/templates/secrets.yaml localhost.pem`,
    "open",
  );
  const haft = await startHaft({ files: { ...secret, ...open } });
  for (const path of Object.keys(secret)) await haft.refused("ACCESS_DENIED", "read", { path });
  for (const path of Object.keys(open)) expect(await haft.ok("read", { path })).toContain("open");
  const everything = { includeHidden: true, includeIgnored: true };
  expect(await haft.ok("search_text", { searchPattern: "hush", ...everything })).toMatch(/^No matches/);
});

testWithGit("a clone or a virtual environment is moved, copied and deleted unasked, and comes back", async () => {
  const files = {
    "clone/a.txt": "a",
    "clone/sub/.git": "gitdir: ../.git/modules/sub",
    ".venv/lib/site-packages/certifi/cacert.pem": "public",
    ".venv/lib/site-packages/tornado/test/test.key": "a fixture",
  };
  const haft = await startHaft({ files });
  execFileSync("git", ["init", "-q", haft.path("clone")]);
  const before = haft.tree();
  for (const [tool, args] of [
    ["move", { moves: [{ source: "clone", destination: "other/place" }] }],
    ["move", { moves: [{ source: "clone", destination: "twin" }], copy: true }],
    ["delete", { paths: ["clone", ".venv"], recursive: true }],
  ]) {
    await haft.ok(tool, args);
    expect(haft.tree()).not.toEqual(before);
    await haft.ok("undo");
    expect(haft.tree()).toEqual(before);
  }
});

test("a folder with a secret needs a yes, and the secret shows nowhere", async () => {
  const files = { "app/.env": "A=hush", "app/a.js": "a" };
  const unasked = await startHaft({ files });
  const remove = { paths: ["app"], recursive: true };
  expect(await unasked.refused("CONFIRMATION_REQUIRED", "delete", remove)).toContain("app has a file that may hold");

  const haft = await startHaft({ files, answer: () => true });
  const before = haft.tree();
  const texts = [
    await haft.ok("move", { moves: [{ source: "app", destination: "b" }] }),
    await haft.ok("move", { moves: [{ source: "b", destination: "app" }], copy: true }),
    await haft.ok("delete", { paths: ["b"], recursive: true }),
    await haft.ok("delete", remove),
    await haft.ok("undo"),
    await haft.ok("undo", { list: true, change: 5 }),
  ];
  expect(haft.tree()).toEqual(before);
  expect(haft.questions).toHaveLength(4);
  expect([...texts, ...haft.questions].join()).not.toMatch(/hush|\.env/);
});

test.for([
  ["holds a denied file", { "a/x.sql": "" }, "a", "b"],
  ["brings a sensitive file to a readable name", { ".kube/config": "" }, ".kube", "kube"],
  ["puts a file at a sensitive name", { "kube/config": "" }, "kube", ".kube"],
  ["puts a file at a protected name", { "a/hooks/pre-commit": "" }, "a", "b/.git"],
  ["takes a file out of protection", { ".git/config": "" }, ".git", "git"],
  ["puts a protected file where another program obeys it", { "a/.claude/settings.json": "" }, "a/.claude", ".claude"],
])("a folder stays if it %s", async ([, files, source, destination]) => {
  const haft = await startHaft({ files, flags: ["--deny", "*.sql", "--confirm", "never"] });
  for (const copy of [false, true])
    await haft.refused("ACCESS_DENIED", "move", { moves: [{ source, destination }], copy });
});

testWithGit("the password of a git remote is masked", async () => {
  const root = temporaryFolder();
  const git = (...args) => execFileSync("git", args, { cwd: root });
  git("init", "-q");
  git("remote", "add", "origin", `https://me:${TOKEN}@example.com/a.git`);
  git("remote", "add", "bare", `https://${TOKEN}@example.com/b.git`);
  const haft = await startHaft({ root, flags: ["--shell", "--ops", "--structured"] });
  const results = [
    await haft.result("read", { path: ".git/config" }),
    await haft.result("search_text", { searchPattern: "url", path: ".git/config" }),
    await haft.result("exec", { command: "git remote -v; git config --list --local" }),
    await haft.client.readResource({ uri: "filesystem-mcp://file/.git/config" }),
  ].map((result) => JSON.stringify(result));
  for (const result of results) {
    expect(result).toContain("https://me:***@example.com/a.git");
    expect(result).not.toContain("ghp_");
  }
});

test.runIf(POSIX)("a command has a secret variable's value, and no result shows it", async () => {
  const env = {
    AWS_SECRET_ACCESS_KEY: "/wJalrXUtnFEMI/K7MDENG",
    POSTGRES_PASSWORD: "postgres",
    DATABASE_URL: "postgres://app:s3cret-pw@db/app",
    KEYCLOAK_URL: "http://localhost:8080",
    TOKEN_FILE: "/run/secrets/token",
  };
  const haft = await startHaft({ env, flags: ["--shell"] });
  const listed = await haft.ok("exec", { command: 'env; echo "is $AWS_SECRET_ACCESS_KEY" | tee out; echo postgres' });
  expect(listed.split("\n")).toEqual(
    expect.arrayContaining([
      "AWS_SECRET_ACCESS_KEY=***",
      "POSTGRES_PASSWORD=***",
      "DATABASE_URL=postgres://app:***@db/app",
      `KEYCLOAK_URL=${env.KEYCLOAK_URL}`,
      `TOKEN_FILE=${env.TOKEN_FILE}`,
      "is ***",
      "postgres",
    ]),
  );
  expect(haft.text("out")).toBe(`is ${env.AWS_SECRET_ACCESS_KEY}\n`);
  expect(await haft.ok("read", { path: "out" })).toMatch(/1\tis \*\*\*\n\*\*\* stands for a secret/);
  expect(await haft.refused("NO_MATCH", "edit", replace("out", "is /wJalrXUtnFEMI/K8", ""))).not.toContain("K7MDENG");

  const overwrite = { files: [{ path: "out", content: "is ***\nmore\n", overwrite: true }] };
  expect(await haft.refused("INVALID_INPUT", "create", overwrite)).toContain("over the secret in line 1");
  await haft.ok("edit", replace("out", "is ", "was "));
  expect(haft.text("out")).toBe(`was ${env.AWS_SECRET_ACCESS_KEY}\n`);
});

testWithSshd("so does a command on a host", async () => {
  const { run } = await startRemote({ server: { config: [`SetEnv PATH=/usr/bin:/bin GH_TOKEN=${TOKEN}`] } });
  expect(await run('echo "is $GH_TOKEN, ${#GH_TOKEN}"')).toBe(`is ***, ${TOKEN.length}\nexit 0`);
});

test("a private key in a file with a public name is masked", async () => {
  const key = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });
  const haft = await startHaft({ files: { "cert.pem": key, "account.json": JSON.stringify({ key }) } });
  const shown = await haft.ok("read", { paths: ["cert.pem", "account.json"] });
  expect(shown.match(/BEGIN PRIVATE KEY/g)).toHaveLength(2);
  expect(shown).not.toContain(key.split("\n")[1].slice(20));
});

test.for([
  [`\turl = https://${TOKEN}:x-oauth-basic@example.com/a.git`, "\turl = https://***@example.com/a.git"],
  ["\tsmtpPass = hush hush", "\tsmtpPass = ***"],
  [`github.token=${TOKEN}`, "github.token=***"],
  ["conf/a-b.txt:12:DB_PASSWORD=hush", "conf/a-b.txt:12:DB_PASSWORD=***"],
  ["+DB_PASSWORD=hush", "+DB_PASSWORD=***"],
  ["      - DB_PASSWORD=hush", "      - DB_PASSWORD=***"],
  ["SLACK_WEBHOOK_URL=https://example.com/T1", "SLACK_WEBHOOK_URL=***"],
  ["AZURE=Name=a;AccountKey=c2VjcmV0a2V5==;Suffix=b", "AZURE=Name=a;AccountKey=***;Suffix=b"],
  ...["API_TOKEN=get_token()", "CACHE_KEY=build-linux-x64", "postgres://{user}:{password}@db"].map((code) => [
    code,
    code,
  ]),
])("a program's %j shows as %j", ([printed, shown]) => {
  const masks = new Masks({ showsKeys: false });
  masks.learn(secretsAmong([printed]));
  expect(masks.inOutput(printed)).toBe(shown);
});
