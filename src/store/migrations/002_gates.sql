-- The event keeps a line of each stated intent, and this all of it.
CREATE TABLE intents (seq INTEGER PRIMARY KEY, text);

CREATE TABLE test_changes (request INTEGER PRIMARY KEY, seq, change);

CREATE TABLE remits (conversation INTEGER PRIMARY KEY, remit);
