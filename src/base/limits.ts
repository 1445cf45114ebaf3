export const KIB = 1024;
export const MIB = 1024 * KIB;
export const GIB = 1024 * MIB;

/** Fixed bounds, each set above real use. `docs/limits.md` is generated from them. */
export const LIMITS = {
  pathLength: 4096,
  globLength: 1000,
  globAlternatives: 256,
  /** In one list. */
  globs: 100,
  patternLength: 10_000,
  /** Paths, files, edits or ranges in one call. */
  batch: 1000,
  /** Entries that one call walks before it hands back a cursor. */
  walkEntries: 1_000_000,
  /** Files and folders that one change touches. */
  changeEntries: 250_000,
  replacements: 1_000_000,
  /** For the other names of a deleted file that undo brings back. */
  linkSearchMs: 5000,
  snapshotEntries: 500_000,
  snapshotFileBytes: 50 * MIB,
  snapshotIgnoredBytes: MIB,
  /** What one command waits for snapshots, before and after it together. */
  snapshotWaitMs: 4000,
  /** Of silence from a network mount. */
  mountMs: 10_000,
  /** For a database that another program holds. */
  lockedMs: 10_000,
  /** For any answer from the store. */
  storeMs: 20_000,
  ignoreFileBytes: MIB,
  gunzippedBytes: 4 * GIB,
  /** Of the source files that one index fetches from a host. */
  mirrorBytes: 512 * MIB,
  /** In pixels. Claude takes no more once a conversation has many images. */
  imageSide: 2000,
  pagePictures: 8,
  documentBytes: 100 * MIB,
  documentMemoryBytes: GIB,
  documentMs: 30_000,
  parseBytes: 2 * MIB,
  parseMs: 10_000,
  /** For the syntax checks of one change. */
  checkedBytes: 8 * MIB,
  checkingMs: 3000,
  /** In a change whose result names the callers that it affects. */
  tracedFiles: 1000,
  /** Files and folders in one index. */
  indexEntries: 300_000,
  /** A search that walks more gets an index. */
  unindexedEntries: 2500,
  searchIndexes: 4,
  filteredFileBytes: 64 * MIB,
  manifestBytes: 100 * MIB,
  indexWaitMs: 20_000,
  /** For the callers that a change's result names. */
  callersWaitMs: 5000,
  /** How many imports away a change is looked for. */
  spreadDepth: 10,
  /** Earlier versions of files that one index remembers. */
  pastVersions: 50_000,
  /** The symbols that one question for uses may mean. */
  definitions: 2000,
  languageServers: 8,
  /** For a language server to start, or to answer one request. */
  serverMs: 120_000,
  /** For the errors that a change's result names. */
  newErrorsMs: 1000,
  /** For the files that `diagnostics` or a rename checks, and for exact answers of `find_symbol`. */
  checkMs: 30_000,
  /** Files that have the name, in one rename. */
  renameFiles: 3000,
  summaryLength: 2000,
  llmAttempts: 3,
  commandLength: 100_000,
  /** Shells and `eval`s inside each other. */
  commandNesting: 8,
  /** Open at once, where command rules apply. */
  commandBrackets: 200,
  /** Of one process's output: half from its start, half from its end. */
  outputBytes: 32 * MIB,
  /** For each caller. */
  processes: 256,
  backgroundProcesses: 32,
  endedProcesses: 16,
  scratchKeys: 256,
  scratchCharacters: 4_000_000,
  sandboxMounts: 1500,
  /** Fetched for one search of a host that has no ripgrep. */
  remoteSearchBytes: 256 * MIB,
  operationSteps: 100,
  operationOutputBytes: 16 * MIB,
  hostsAtOnce: 16,
  /** Where the host sets no timeout. */
  inspectionMs: 2 * 60_000,
  changeOperationMs: 60 * 60_000,
  /** For an operation that never ends by itself. */
  watchMs: 10_000,
  diffMs: 5000,
  messageBytes: 128 * MIB,
  confirmationMs: 10 * 60_000,
  waitingConfirmations: 100,
  headersMs: 10_000,
  /** A body gets this long, and more as its bytes come. */
  bodyStartMs: 5000,
  bodyBytesPerSecond: 16 * KIB,
  bodyDepth: 64,
  /** For an answer from the issuer of tokens. */
  issuerMs: 3000,
  staleKeysMs: 60 * 60_000,
  sessions: 2000,
  sessionIdleMs: 8 * 60 * 60_000,
  httpCallers: 2000,
  /** For the calls that are under way at SIGTERM. */
  drainMs: 60_000,
} as const;
