import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { POSIX } from "./machine.ts";

export function temporaryFolder(files = {}) {
  const folder = fs.realpathSync.native(fs.mkdtempSync(join(tmpdir(), "haft-test-")));
  onTestFinished(() => {
    if (POSIX) execFileSync("chmod", ["-R", "u+rwX", folder]);
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  });
  writeTree(folder, files);
  return folder;
}

/** A value is content, `{ content, mode }` or `{ link }`. A name that ends in a slash is a folder. */
export function writeTree(folder, files) {
  for (const [name, value] of Object.entries(files)) {
    const path = join(folder, name);
    fs.mkdirSync(name.endsWith("/") ? path : dirname(path), { recursive: true });
    if (typeof value?.link === "string") fs.symlinkSync(value.link, path);
    else if (!name.endsWith("/")) fs.writeFileSync(path, value.content ?? value);
    if (value?.mode !== undefined) fs.chmodSync(path, value.mode);
  }
}

/** Every entry with its mode and exact bytes, for comparing whole trees. */
export function snapshot(folder, prefix = "") {
  const entries = {};
  for (const name of fs.readdirSync(folder).sort()) {
    const path = join(folder, name);
    const stat = fs.lstatSync(path);
    const mode = (stat.mode & 0o7777).toString(8);
    if (stat.isSymbolicLink()) entries[prefix + name] = `-> ${fs.readlinkSync(path)}`;
    else if (stat.isDirectory())
      Object.assign(entries, { [`${prefix}${name}/`]: mode }, snapshot(path, `${prefix}${name}/`));
    else entries[prefix + name] = `${mode} ${stat.isFile() ? fs.readFileSync(path, "latin1") : "special"}`;
  }
  return entries;
}

export const latin1 = (text) => Buffer.from(text, "latin1");
export const utf16le = (text) => Buffer.from(`\uFEFF${text}`, "utf16le");
export const utf16be = (text) => utf16le(text).swap16();

export function numberedLines(count, text = (n) => `line ${n}`) {
  return Array.from({ length: count }, (_, index) => `${text(index + 1)}\n`).join("");
}
