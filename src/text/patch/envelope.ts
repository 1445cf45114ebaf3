/** Reads the `*** Begin Patch` format. */
import { ToolError } from "../../base/errors.ts";
import { clipped } from "../../base/format.ts";
import { type FilePatch, type Hunk, tidied, toHunkLine } from "./patch.ts";

const MARKER = /^\s*\*\*\* (Begin Patch|End Patch|End of File|Add File:|Delete File:|Update File:|Move to:)(.*)$/s;

export function isEnvelope(lines: readonly string[]): boolean {
  const first = lines.find((line) => MARKER.test(line) || /^(--- |@@|diff --git )/.test(line));
  return first !== undefined && MARKER.test(first) && lines.some((line) => /File:$/.test(MARKER.exec(line)?.[1] ?? ""));
}

function misplaced(number: number, line: string): ToolError {
  const problem = `Line ${number} of the patch, ${JSON.stringify(clipped(line, 60))}, is out of place.`;
  return new ToolError(
    "INVALID_INPUT",
    problem,
    "Start each file with *** Add File:, *** Update File: or *** Delete File:, and each line of a new file with +.",
  );
}

export function parseEnvelope(lines: readonly string[]): FilePatch[] {
  const patches: FilePatch[] = [];
  const first = lines.findIndex((line) => MARKER.test(line));
  // Where the markers are not padded, a padded one is context from a file that quotes this format.
  const padded = /^\s/.test(lines[first] ?? "");
  const last = lines.findLastIndex((line) => MARKER.exec(line)?.[1] === "End Patch");
  if (last < 0 && MARKER.exec(lines[first] ?? "")?.[1] === "Begin Patch") {
    throw new ToolError(
      "INVALID_INPUT",
      "The patch has no *** End Patch, so it may have been cut off.",
      "Send it whole.",
    );
  }
  let hunk: Hunk | undefined;
  for (let index = first; index < (last < 0 ? lines.length : last); index++) {
    const line = lines[index] as string;
    const patch = patches.at(-1);
    const [, marker, rest = ""] = (hunk && !padded && line[0] === " " ? undefined : MARKER.exec(line)) ?? [];
    if (marker?.endsWith("File:")) {
      const action = marker === "Add File:" ? "add" : marker === "Delete File:" ? "delete" : "update";
      patches.push({ action, path: rest.trim() || undefined, hunks: [] });
      hunk = undefined;
    } else if (marker === "Move to:" && patch?.action === "update" && rest.trim())
      patch.other = { path: rest.trim(), relation: "rename" };
    else if (marker === "End of File" || marker?.endsWith("Patch")) {
      if (hunk && marker === "End of File") hunk.atEnd = true;
      hunk = undefined;
    } else if (!hunk && line.trim() === "" && (!patch || patch.action === "delete" || line === "")) continue;
    else if (marker || !patch || (patch.action === "add" && line[0] === "-")) throw misplaced(index + 1, line);
    else {
      const opens = line.startsWith("@@");
      if (!hunk || (opens && hunk.lines.length > 0)) {
        hunk = { lines: [], anchors: [], needsAnchors: true };
        patch.hunks.push(hunk);
      }
      const anchor = opens
        ? line
            .replace(/^@@(?: -\d[\d,]* \+\d[\d,]* @@)?/, "")
            .replace(/@@$/, "")
            .replace(/^\s*\.{3}\s*$/, "")
            .trim()
        : "";
      if (anchor) hunk.anchors.push(anchor);
      if (line.startsWith("\\ No newline")) hunk.finalNewline = hunk.lines.at(-1)?.mark === "-";
      else if (!opens)
        hunk.lines.push(patch.action === "add" && line[0] === " " ? { mark: "+", text: line } : toHunkLine(line));
    }
  }
  return patches.map(tidied);
}
