export const JOURNAL_FILE = "journal.db";

/**
 * The format of `journal.db`, which `docs/undo.md` describes. A released entry is never edited:
 * a new format is one more entry, with a test that opens the one before.
 */
export const JOURNAL_MIGRATIONS = [
  `
  CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at INTEGER NOT NULL,
    principal TEXT NOT NULL,
    caller TEXT NOT NULL,
    client TEXT NOT NULL,
    tool TEXT NOT NULL,
    roots TEXT NOT NULL,
    state TEXT NOT NULL,
    permanent INTEGER NOT NULL,
    size INTEGER NOT NULL,
    undoes INTEGER,
    undone_by INTEGER
  );
  CREATE TABLE steps (
    change INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
    position INTEGER NOT NULL,
    path TEXT NOT NULL,
    source TEXT,
    before TEXT,
    after TEXT,
    in_place INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (change, position)
  ) WITHOUT ROWID;
  CREATE TABLE images (hash TEXT NOT NULL UNIQUE, bytes BLOB);
  CREATE TABLE image_uses (
    change INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
    hash TEXT NOT NULL,
    PRIMARY KEY (change, hash)
  ) WITHOUT ROWID;
  CREATE TABLE locks (
    token TEXT NOT NULL,
    owner TEXT NOT NULL,
    change INTEGER,
    recovering INTEGER NOT NULL DEFAULT 0,
    keys TEXT NOT NULL
  );
  CREATE TABLE questions (
    ticket TEXT PRIMARY KEY,
    principal TEXT NOT NULL,
    caller TEXT NOT NULL,
    call TEXT NOT NULL,
    subject TEXT NOT NULL,
    text TEXT NOT NULL,
    state TEXT NOT NULL,
    expires INTEGER NOT NULL
  );
  `,
  `
  ALTER TABLE changes ADD COLUMN project TEXT NOT NULL DEFAULT '';
  ALTER TABLE changes ADD COLUMN project_identity TEXT;
  UPDATE changes SET project = coalesce(json_extract(roots, '$[0]'), '');
  CREATE INDEX changes_by_project ON changes (project_identity, project);
  `,
  `
  ALTER TABLE changes ADD COLUMN owner TEXT NOT NULL DEFAULT '';
  ALTER TABLE changes ADD COLUMN details TEXT NOT NULL DEFAULT '{}';
  CREATE TABLE commands (id TEXT PRIMARY KEY, owner TEXT NOT NULL, beat INTEGER NOT NULL, start TEXT NOT NULL);
  `,
];
