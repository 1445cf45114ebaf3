import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    maxWorkers: 3,
    setupFiles: ["test/support/setup.ts"],
    testTimeout: 240_000,
    hookTimeout: 60_000,
  },
});
