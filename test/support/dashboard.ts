import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { HAFT } from "./haft.ts";
import { CHROMIUM } from "./machine.ts";

export async function startDashboard(stateDir, args = []) {
  const child = spawn(process.execPath, [HAFT, "dashboard", ...args], {
    env: { ...process.env, HAFT_STATE_DIR: stateDir },
  });
  const exited = once(child, "exit");
  const stop = () => child.kill() && exited;
  onTestFinished(stop);
  const [url] = /http\S+/.exec(String((await once(child.stdout, "data"))[0]));
  const ask = async (route, body) => {
    const options = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
    return (await fetch(url.replace("/?", `/api/${route}?`), options)).json();
  };
  return { url, stop, ask };
}

/** In both themes and at both widths, axe finds no fault and nothing sticks out. SHOTS names a folder for pictures. */
export async function expectUsable(page, name) {
  await page.evaluate((await import("axe-core")).default.source);
  for (const width of [400, 1400])
    for (const colorScheme of ["dark", "light"]) {
      await page.setViewportSize({ width, height: 900 });
      await page.emulateMedia({ colorScheme });
      await page.waitForTimeout(100);
      const faults = await page.evaluate(async () => [
        ...(await axe.run()).violations.flatMap(({ id, nodes }) => nodes.map(({ target }) => `${id}: ${target}`)),
        ...[...document.querySelectorAll("html, main, .chosen-part, .entries, .details, dialog")]
          .filter((element) => element.scrollWidth > element.clientWidth)
          .map((element) => `${element.tagName}.${element.className} is too wide`),
      ]);
      if (process.env.SHOTS)
        await page.screenshot({ path: join(process.env.SHOTS, `${name}-${width}-${colorScheme}.png`) });
      expect.soft(faults, `${name}, ${width} px, ${colorScheme}`).toEqual([]);
    }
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
