CREATE SCHEMA IF NOT EXISTS signalbox;

CREATE TABLE signalbox.format (version integer NOT NULL);
INSERT INTO signalbox.format VALUES (0);

-- A writer locks its repository's row, so revisions commit in order and a reader can miss none.
CREATE TABLE signalbox.repositories (
    repository text PRIMARY KEY,
    revision bigint NOT NULL DEFAULT 0
);

CREATE TABLE signalbox.clones (
    repository text NOT NULL REFERENCES signalbox.repositories ON DELETE CASCADE,
    label text NOT NULL,
    id text NOT NULL,
    PRIMARY KEY (repository, label),
    UNIQUE (repository, id)
);

-- `body` is json because jsonb cannot hold every string.
CREATE TABLE signalbox.items (
    repository text NOT NULL,
    label text NOT NULL,
    kind text NOT NULL,
    key text NOT NULL,
    recipient text,
    body json NOT NULL,
    revision bigint NOT NULL,
    written_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (repository, label, kind, key),
    FOREIGN KEY (repository, label) REFERENCES signalbox.clones ON DELETE CASCADE
);
CREATE INDEX items_by_revision ON signalbox.items (repository, revision);
