import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    maxWorkers: 4,
    isolate: false,
    globalSetup: ["test/support/bundle-embedded.js"],
    setupFiles: ["test/support/setup.ts"],
    testTimeout: 240_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 10_000 } },
    tags: [
      { name: "rig", description: "Needs sshd, a container, systemd, a sandbox, FUSE or a browser." },
      { name: "slow", description: "A sweep over many cases, or a wait for a long time limit." },
    ],
  },
});
