// A PostgreSQL server of its own, on loopback, for tests and benchmarks.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freePort } from "./sshd.js";

export const STORE_PASSWORD = "s3cr3t/p@ss";

/** `network` is a range of addresses that may log in besides loopback, where `address` is then this machine's. */
export async function startPostgres({ address = "127.0.0.1", network = "127.0.0.0/8", hasTls = false } = {}) {
  const [dir, port] = [fs.mkdtempSync(join(tmpdir(), "haft-pg-")), await freePort()];
  // It refuses to run as root.
  const asOwner =
    process.getuid() === 0 ? "setpriv --reuid postgres --regid postgres --clear-groups".split(" ") : ["env"];
  if (process.getuid() === 0) execFileSync("chown", ["postgres", dir]);
  const run = (script) =>
    String(
      execFileSync(
        asOwner[0],
        [
          ...asOwner.slice(1),
          "sh",
          "-ec",
          `export HOME=$PWD PATH=$(ls -d /usr/lib/postgresql/*/bin | tail -1):$PATH; ${script}`,
        ],
        { cwd: dir, stdio: "pipe" },
      ),
    );
  run(`echo '${STORE_PASSWORD}' >password; initdb -U haft --pwfile password -A scram-sha-256 -E UTF8 --no-sync -D data
    echo 'host all all ${network} scram-sha-256' >>data/pg_hba.conf`);
  if (hasTls)
    run(
      "umask 077; openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout data/server.key -out data/server.crt",
    );
  const start = () => run(`pg_ctl -D data -l log -w -o "-p ${port} -h ${address} -k ${dir} -c ssl=${hasTls}" start`);
  const crash = () => run("! pg_ctl -D data status || pg_ctl -D data -m immediate stop");
  start();
  const url = `postgres://haft:${encodeURIComponent(STORE_PASSWORD)}@${address}:${port}/postgres`;
  return {
    ...{ url, port, start, crash, certificate: join(dir, "data/server.crt") },
    pid: () => Number.parseInt(fs.readFileSync(join(dir, "data/postmaster.pid"), "utf8"), 10),
    /** The URL through a PgBouncer, which ends with the server. */
    async pooled(mode) {
      const own = await freePort();
      run(`echo '"haft" "${STORE_PASSWORD}"' >users; printf '%s\\n' [databases] '* = host=${address} port=${port}' [pgbouncer] \\
        listen_addr=${address} listen_port=${own} unix_socket_dir= auth_type=scram-sha-256 auth_file=users pool_mode=${mode} \\
        pidfile=${own}.pid logfile=${own}.log >${own}.ini; /usr/sbin/pgbouncer -d ${own}.ini
        until pg_isready -h ${address} -p ${own}; do sleep 0.1; done`);
      return url.replace(`:${port}/`, `:${own}/`);
    },
    accepts: (other) => run(`psql -w '${other}' -c '' && echo yes || :`).includes("yes"),
    sql: (text) => run(`psql -At '${url}' <<'END'\n${text}\nEND`).trim(),
    stop() {
      run("cat *.pid | xargs -r kill");
      crash();
      fs.rmSync(dir, { recursive: true });
    },
  };
}
