import { spawnSync } from "node:child_process";
import { test } from "vitest";

export const POSIX = process.platform !== "win32";
export const LINUX = process.platform === "linux";

/** `test`, for cases that need a program. Without it they skip and say so, except in CI, where they fail. */
function testWith(what, probe, applies = true, tags = []) {
  return (name, ...rest) =>
    test.runIf(applies)(name, { tags, ...(rest.length > 1 && rest[0]) }, async (context) => {
      if (spawnSync(probe[0], probe.slice(1)).status !== 0) {
        if (process.env.CI) throw new Error(`CI must provide ${what}`);
        context.skip(`needs ${what}`);
      }
      await rest.at(-1)(context);
    });
}

/** For a test that runs with `npm run test:rigs` because it takes long. */
export const SLOW = { tags: ["slow"] };
const rig = (what, probe, applies) => testWith(what, probe, applies, ["rig"]);

export const testWithGit = testWith("git", ["git", "--version"]);
export const testWithPython = testWith("python3 and git", ["sh", "-c", "python3 --version && git --version"], POSIX);
export const testWithPerl = testWith("perl", ["perl", "-v"]);
export const testWithIconv = testWith("iconv", ["iconv", "--version"]);
const HAS_ACLS = "getfacl --version && getfattr --version && unshare -rm true";
export const testWithAcls = testWith("getfacl, getfattr and user namespaces", ["sh", "-c", HAS_ACLS], LINUX);
export const testWithMounts = testWith("unshare and user namespaces", ["unshare", "-rm", "true"], LINUX);
export const testWithLimits = testWith(
  "unshare, to lower the limit of watches",
  ["unshare", "-r", "sh", "-c", "echo 1 > /proc/sys/user/max_inotify_watches"],
  LINUX,
);
export const testWithSandbox = rig(
  "bubblewrap, git and cc",
  ["sh", "-c", "bwrap --unshare-all --ro-bind / / --dev /dev git --version && cc --version"],
  LINUX,
);
export const testWithSshd = rig(
  "root, sshd and busybox",
  ["sh", "-c", "unshare -m test -x /usr/sbin/sshd && busybox true"],
  LINUX,
);
export const testWithNginx = rig("nginx", ["/usr/sbin/nginx", "-v"], LINUX);
export const testWithOpenssl = testWith("openssl", ["openssl", "version"]);
/** Set where the tests themselves run on an older Node. */
export const NODE_24 = process.env.NODE_24 ?? process.execPath;
export const testWithNode24 = testWith("Node 24, or its path in NODE_24", [
  NODE_24,
  "-e",
  "process.exit(+(parseInt(process.versions.node) < 24))",
]);
export const testWithTerminal = testWith("script, from util-linux", ["script", "--version"], LINUX);

/** A command prefix under which file modes bind, even for root. */
export const UNPRIVILEGED =
  process.getuid?.() === 0 ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search,-chown,-fowner"] : [];

/** A command prefix that first runs `script` in a mount namespace of its own. */
export function withMounts(script) {
  return ["unshare", "-rm", "sh", "-ec", `${script}\nexec "$@"`, "sh"];
}

const withSshd = (programs) => [
  "sh",
  "-c",
  `unshare -m test -x /usr/sbin/sshd && for p in ${programs}; do command -v $p || exit; done`,
];
export const testWithServerTools = rig(
  "root, sshd and the programs that .ci/run installs",
  withSshd("git zip unzip ip ss netstat ping traceroute dig nslookup lsof file curl ps sudo"),
  LINUX,
);
export const testWithOtherServers = rig(
  "root, sshd, dropbear, rclone, sudo and nc",
  withSshd("/usr/sbin/dropbear rclone sudo nc"),
  LINUX,
);
export const testWithShells = rig("root, sshd, fish, tcsh, nu and zsh", withSshd("fish tcsh nu zsh"), LINUX);
export const testWithFuse = rig(
  "root, FUSE and bindfs",
  ["sh", "-c", "unshare -m test -w /dev/fuse && bindfs --version"],
  LINUX,
);
export const testWithRemoteAcls = rig("root, sshd, getfacl and getfattr", withSshd("getfacl getfattr"), LINUX);
export const testWithContainers = rig(
  "root, sshd, podman, docker and docker-compose",
  withSshd("podman runc newuidmap catatonit busybox docker docker-compose"),
  LINUX,
);
export const testWithSystemd = rig(
  "root, sshd and systemd",
  withSshd("/lib/systemd/systemd nsenter findmnt pgrep"),
  LINUX,
);
export const testWithLibreOffice = rig("LibreOffice", ["soffice", "--version"], POSIX);
export const testWithHelm = testWith("helm", ["helm", "version"]);
export const testWithActionlint = testWith("actionlint", ["actionlint", "-version"]);
export const CHROMIUM = process.env.CHROMIUM ?? "/usr/bin/chromium";
export const testWithChromium = rig("Chromium, or its path in CHROMIUM", [CHROMIUM, "--version"]);
export const testWithGo = rig("go and gopls", ["sh", "-c", "go version && gopls version"], POSIX);
export const testWithClangd = rig("cc and clangd-19", ["sh", "-c", "cc --version && clangd-19 --version"], POSIX);
export const testWithRust = rig(
  "cargo and rust-analyzer",
  ["sh", "-c", "cargo --version && /usr/bin/rust-analyzer --version"],
  LINUX,
);
export const testWithClients = rig(
  "root, and claude, codex, gemini and opencode",
  ["sh", "-c", "unshare -n true && for p in ip claude codex gemini opencode; do command -v $p || exit; done"],
  LINUX,
);
export const testWithBundler = rig("mcpb and unzip", ["sh", "-c", "mcpb --version && unzip -v"], POSIX);
export const testWithWine = rig(
  "wine and MinGW",
  ["sh", "-c", "wine --version && x86_64-w64-mingw32-gcc --version"],
  LINUX,
);
export const testWithLlama = rig("llama-server", ["llama-server", "--version"]);
export const testWithPostgres = rig(
  "Debian's PostgreSQL, PgBouncer and openssl",
  ["sh", "-c", "ls /usr/lib/postgresql/*/bin/initdb /usr/sbin/pgbouncer && openssl version"],
  LINUX,
);
export const testWithCompose = rig("docker-compose", ["docker-compose", "version"]);
