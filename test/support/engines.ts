// A container engine and a service manager, each in namespaces of its own.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { basename, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { writeTree } from "./files.ts";
import { USER_ID } from "./sshd.js";

export const whereIs = (program) => String(execFileSync("sh", ["-c", `command -v ${program}`])).trim();

function startIn(files, script, afterwards = async () => {}) {
  const dir = fs.mkdtempSync("/tmp/haft-rig-");
  fs.chmodSync(dir, 0o755);
  writeTree(dir, files);
  const child = spawn("sh", ["-ec", `exec >log 2>&1; mkdir -p upper work\n${script}`], { cwd: dir, stdio: "ignore" });
  const exited = once(child, "exit");
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exited;
    await afterwards(dir);
    fs.rmSync(dir, { recursive: true, force: true, maxRetries: 10 });
  });
  const until = (isReady) =>
    expect.poll(() => isReady() || fs.readFileSync(join(dir, "log"), "utf8"), { timeout: 60_000 }).toBe(true);
  return { dir, pid: child.pid, until };
}

const PRIVATE_ETC = "mount -t overlay -o lowerdir=/etc,upperdir=upper,workdir=work none /etc";

/** Rootless Podman with the image localhost/box. Returns its socket's URL. */
export async function startPodman() {
  const { dir, until } = startIn(
    {
      ".config/containers/containers.conf":
        '[engine]\nruntime="runc"\ncgroup_manager="cgroupfs"\nevents_logger="file"\n[containers]\nlog_driver="k8s-file"\ndefault_ulimits=[]\nnetns="none"\n',
      ".config/containers/storage.conf": '[storage]\ndriver="vfs"\n',
      "box/Dockerfile":
        'FROM scratch\nCOPY busybox /bin/\nRUN ["/bin/busybox","--install","-s","/bin"]\nCMD ["sh","-c","echo box is up; exec sleep 600"]\n',
    },
    `mkdir run; cp ${whereIs("busybox")} box; chown ${USER_ID}:${USER_ID} .; chown -R ${USER_ID}:${USER_ID} run .config
    exec unshare -mpf --mount-proc --kill-child sh -ec "${PRIVATE_ETC}; mount -t tmpfs none /dev/shm
      echo rig:x:${USER_ID}:${USER_ID}::$PWD:/bin/sh >>/etc/passwd; echo rig:200000:65536 | tee /etc/subuid >/etc/subgid
      setpriv --reuid ${USER_ID} --regid ${USER_ID} --clear-groups env -i PATH=/usr/bin HOME=$PWD XDG_RUNTIME_DIR=$PWD/run \
        sh -c 'podman build --network none -t box box && podman system service -t 0 unix://$PWD/run/engine'
      exit"`,
  );
  await until(() => fs.existsSync(join(dir, "run/engine")));
  return `unix://${dir}/run/engine`;
}

/** systemd with journald and the given services. Returns the command prefix that enters it. */
export async function startSystemd(services) {
  const cgroups = String(execFileSync("findmnt", ["-nt", "cgroup2", "-o", "TARGET"])).split("\n")[0];
  const units = Object.entries(services).map(([name, lines]) => [
    `units/${name}.service`,
    `[Unit]\nDefaultDependencies=no\n[Service]\n${lines}\n[Install]\nWantedBy=rig.target\n`,
  ]);
  const { pid, until } = startIn(
    {
      "upper/systemd/journald.conf": "[Journal]\nReadKMsg=no\nAudit=\n",
      "units/rig.target": "[Unit]\nWants=systemd-journald.service\n",
      ...Object.fromEntries(units),
    },
    `cp /lib/systemd/system/systemd-journald.service /lib/systemd/system/systemd-journald.socket units
    group=${cgroups}/\${PWD##*/}; mkdir $group; echo $$ >$group/cgroup.procs
    exec unshare -mpfuiC --mount-proc --kill-child sh -ec '${PRIVATE_ETC}; units=/etc/systemd/system
      for folder in /run /var $units; do mount -t tmpfs -o mode=755 none $folder; done; cp units/* $units
      mount -B -o ro /proc/sys /proc/sys; mount -B /dev/null /dev/console
      mount -B -o ro /sys /sys; mount -t cgroup2 none /sys/fs/cgroup
      exec env -i container=rig SYSTEMD_UNIT_PATH=$units /lib/systemd/systemd --unit=rig.target'`,
    (dir) =>
      expect
        .poll(() => spawnSync("find", [join(cgroups, basename(dir)), "-depth", "-type", "d", "-delete"]).status)
        .toBe(0),
  );
  const entering = () => ["nsenter", "-m", "-p", "-t", String(spawnSync("pgrep", ["-P", String(pid)]).stdout).trim()];
  await until(
    () => spawnSync("nsenter", [...entering().slice(1), "systemctl", "is-active", "systemd-journald"]).status === 0,
  );
  return entering();
}
