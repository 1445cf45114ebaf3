/** The tables, in the schema `haft`. Where SQLite has the same one, it has the same columns. A released entry is never edited. */

export const MIGRATIONS = [
  `
  CREATE TABLE owners (id text PRIMARY KEY, replica text NOT NULL, serves boolean NOT NULL DEFAULT false, beat timestamptz NOT NULL DEFAULT now());
  -- One that has lost its connection may not know yet, so it counts as alive until its lease has surely run out.
  CREATE FUNCTION is_alive(who text) RETURNS boolean LANGUAGE sql AS $$
    SELECT EXISTS (SELECT 1 FROM owners WHERE id = who AND CASE
      WHEN greatest(beat, pg_postmaster_start_time()) > clock_timestamp() - interval '10 s' THEN true
      ELSE NOT pg_try_advisory_xact_lock_shared(hashtextextended(who, 0)) END) $$;

  CREATE TABLE changes (
    id bigserial PRIMARY KEY, at bigint NOT NULL, principal text NOT NULL, caller text NOT NULL, client text NOT NULL,
    tool text NOT NULL, roots text NOT NULL, state text NOT NULL, permanent integer NOT NULL, size bigint NOT NULL,
    undoes bigint, undone_by bigint, project text NOT NULL, project_identity text, owner text NOT NULL, details text NOT NULL
  );
  CREATE INDEX ON changes (project_identity, project);
  CREATE INDEX ON changes (project, id);
  CREATE TABLE steps (
    change bigint REFERENCES changes ON DELETE CASCADE, position integer, path text NOT NULL, source text,
    before text, after text, in_place integer NOT NULL, PRIMARY KEY (change, position)
  );
  CREATE TABLE images (hash text PRIMARY KEY, bytes bytea, upload text);
  CREATE TABLE pieces (hash text, upload text, at bigint, bytes bytea NOT NULL, PRIMARY KEY (hash, upload, at));
  CREATE TABLE image_uses (change bigint REFERENCES changes ON DELETE CASCADE, hash text, PRIMARY KEY (change, hash));
  CREATE TABLE commands (id text PRIMARY KEY, turn bigserial, owner text NOT NULL, beat bigint NOT NULL, start text NOT NULL);

  CREATE TABLE locks (
    token text PRIMARY KEY, owner text NOT NULL, keys text[] NOT NULL, above text[] NOT NULL, change bigint,
    recovering boolean NOT NULL DEFAULT false, wanted boolean NOT NULL DEFAULT false
  );
  CREATE FUNCTION take_lock(text, text, text[], text[]) RETURNS SETOF locks LANGUAGE plpgsql AS $$
  DECLARE rival locks;
  BEGIN
    SET LOCAL synchronous_commit = off;
    PERFORM pg_advisory_xact_lock(hashtextextended('haft locks', 0));
    SELECT * INTO rival FROM locks
      WHERE EXISTS (SELECT unnest(keys) INTERSECT SELECT unnest($4)) OR EXISTS (SELECT unnest(above) INTERSECT SELECT unnest($3)) LIMIT 1;
    IF NOT FOUND THEN INSERT INTO locks VALUES ($1, $2, $3, $4); RETURN; END IF;
    UPDATE locks SET wanted = true WHERE token IN (SELECT token FROM locks WHERE token = rival.token AND NOT wanted FOR UPDATE SKIP LOCKED);
    RETURN NEXT rival;
  END $$;
  CREATE FUNCTION wake() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NOTIFY haft_unlocked; RETURN NULL; END $$;
  CREATE TRIGGER unlocked AFTER DELETE ON locks FOR EACH ROW WHEN (old.wanted) EXECUTE FUNCTION wake();

  CREATE TABLE questions (
    ticket text PRIMARY KEY, principal text NOT NULL, caller text NOT NULL, call text NOT NULL, subject text NOT NULL,
    text text NOT NULL, state text NOT NULL, expires bigint NOT NULL
  );
  CREATE TABLE memory (owner text, key text, value text NOT NULL, id bigserial, at timestamptz NOT NULL DEFAULT now());
  CREATE UNIQUE INDEX ON memory (owner, md5(key));
  CREATE INDEX ON memory (owner, id);
  CREATE UNLOGGED TABLE rates (key text PRIMARY KEY, count integer NOT NULL, ends timestamptz NOT NULL);
  CREATE UNLOGGED TABLE messages (id bigserial, replica text NOT NULL, body text NOT NULL, at timestamptz NOT NULL DEFAULT now());

  CREATE TABLE trees (id bigserial PRIMARY KEY, top text NOT NULL UNIQUE, position bigint NOT NULL, floor bigint);
  CREATE TABLE entries (
    tree bigint REFERENCES trees ON DELETE CASCADE, folder text, name text COLLATE "C", entry text NOT NULL, hash text, gap text,
    PRIMARY KEY (tree, folder, name)
  );
  CREATE INDEX ON entries (tree) WHERE gap = 'ignored';
  CREATE TABLE log (
    tree bigint NOT NULL REFERENCES trees ON DELETE CASCADE, position bigint NOT NULL, id bigserial, path text NOT NULL,
    before text, after text, hash text, PRIMARY KEY (tree, position, id)
  );
  CREATE TABLE contents (hash text PRIMARY KEY, bytes bytea NOT NULL);
  CREATE TABLE checkpoints (
    principal text, project text, name text, at bigint NOT NULL, after_change bigint NOT NULL, mark text NOT NULL,
    PRIMARY KEY (principal, project, name)
  );

  CREATE TABLE notes (path text COLLATE "C" PRIMARY KEY, note text NOT NULL, id bigserial);
  CREATE TABLE insights (
    id bigserial UNIQUE, hash text, kind text, base text, at float8 NOT NULL, model text NOT NULL, value text NOT NULL, PRIMARY KEY (hash, kind)
  );
  CREATE TABLE holders (id bigserial UNIQUE, path text PRIMARY KEY, hash text NOT NULL);

  CREATE TABLE jobs (
    id bigserial, project text, path text, kind text, hash text NOT NULL, folder text NOT NULL, priority float8 NOT NULL,
    state text NOT NULL DEFAULT 'waiting', attempts integer NOT NULL DEFAULT 0, due float8 NOT NULL, owner text, problem text,
    PRIMARY KEY (project, path, kind)
  );
  CREATE INDEX ON jobs (state, priority DESC);
  CREATE TABLE leases (
    id bigserial, slot integer PRIMARY KEY, owner text NOT NULL, hash text NOT NULL, kind text NOT NULL, until float8 NOT NULL, UNIQUE (hash, kind)
  );
  CREATE TABLE pauses (endpoint text PRIMARY KEY, until float8 NOT NULL, failures integer NOT NULL, problem text NOT NULL);
  CREATE TABLE usage (day text, folder text, requests bigint NOT NULL, input bigint NOT NULL, output bigint NOT NULL, PRIMARY KEY (day, folder));
  CREATE TABLE queue_log (id bigserial PRIMARY KEY, at float8 NOT NULL, level text NOT NULL, message text NOT NULL);
  `,
];
