-- Every process parses the schema as it starts, so there are no more indexes than queries need.
-- Times are Unix milliseconds. Rows name conversations; only `conversations.session` names a session.

CREATE TABLE conversations (
    id INTEGER PRIMARY KEY, runtime, key NOT NULL, session INT NOT NULL, link NOT NULL, role, shell_dir,
    UNIQUE (key, runtime)
);
CREATE INDEX conversations_by_session ON conversations (session);

CREATE TABLE sessions (
    id INTEGER PRIMARY KEY, name UNIQUE, runtime, phase, turn, started_at, last_seen, root, model,
    surface, task, tool, tokens, context_percent, paused, unlinked, launcher, process, continued
);

INSERT INTO conversations (id, key, session, link) VALUES (0, 'operator', 0, 'head');
INSERT INTO sessions (id, name, phase, turn, started_at, last_seen, paused, unlinked, continued)
VALUES (0, 'operator', 'idle', 0, 0, 0, 0, 0, 0);

CREATE TABLE events (seq INTEGER PRIMARY KEY, at, conversation INT, kind, summary);
CREATE INDEX events_by_conversation ON events (conversation);

-- Recent deliveries, by which duplicates are known.
CREATE TABLE deliveries (fingerprint PRIMARY KEY, at, seq, call, refusal) WITHOUT ROWID;

-- These two hold only what is in flight, and are read whole.
CREATE TABLE open_calls (fingerprint, conversation INT, at, seq, id, input, purpose);
CREATE TABLE reservations (call, seq, conversation INT, checkout, path, before, after, appends);

CREATE TABLE blobs (digest UNIQUE, data);

CREATE TABLE changes (
    seq INTEGER PRIMARY KEY, at, conversation INT, checkout, path, before, after, certainty
);
CREATE INDEX changes_by_file ON changes (path, checkout);

CREATE TABLE holds (
    checkout, path, author INT, owner INT, seq, given, PRIMARY KEY (path, checkout, author)
) WITHOUT ROWID;

CREATE TABLE reads (
    conversation INT, checkout, path, seq, PRIMARY KEY (path, checkout, conversation)
) WITHOUT ROWID;

CREATE TABLE snapshots (seq, at, conversation INT, reason, checkout, path, version);

-- `base` is the pattern's plain start in lower case: a hook compiles only the globs that could match.
CREATE TABLE zones (
    id INTEGER PRIMARY KEY AUTOINCREMENT, uid, owner INT, base, pattern, mode, reason, term, expires
);
CREATE INDEX zones_by_base ON zones (base);
CREATE INDEX zones_by_owner ON zones (owner);

CREATE TABLE lanes (root PRIMARY KEY, holder INT) WITHOUT ROWID;

CREATE TABLE requests (
    id INTEGER PRIMARY KEY, kind, state, conversation INT, rule, checkout, path, summary, answer, opened_at
);

-- Leave for a session to pass a rule on one subject.
CREATE TABLE grants (conversation INT, rule, subject, until);

CREATE TABLE collisions (
    id INTEGER PRIMARY KEY, at, seq, rule, refused, checkout, path, claim, zone, newcomer INT, holder INT,
    action, before, after, request, resolution
);

-- A notice with a `topic` is given only once. `delivered` is 2 for a message that was cut short.
CREATE TABLE mail (id INTEGER PRIMARY KEY, uid, at, recipient INT, sender INT, text, topic, delivered);
CREATE INDEX mail_by_recipient ON mail (recipient, delivered);

CREATE TABLE handoffs (
    id INTEGER PRIMARY KEY, uid, at, state, request, sender INT, addressee, summary, next, cargo
);

CREATE TABLE settings (name PRIMARY KEY, value);
