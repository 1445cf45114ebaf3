import os from "node:os";

export function account(): { username: string; homedir?: string; shell?: string | null } {
  try {
    return os.userInfo();
  } catch {
    // Containers often run under an id that has no name.
    return { username: `uid ${process.getuid?.()}` };
  }
}
