import { systemCode, ToolError } from "../base/errors.ts";
import { ConfigError } from "../config/config-file.ts";
import { createProgram } from "./program.ts";

// Or Windows would take a `git.exe` in a project for the one on the PATH.
if (process.platform === "win32") process.env.NoDefaultCurrentDirectoryInExePath = "1";

// A reader such as `head` that has had enough is no failure.
process.stdout.on("error", (error) => {
  if (systemCode(error) !== "EPIPE") throw error;
});

createProgram()
  .parseAsync()
  .catch((error: unknown) => {
    if (!(error instanceof ConfigError || error instanceof ToolError)) throw error;
    process.stderr.write(`haft: ${error.message}\n`);
    process.exitCode = 1;
  });
