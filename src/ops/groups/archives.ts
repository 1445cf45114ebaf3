import * as z from "zod";
import { operation } from "../operation.ts";
import { flag, listOf, matching, path, READ, WRITE } from "../parameters.ts";

const plainPath = matching(/^[^\0\\]+$/, "a path without \\, which tar takes as an escape");
const PACK = { sourcePaths: listOf(plainPath).min(1), outputPath: path };
/** Links are stored as links, so nothing outside a source is read. */
const packing = () => ({ sourcePaths: { ...READ, tree: true, follow: false }, outputPath: WRITE });
const unpacking = () => ({ archivePath: READ, destination: WRITE });
const REPLACES = "Files of the same name are replaced.";
/** These variables would add options. */
const PLAIN = { TAR_OPTIONS: "", ZIPOPT: "", UNZIP: "", UNZIPOPT: "", ZIPINFO: "" };

export const archives = [
  operation(
    "tar_create",
    "Pack files into a tar archive.",
    { ...PACK, gzip: flag },
    {
      keywords: "backup compress",
      risk: "normal",
      paths: packing,
      command: ({ sourcePaths, outputPath, gzip }) => [
        "tar",
        (gzip ?? /\.t?gz$/.test(outputPath)) ? "-czf" : "-cf",
        outputPath,
        sourcePaths,
      ],
      env: PLAIN,
    },
  ),
  operation(
    "tar_extract",
    "Unpack a tar archive into a folder, replacing files.",
    { archivePath: path, destination: plainPath, gzip: flag },
    {
      keywords: "restore untar",
      risk: "normal",
      paths: unpacking,
      members: ({ archivePath }) => ({
        names: ["tar", "-tf", archivePath],
        details: ["tar", "-tvf", archivePath],
        replaces: true,
      }),
      preview: () => REPLACES,
      command: ({ archivePath, destination, gzip }) => ["tar", gzip ? "-xzf" : "-xf", archivePath, "-C", destination],
      env: PLAIN,
    },
  ),
  operation(
    "zip",
    "Pack files into a zip archive.",
    { ...PACK, recursive: z.boolean().default(true) },
    {
      keywords: "backup compress",
      risk: "normal",
      paths: packing,
      command: ({ sourcePaths, outputPath, recursive }) => [
        "zip",
        recursive && "-r",
        "-qy",
        "-nw",
        outputPath,
        sourcePaths,
      ],
      env: PLAIN,
    },
  ),
  operation(
    "unzip",
    "Unpack a zip archive into a folder.",
    {
      archivePath: matching(/^[^\0*?[\\]+$/, "a path without * ? [ or \\, which unzip takes as a pattern"),
      destination: path,
      overwrite: flag,
    },
    {
      keywords: "extract",
      risk: "normal",
      paths: unpacking,
      members: ({ archivePath, overwrite }) => ({ names: ["unzip", "-Z1", archivePath], replaces: overwrite }),
      preview: ({ overwrite }) => (overwrite ? REPLACES : ""),
      command: ({ archivePath, destination, overwrite }) => [
        "unzip",
        overwrite ? "-o" : "-n",
        "-q",
        archivePath,
        "-d",
        destination,
      ],
      env: PLAIN,
    },
  ),
];
