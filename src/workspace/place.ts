/** A path that a caller has named, once it has been resolved and judged. */
import { ToolError } from "../base/errors.ts";
import type { Stat } from "../hosts/host.ts";
import type { AllowedPath } from "../policy/guard.ts";

export interface Place {
  /** Absolute, with links resolved. */
  path: AllowedPath;
  shown: string;
  stat?: Stat;
}

export interface Existing extends Place {
  stat: Stat;
}

export function requireFile<P extends Place>(place: P): P {
  if (place.stat?.kind === "folder")
    throw new ToolError(
      "INVALID_INPUT",
      `${place.shown} is a folder, not a regular file.`,
      "List it to see its files.",
    );
  if (place.stat && place.stat.kind !== "file") {
    throw new ToolError(
      "INVALID_INPUT",
      `${place.shown} is not a regular file.`,
      "Pipes, sockets and devices cannot be read or written.",
    );
  }
  return place;
}
