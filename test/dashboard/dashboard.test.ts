import http from "node:http";
import { expect, test } from "vitest";
import { expectUsable, openPage, startDashboard } from "../support/dashboard.ts";
import { temporaryFolder } from "../support/files.ts";
import { replace, startHaft } from "../support/haft.ts";
import { startLlm } from "../support/llm.ts";
import { testWithChromium } from "../support/machine.ts";

const MARKUP = "<img src=x onerror=alert(1)>";
const FILES = {
  "core/lib.ts": `import "./ring";\nexport function addUp(a) { return a; }\n`,
  "core/ring.ts": 'import "./lib";\n',
  "app/use.ts": 'import { addUp } from "../core/lib";\nexport function main() { addUp(1); }\n',
  [`${MARKUP}.ts`]: "export const odd = 1;\n",
};

function post(url, route, body, headers = {}) {
  const target = new URL(`/api/${route}${new URL(url).search}`, url);
  return new Promise((resolve) => {
    const options = { method: "POST", headers: { "content-type": "application/json", ...headers } };
    http
      .request(target, options, async (response) => resolve([response.statusCode, (await response.toArray()).join("")]))
      .end(JSON.stringify(body));
  });
}

test("it answers only its own page, with the token, and keeps to each project's rules", async () => {
  const haft = await startHaft({
    files: { ...FILES, "secret.ts": "export const hidden = 1;" },
    flags: ["--deny", "secret.ts"],
  });
  await haft.ok("overview");
  const { url } = await startDashboard(haft.stateDir);
  const project = haft.root;
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/\?token=\w{48}$/);
  for (const path of ["/", "/page.js", "/?token=wrong"]) expect((await fetch(new URL(path, url))).status).toBe(401);
  expect((await post(url, "status", {}, { host: "evil.example" }))[0]).toBe(403);
  expect((await post(url, "status", {}, { origin: "http://127.0.0.1:1" }))[0]).toBe(403);
  expect((await post(url, "undo", { change: "x" }))[0]).toBe(400);
  expect((await post(url, "constructor", {}))[0]).toBe(404);
  expect((await post(url, "dashboardGraph", { project }))[1]).toMatch(/^(?!.*secret).*core\/lib.ts/);
  for (const place of [
    { project, path: "secret.ts" },
    { project, path: "../.." },
    { project: temporaryFolder(FILES), path: "app/use.ts" },
  ])
    expect((await post(url, "file", place))[0]).toBe(409);
});

testWithChromium("a project can be explored by keyboard, live, and all of it stays text", async () => {
  const llm = await startLlm(({ kind }) => (kind === "summary" ? `${MARKUP} ferries` : undefined));
  const haft = await startHaft({ files: FILES, flags: llm.flags });
  await haft.ok("overview");
  const { page, problems } = await openPage((await startDashboard(haft.stateDir)).url);
  const details = page.getByRole("complementary");
  await details.getByText("Import cycles").waitFor();
  await page.getByRole("treeitem", { name: `${MARKUP}.ts ${MARKUP} ferries` }).waitFor();

  await page.getByRole("tree").focus();
  for (const key of ["ArrowDown", "ArrowRight", "ArrowDown"]) await page.keyboard.press(key, { delay: 60 });
  await details.getByRole("heading", { name: "use.ts" }).waitFor();
  await page.keyboard.press("/");
  await page.getByRole("combobox", { name: "Search" }).fill("ADDu");
  await page.getByRole("option", { name: "function addUp" }).waitFor();
  await expectUsable(page, "search");
  await page.keyboard.press("Enter");
  for (const text of ["use.ts:2", "Imported by", "zeppelin", "In a cycle with"])
    await details.getByText(text).waitFor();

  await haft.ok("edit", replace("core/lib.ts", "addUp(a)", "addUp(a, b)"));
  await details.getByText("~ addUp").waitFor();
  await details.getByText("Callers must adapt.").waitFor();

  await expectUsable(page, "explore");

  await page.keyboard.press("Escape");
  const canvas = page.locator("canvas");
  const picture = () => canvas.evaluate((element) => element.toDataURL());
  expect(await canvas.getAttribute("aria-label")).toContain("4 files and folders, 3 links");
  await page.getByRole("treeitem", { name: /^core/ }).click();
  await canvas.press("Enter");
  await expect.poll(() => canvas.getAttribute("aria-label")).toContain("3 files and folders, 1 links");
  for (const name of ["Cycles", "Zoom in", "Switch theme"]) {
    const before = await picture();
    await page.getByRole("button", { name, exact: true }).click();
    await expect.poll(picture).not.toBe(before);
  }
  expect(await page.locator("html").getAttribute("data-theme")).toBe("dark");

  await page.keyboard.press("4");
  await page.getByRole("log").getByText("impact of core/lib.ts: 100 tokens").waitFor();
  expect([await page.locator("main img").count(), problems]).toEqual([0, []]);
});

