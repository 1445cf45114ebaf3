import { spawn } from "node:child_process";
import { once } from "node:events";
import { onTestFinished } from "vitest";
import { HAFT } from "./haft.ts";
import { CHROMIUM } from "./machine.ts";

/** Returns the URL that it prints. */
export async function startDashboard(stateDir, args = []) {
  const child = spawn(process.execPath, [HAFT, "dashboard", ...args], {
    env: { ...process.env, HAFT_STATE_DIR: stateDir },
  });
  onTestFinished(async () => {
    child.kill();
    await once(child, "exit");
  });
  return /http\S+/.exec(String((await once(child.stdout, "data"))[0]))[0];
}

/** `problems` gathers the page's errors, and its requests to any other origin. */
export async function openPage(url) {
  const { chromium } = await import("playwright-core");
  const browser = await chromium.launch({ executablePath: CHROMIUM });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  page.on("request", (request) => request.url().startsWith(new URL(url).origin) || problems.push(request.url()));
  await page.goto(url);
  return { page, problems };
}
