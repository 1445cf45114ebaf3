import { expect, test } from "vitest";
import { replace, startHaft } from "../support/haft.ts";

const FILES = {
  "src/money.ts": "export function formatPrice(cents: number) {}\nexport function unused() {}\n",
  "src/App.vue": '<script>\nimport { formatPrice } from "./money";\nformatPrice(1);\n</script>\n',
  "src/Other.vue": "<p>formatPrices cost money</p>\n",
  "src/main.ts": 'import App from "./App.vue";\n',
  "app/Cart.kt": "package app\nfun total() = 1\n",
  "app/Shop.java": "import app.Cart;\nclass Shop {}\n",
  "README.md": "formatPrice and unused\n",
};
const GUESS = "By text, as Haft cannot parse all files: src/App.vue:";

test("find_symbol names the files with no grammar that mention a symbol", async () => {
  const haft = await startHaft({ files: FILES });
  for (const show of ["references", "callers"])
    expect(await haft.ok("find_symbol", { name: "formatPrice", show })).toBe(
      `No ${show} in the parsed files.\n${GUESS}2,3 (guess)`,
    );
  expect(await haft.ok("find_symbol", { name: "unused", show: "references" })).toBe("No references in the project.");
  expect(await haft.ok("find_symbol", { name: "total" })).toContain("app/Cart.kt:2 (guess)");
});

test("dependencies names their imports, and does not claim to know what they import", async () => {
  const haft = await startHaft({ files: FILES });
  const importers = (path) => haft.ok("dependencies", { path, show: "importers" });
  expect(await importers("src/money.ts")).toBe(`None for certain.\n${GUESS}2 (guess)`);
  expect(await importers("src/App.vue")).toBe("src/main.ts");
  expect(await importers("app/Cart.kt")).toContain("app/Shop.java:1 (guess)");
  expect(await haft.ok("dependencies", { path: "src/App.vue" })).toMatch(/^Unknown: /);
});

test("a change that may break them says so", async () => {
  const haft = await startHaft({ files: FILES });
  expect(await haft.ok("edit", replace("src/money.ts", "formatPrice", "price"))).toContain(`${GUESS}2,3 (guess)`);
  const moves = [{ source: "src/money.ts", destination: "lib/cash.ts" }];
  expect(await haft.ok("move", { moves })).toContain(`${GUESS}2 (guess)`);
});
