// Preloaded into the real server: kills it outright at the KILL_AT-th call that writes or syncs.
const fs = require("node:fs");

let left = Number(process.env.KILL_AT);
for (const name of [
  "renameSync",
  "unlinkSync",
  "rmdirSync",
  "mkdirSync",
  "symlinkSync",
  "writeSync",
  "ftruncateSync",
  "fsync",
]) {
  const real = fs[name];
  fs[name] = (...args) => {
    if (--left === 0) {
      if (name === "writeSync" && Buffer.isBuffer(args[1])) real(args[0], args[1], args[2], args[3] >> 1, args[4]);
      process.kill(process.pid, "SIGKILL");
    }
    return real(...args);
  };
}
