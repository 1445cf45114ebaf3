// Says what each fixed limit bounds. A limit that is missing here stops the docs from being generated.
import { evaluate } from "./evaluate.js";

const { LIMITS } = await evaluate("src/base/limits.ts");

const REFUSED = "Refused";
const ROWS = [
  ["One request on stdio", "messageBytes", REFUSED],
  ["Characters of a path; a glob; a search pattern or replacement", "pathLength globLength patternLength", REFUSED],
  ["Alternatives in a glob's braces; globs in one list", "globAlternatives globs", REFUSED],
  ["Paths, files, edits, moves or ranges in one call", "batch", REFUSED],
  ["Entries walked in one call", "walkEntries", "Goes on with `more:`. A change, or the sandbox, refuses."],
  ["Files and folders in one change; matches in one `replace_text`", "changeEntries replacements", REFUSED],
  ["Looking for a deleted file's other hard links, to undo", "linkSearchMs", "It comes back on its own, and says so"],
  [
    "Silence from a network mount; waiting for a locked database; silence from the state folder's disk",
    "mountMs lockedMs storeMs",
    "The calls that need it fail",
  ],
  [
    "Files and folders in a root; a file; an ignored file, for undoing commands",
    "snapshotEntries snapshotFileBytes snapshotIgnoredBytes",
    "Not covered, and the result says so",
  ],
  ["A command's wait for snapshots", "snapshotWaitMs", "It runs, and says that it is not covered yet"],
  ["A `.gitignore`", "ignoreFileBytes", "Not applied"],
  [
    "A PDF, DOCX, XLSX, or a file to decode for a search; the time and memory to parse it",
    "documentBytes documentMs documentMemoryBytes",
    REFUSED,
  ],
  ["Finding the shortest diff", "diffMs", "A longer, still correct one"],
  ["A source file; the time to parse it", "parseBytes parseMs", "No symbols, and results say so"],
  ["Syntax checks for one change", "checkedBytes checkingMs", "The result counts the files not checked"],
  ["Files in a change whose result names affected callers", "tracedFiles", "None are named; `changes` tells"],
  ["Entries that a search walks with no index", "unindexedEntries", "A search index is built in the background."],
  ["Search indexes in one process", "searchIndexes", "The least recently used is closed."],
  ["A file in a search index", "filteredFileBytes", "It is read at every search."],
  ["What a `.gz` file holds", "gunzippedBytes", REFUSED],
  ["Source files in one index of a host", "mirrorBytes", REFUSED],
  ["Pixels along an image's longer side", "imageSide", "It is scaled."],
  ["PDF pages as pictures in one call", "pagePictures", "The rest are named."],
  ["Files and folders in one index", "indexEntries", REFUSED],
  ["A manifest that the index reads", "manifestBytes", "Not read"],
  ["Symbols that fit one question for their uses", "definitions", REFUSED],
  ["Waiting for an index: a question; a change", "indexWaitMs callersWaitMs", "Answered, as incomplete"],
  ["Language servers that run at once", "languageServers", "The least recently used stops"],
  ["A language server's start, or one answer", "serverMs", "It is stopped"],
  [
    "Waiting for errors: a change; `diagnostics` or a rename",
    "newErrorsMs checkMs",
    "The result counts the files not checked",
  ],
  ["Files that have the name, in one rename", "renameFiles", REFUSED],
  ["Imports across which a change is followed", "spreadDepth", "Not followed"],
  ["Earlier versions of files that one index remembers", "pastVersions", "The oldest go"],
  ["Characters of a summary", "summaryLength", REFUSED],
  ["Tries of one LLM job", "llmAttempts", "Marked as failed"],
  [
    "Characters of a command or its input; shells inside shells, under command rules; brackets open at once",
    "commandLength commandNesting commandBrackets",
    REFUSED,
  ],
  ["Output kept of a process", "outputBytes", "The middle goes"],
  ["A caller's processes: in the background; in all", "backgroundProcesses processes", REFUSED],
  ["Ended processes that are remembered", "endedProcesses", "The oldest go"],
  ["A caller's scratch keys; their characters", "scratchKeys scratchCharacters", REFUSED],
  ["Paths that the sandbox hides or protects", "sandboxMounts", REFUSED],
  ["Fetched for one search of a host with no ripgrep", "remoteSearchBytes", REFUSED],
  ["Steps in one call for operations", "operationSteps", REFUSED],
  ["One step's output", "operationOutputBytes", "Cut"],
  ["An operation that looks; changes; never ends by itself", "inspectionMs changeOperationMs watchMs", "Ended"],
  ["Hosts inspected at once", "hostsAtOnce", "The rest wait"],
  ["A confirmation; how many wait for each caller", "confirmationMs waitingConfirmations", "Asked again"],
  ["An HTTP request's headers; the start of its body; its depth", "headersMs bodyStartMs bodyDepth", REFUSED],
  ["The least of a body that must come each second", "bodyBytesPerSecond", REFUSED],
  ["The issuer's answer; the life of its keys while it is down", "issuerMs staleKeysMs", "Tokens are refused"],
  ["HTTP sessions; their idle time; callers remembered", "sessions sessionIdleMs httpCallers", "The idlest go"],
  ["Calls under way at SIGTERM", "drainMs", "Rolled back"],
];

const UNITS = [
  [/Bytes/, { GB: 2 ** 30, MB: 2 ** 20, KB: 2 ** 10 }],
  [/Ms$/, { h: 3_600_000, min: 60_000, s: 1000 }],
];

function figure(key) {
  const units = Object.entries(UNITS.find(([pattern]) => pattern.test(key))?.[1] ?? { "": 1 });
  const [unit, size] = units.find(([, each]) => LIMITS[key] % each === 0);
  return `${(LIMITS[key] / size).toLocaleString("en")} ${unit}`.trim();
}

const untold = Object.keys(LIMITS).filter((key) => !ROWS.some(([, keys]) => keys.split(" ").includes(key)));
if (untold.length > 0) throw new Error(`Add ${untold} to scripts/limits-table.js.`);

export const LIMIT_ROWS = ROWS.map(([what, keys, past]) => [what, keys.split(" ").map(figure).join("; "), past]);
