import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { chromium } from "playwright-core";
import { median, report, timed } from "./support/measure.js";
import { projects } from "./support/projects.js";
import { connect, ENTRIES, scratchFolder } from "./support/servers.js";

const [tldraw, lobe, babel] = [...projects(["tldraw", "lobe-chat", "babel"])].map(({ root }) => root);
const sourcesIn = (folder) =>
  fs
    .readdirSync(folder, { recursive: true })
    .filter((name) => /^[^.]+(\.\w+)*\.[jt]sx?$/.test(name) && fs.lstatSync(join(folder, name)).isFile())
    .sort();

function copyOf(sources, count, folder = scratchFolder()) {
  const pairs = sources.flatMap((source, at) =>
    sourcesIn(source).map((name) => [join(source, name), join(folder, `part${at}`, name)]),
  );
  if (pairs.length < count) throw new Error(`There are only ${pairs.length} files.`);
  for (const [from, to] of pairs.slice(0, count)) fs.cpSync(from, to);
  for (const [at, source] of sources.entries())
    fs.cpSync(join(source, "package.json"), join(folder, `part${at}/package.json`));
  return folder;
}

async function settle(server) {
  while (!(await server.call("overview", {})).endsWith("up to date"));
}

async function commentEdit() {
  const server = await connect("haft", [copyOf([tldraw], 446)], { stateDir: scratchFolder() });
  const path = "part0/src/lib/ui/context/events.tsx";
  const importers = (await server.call("dependencies", { path, show: "importers" })).split("\n");
  for (const each of importers) await server.call("annotate", { path: each, summary: "Known." });
  const staleAfter = async (oldText, newText) => {
    await server.call("edit", { path, edits: [{ oldText, newText, replaceAll: true }] });
    return (await server.call("overview", { query: "known", maxTokens: 7000 })).split("(stale)").length - 1;
  };
  const stale = {
    haft: await staleAfter("@public", "@public, and so on"),
    "a changed signature": await staleAfter("useUiEvents()", "useUiEvents(a)"),
  };
  report(`Stale of ${importers.length} importers after a comment-only edit`, "files", stale, { most: 0 });
  await server.close();
}

/** On the other branch, every file has other content, and every tenth another surface. */
async function branchSwitch() {
  const folder = copyOf([lobe], 1000);
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=b", "-c", "user.email=b@example.com", ...args], {
      cwd: folder,
      stdio: "pipe",
    });
  for (const step of ["init -b one", "add -A", "commit -m one", "switch -c two"]) git(...step.split(" "));
  for (const [at, name] of sourcesIn(folder).entries()) {
    const text = fs.readFileSync(join(folder, name), "utf8");
    fs.writeFileSync(
      join(folder, name),
      `${at % 10 ? text : text.replace(/export const \w+/, "$&2")}\nconsole.log(${at});\n`,
    );
  }
  git("commit", "-am", "two");
  const times = { haft: [], cold: [] };
  let most = 0;
  for (let round = 0; round < 5; round++) {
    const stateDir = scratchFolder();
    // With the budget spent, jobs pile up and no request is made.
    const flags = ["--llm-url", "http://127.0.0.1:1", "--llm-queue-size", "5000", "--llm-daily-tokens", "1"];
    execFileSync(process.execPath, [
      ENTRIES.haft(),
      "call",
      "overview",
      "{}",
      scratchFolder(),
      ...flags,
      "--state-dir",
      stateDir,
    ]);
    const queue = new DatabaseSync(join(stateDir, "queue.db"), { timeout: 5000 });
    queue.exec("INSERT INTO usage VALUES (date('now'), '', 1, 1, 1)");
    const server = await connect("haft", [folder, ...flags], { stateDir });
    times.cold.push(await timed(() => settle(server)));
    git("switch", round % 2 ? "two" : "one");
    times.haft.push(await timed(() => settle(server)));
    await settle(server);
    most = Math.max(
      most,
      queue.prepare("SELECT max(n) AS n FROM (SELECT count(*) AS n FROM jobs GROUP BY path, kind)").get().n ??
        Number.NaN,
    );
    await server.close();
  }
  const cold = median(times.cold);
  report(
    "Settling after a branch switch of 1,000 files",
    "ms",
    { haft: median(times.haft), "indexing them cold": cold },
    { most: cold },
  );
  report("Most jobs of a kind for one file then", "job", { haft: most }, { most: 1 });
}

async function dashboard() {
  const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined, HAFT_STATE_DIR: scratchFolder() };
  execFileSync(process.execPath, [ENTRIES.haft(), "index", copyOf([babel, tldraw, lobe, babel, lobe], 5000)], { env });
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const times = { haft: [], reloaded: [] };
  const shown = async (load) => {
    await load();
    await page.waitForFunction(
      () => document.querySelector("canvas")?.width > 0 && document.querySelector("dd").textContent === "5,000",
    );
    await page.evaluate(() => new Promise(requestAnimationFrame));
  };
  let child;
  const stop = () => child?.kill() && once(child, "exit");
  for (let round = 0; round < 5; round++) {
    await stop();
    child = spawn(process.execPath, [ENTRIES.haft(), "dashboard"], { env });
    const [url] = /http\S+/.exec(await once(child.stdout, "data"));
    times.haft.push(await timed(() => shown(() => page.goto(url))));
    times.reloaded.push(await timed(() => shown(() => page.reload())));
  }
  report(
    "A new dashboard showing 5,000 files",
    "ms",
    { haft: median(times.haft), reloaded: median(times.reloaded) },
    { most: 2000 },
  );
  const frames = await page.evaluate(async () => {
    const lengths = [];
    for (let step = 0; step < 200; step++) {
      const start = performance.now();
      const wheel = { deltaY: step < 100 ? -20 : 20, clientX: 650, clientY: 450 };
      document.querySelector("canvas").dispatchEvent(new WheelEvent("wheel", wheel));
      await new Promise(requestAnimationFrame);
      lengths.push(performance.now() - start);
    }
    return lengths.sort((a, b) => a - b);
  });
  report("A frame while zooming there, with no GPU", "ms", { haft: median(frames), "95th percentile": frames[190] });
  await browser.close();
  await stop();
}

await commentEdit();
await branchSwitch();
await dashboard();