testWithChromium("a command shows with its diff, and can be undone", async () => {
  const haft = await startHaft({ files: { a: "unsaved\n", ".env": "KEY=hush" }, flags: ["--shell"] });
  const { page, problems } = await openPage((await startDashboard(haft.stateDir)).url);
  await page.getByRole("button", { name: "timeline" }).click();
  const before = haft.tree();
  await haft.ok("exec", { command: "rm a .e*" });
  await page.locator(".lines").getByText("unsaved").waitFor();
  await page.getByRole("button", { name: "$ rm a" }).click();
  await page.getByRole("heading", { name: "Change 1" }).waitFor();
  expect(await page.locator("article").innerText()).toMatch(/rm a \.e\*[\s\S]*1 sensitive file/);
  expect(await page.content()).not.toContain("hush");
  await page.getByRole("button", { name: "Undo", exact: true }).click();
  await page.getByText("undone by 2").waitFor();
  expect([haft.tree(), problems]).toEqual([before, []]);
});

testWithChromium("a change can be undone, and a waiting call approved", async () => {
  const haft = await startHaft({ files: FILES });
  const { page, problems } = await openPage((await startDashboard(haft.stateDir)).url);
  await page.getByText("No project is indexed yet").waitFor();
  await page.getByRole("button", { name: "timeline" }).click();
  const before = haft.tree();
  await haft.ok("edit", replace("app/use.ts", "addUp(1)", `"${MARKUP}"`));
  await page.getByRole("button", { name: "edit app/use.ts" }).click();
  await page.locator("code.added").getByText(MARKUP).waitFor();
  haft.write({ "app/use.ts": "by hand" });
  await page.getByRole("button", { name: "Undo", exact: true }).click();
  await page.getByRole("button", { name: "Undo anyway" }).click();
  await page.getByText("undone by 2").waitFor();
  expect(haft.tree()).toEqual(before);

  const call = ["delete", { paths: ["core/ring.ts"], permanent: true }];
  await haft.refused("CONFIRMATION_REQUIRED", ...call);
  await page.getByRole("button", { name: "approvals 1" }).click();
  await expectUsable(page, "approvals");
  // The agent tries again while the page still shows its first try.
  await page.route("**/api/status*", async (route) => isHeld.then(() => route.continue()));
  let release = null;
  const isHeld = new Promise((resolve) => (release = resolve));
  await haft.refused("CONFIRMATION_REQUIRED", ...call);
  for (const _ of [1, 2]) await page.getByRole("button", { name: "Approve", exact: true }).click();
  release();
  await page.getByText("Approved. Tell the agent").waitFor();
  await haft.ok(...call);
  await page.getByText("Approved. The agent has repeated").waitFor();
  expect(problems).toEqual([]);
});

testWithChromium("a double click, or a card that moves, answers no second call", async () => {
  const names = ["a", "b", "c"];
  const haft = await startHaft({ files: Object.fromEntries(names.map((name) => [name, ""])) });
  const remove = (name) => haft.call("delete", { paths: [name], permanent: true });
  for (const name of names) await remove(name);
  const { page } = await openPage((await startDashboard(haft.stateDir)).url);
  await page.getByRole("button", { name: "approvals 3" }).click();
  const first = page.getByRole("button", { name: "Approve", exact: true }).first();
  await first.click({ trial: true });
  // In the page itself, a click can follow the move of the next card at once.
  await first.evaluate((button) => {
    const clickNext = () => document.querySelector(".card .primary").click();
    new MutationObserver(() => button.isConnected || clickNext()).observe(button.closest(".sheet"), {
      childList: true,
    });
    button.click();
  });
  await page.getByRole("button", { name: "approvals 2" }).waitFor();
  await first.click({ trial: true });
  await first.dispatchEvent("click", { detail: 2 });
  await first.click({ trial: true });
  for (const name of names) await remove(name);
  expect(Object.keys(haft.tree())).toEqual(["b", "c"]);
});

