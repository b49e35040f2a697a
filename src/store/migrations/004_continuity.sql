-- Columns, so that a hook learns both from the row that it reads anyway.
ALTER TABLE sessions ADD COLUMN oriented DEFAULT 0;
ALTER TABLE sessions ADD COLUMN has_owned_run DEFAULT 0;

CREATE TABLE notes (id INTEGER PRIMARY KEY AUTOINCREMENT, uid, at, author INT, text, tags, paths);
-- `base` is the pattern's plain start in lower case, as in `zones`.
CREATE TABLE note_paths (base, note INT, pattern, PRIMARY KEY (base, note, pattern)) WITHOUT ROWID;
-- Kept up by hand rather than by triggers, which every process would have to parse.
CREATE VIRTUAL TABLE note_index USING fts5 (
    text, tags, paths, content = notes, content_rowid = id, tokenize = 'porter unicode61'
);

CREATE TABLE runs (id INTEGER PRIMARY KEY, state, owner INT, parent, title, progress, definition);
