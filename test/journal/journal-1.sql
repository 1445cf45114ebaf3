-- A dump of journal.db in format 1, after an edit and a delete.
PRAGMA foreign_keys = OFF;
BEGIN TRANSACTION;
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
INSERT INTO "changes" VALUES(1,1798588423794,'root','root','command line','edit','["/PROJECT"]','done',0,308,NULL,NULL);
INSERT INTO "changes" VALUES(2,1798588424601,'root','root','command line','delete','["/PROJECT"]','done',0,605,NULL,NULL);
CREATE TABLE image_uses (
    change INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
    hash TEXT NOT NULL,
    PRIMARY KEY (change, hash)
  ) WITHOUT ROWID;
INSERT INTO "image_uses" VALUES(1,'27dd8ed44a83ff94d557f9fd0412ed5a8cbca69ea04922d88c01184a07300a5a');
INSERT INTO "image_uses" VALUES(1,'2c8b08da5ce60398e1f19af0e5dccc744df274b826abe585eaba68c525434806');
INSERT INTO "image_uses" VALUES(2,'4b9f2c32577beb1ebc8ab2a1e226faaa9176a81cd4eedbaa22f8a0db919972b5');
CREATE TABLE images (hash TEXT NOT NULL UNIQUE, bytes BLOB);
INSERT INTO "images" VALUES('2c8b08da5ce60398e1f19af0e5dccc744df274b826abe585eaba68c525434806',X'6F6E650A');
INSERT INTO "images" VALUES('27dd8ed44a83ff94d557f9fd0412ed5a8cbca69ea04922d88c01184a07300a5a',X'74776F0A');
INSERT INTO "images" VALUES('4b9f2c32577beb1ebc8ab2a1e226faaa9176a81cd4eedbaa22f8a0db919972b5',X'676F6E650A');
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
INSERT INTO "steps" VALUES(1,0,'/PROJECT/a.txt',NULL,'{"kind":"file","size":4,"hash":"2c8b08da5ce60398e1f19af0e5dccc744df274b826abe585eaba68c525434806","mode":420,"uid":0,"gid":0,"modified":1798588422067.8892}','{"kind":"file","size":4,"hash":"27dd8ed44a83ff94d557f9fd0412ed5a8cbca69ea04922d88c01184a07300a5a","mode":420,"uid":0,"gid":0}',0);
INSERT INTO "steps" VALUES(2,0,'/PROJECT/d/b.txt',NULL,'{"kind":"file","size":5,"hash":"4b9f2c32577beb1ebc8ab2a1e226faaa9176a81cd4eedbaa22f8a0db919972b5","mode":420,"uid":0,"gid":0,"modified":1798588422079.8892}',NULL,0);
INSERT INTO "steps" VALUES(2,1,'/PROJECT/d',NULL,'{"kind":"folder","mode":493,"uid":0,"gid":0}',NULL,0);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('changes',2);
COMMIT;
PRAGMA user_version = 1;