testWithChromium("the graph is kept through a reload, Back and a resize, and keys select in it", async () => {
  const many = Array.from({ length: 80 }, (_, at) => `export function step${at}() {}`).join("\n");
  const haft = await startHaft({ files: { ...FILES, "core/zz.ts": many, "app/a.ts": 'import "../core/zz";' } });
  await haft.ok("overview");
  const { page } = await openPage((await startDashboard(haft.stateDir)).url);
  const canvas = page.locator("canvas");
  const picture = () => canvas.evaluate((element) => element.toDataURL());
  const ranked = (await haft.ok("overview")).match(/\w+\.ts/g).slice(0, 3);
  await expect
    .poll(async () => (await page.locator(".details section").first().innerText()).match(/\w+\.ts/g).slice(0, 3))
    .toEqual(ranked);
  await canvas.press("ArrowRight");
  await page.getByRole("complementary").getByRole("heading", { name: /\.ts$/ }).waitFor();
  await page.getByRole("treeitem", { name: /^core/ }).click();
  await canvas.press("Enter");
  for (const name of ["Cycles", "Zoom in", "Switch theme"])
    await page.getByRole("button", { name, exact: true }).click();
  await page.waitForTimeout(200);
  const before = await picture();
  for (const disturb of [
    () => page.reload(),
    () => page.keyboard.press("4").then(() => page.goBack()),
    () =>
      page
        .setViewportSize({ width: 900, height: 600 })
        .then(() => page.waitForTimeout(200))
        .then(() => page.setViewportSize({ width: 1400, height: 900 })),
  ]) {
    await disturb();
    await expect.poll(async () => (await picture()) === before, { timeout: 10_000 }).toBe(true);
  }
  await page.keyboard.press("/");
  await page.getByRole("combobox", { name: "Search" }).fill("STEP79");
  await page.getByRole("option", { name: "function step79" }).click();
  await expect
    .poll(async () => (await page.getByRole("button", { name: /^step79/ }).boundingBox()).y)
    .toBeLessThan(900);
  await page.goto((await startDashboard(haft.stateDir)).url);
  expect(await page.locator("html").getAttribute("data-theme")).toBe("dark");
});

testWithChromium("a page that is cut off says only that, and an old address says how to get the new one", async () => {
  const haft = await startHaft({ files: FILES });
  await haft.ok("overview");
  const { url, stop } = await startDashboard(haft.stateDir);
  const { page } = await openPage(url);
  await page.getByRole("tree").waitFor();
  await stop();
  for (const key of "1234") {
    await page.keyboard.press(key);
    await expect.poll(() => page.locator("main").innerText(), { timeout: 10_000 }).toMatch(/^This page is cut off/);
  }
  await expectUsable(page, "cut-off");
  await startDashboard(haft.stateDir, ["--port", new URL(url).port]);
  await page.reload();
  await page.getByRole("heading", { name: "out of date" }).waitFor();
});

testWithChromium("the queue says why jobs wait, and tries again on request", async () => {
  let refusal = { status: 401, headers: { "retry-after": "600" }, error: { message: "Bad key" } };
  const llm = await startLlm(() => refusal);
  const haft = await startHaft({ files: FILES, flags: llm.flags });
  await haft.ok("overview");
  const { page } = await openPage(`${(await startDashboard(haft.stateDir)).url}#view=queue`);
  await page
    .locator(".reasons")
    .getByText(/Jobs wait.*401/)
    .waitFor();
  await expectUsable(page, "queue");
  refusal = undefined;
  await page.getByRole("button", { name: "Retry now" }).click();
  await page.getByText("All done.").waitFor();
  expect(await page.locator(".reasons").count()).toBe(0);
});
