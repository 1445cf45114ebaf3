import { expect, test } from "vitest";
import { replace, startHaft } from "../support/haft.ts";

const FILES = {
  "src/money.ts": "export function formatPrice(cents: number) {}\nexport function unused() {}\n",
  "src/App.astro": '<script>\nimport { formatPrice } from "./money";\nformatPrice(1);\n</script>\n',
  "src/Other.astro": "<p>formatPrices cost money</p>\n",
  "src/main.ts": 'import App from "./App.astro";\n',
  "app/Cart.scala": "package app\nfun total() = 1\n",
  "app/Shop.java": "import app.Cart;\nclass Shop {}\n",
  "README.md": "formatPrice and unused\n",
};
const GUESS = "By text, as Haft cannot parse all files: src/App.astro:";

test("find_symbol names the files with no grammar that mention a symbol", async () => {
  const haft = await startHaft({ files: FILES });
  for (const show of ["references", "callers"])
    expect(await haft.ok("find_symbol", { name: "formatPrice", show })).toBe(
      `No ${show} in the parsed files.\n${GUESS}2,3 (guess)`,
    );
  expect(await haft.ok("find_symbol", { name: "unused", show: "references" })).toBe("No references in the project.");
  expect(await haft.ok("find_symbol", { name: "total" })).toContain("app/Cart.scala:2 (guess)");
});

test("dependencies names their imports, and does not claim to know what they import", async () => {
  const haft = await startHaft({ files: FILES });
  const importers = (path) => haft.ok("dependencies", { path, show: "importers" });
  expect(await importers("src/money.ts")).toBe(`None for certain.\n${GUESS}2 (guess)`);
  expect(await importers("src/App.astro")).toBe("src/main.ts");
  expect(await importers("app/Cart.scala")).toContain("app/Shop.java:1 (guess)");
  expect(await haft.ok("dependencies", { path: "src/App.astro" })).toMatch(/^Unknown: /);
});

test("a change that may break them says so", async () => {
  const haft = await startHaft({ files: FILES });
  expect(await haft.ok("edit", replace("src/money.ts", "formatPrice", "price"))).toContain(`${GUESS}2,3 (guess)`);
  const moves = [{ source: "src/money.ts", destination: "lib/cash.ts" }];
  expect(await haft.ok("move", { moves })).toContain(`${GUESS}2 (guess)`);
});

test("so does the loss of such a file, and changes", async () => {
  const haft = await startHaft({ files: FILES });
  await haft.ok("overview");
  expect(await haft.ok("delete", { paths: ["src/App.astro"] })).toContain("src/main.ts:1 (guess)");
  await haft.ok("undo");
  await haft.ok("edit", replace("src/money.ts", "cents: number", "cents: number, sign: string"));
  expect(await haft.ok("changes", { since: "1h" })).toContain(`${GUESS}2,3 (guess)`);
});

test("uses that spell a name otherwise are found, and a word that is no import is not", async () => {
  const files = {
    "User.java": "class User {\n  String getFullName() { return null; }\n}\n",
    "Show.scala": "fun show(u: User) = u.fullName\n",
    "link.ts": "export default function (a: number) {}\n",
    "Nav.astro": '<a :href="current.link">x</a>\n<script>import { link } from "vue";</script>\n',
    "Page.astro": '<script>import go from "./link";</script>\n',
  };
  const haft = await startHaft({ files });
  expect(await haft.ok("find_symbol", { name: "getFullName", show: "callers" })).toContain("Show.scala:1 (guess)");
  expect(await haft.ok("dependencies", { path: "User.java", show: "importers" })).toContain("Show.scala:1 (guess)");
  expect(await haft.ok("edit", replace("link.ts", "a: number", "a: number, b: number"))).toMatch(
    /files: Page.astro:1 \(guess\)$/,
  );
});
