-- What can be worked out again, so that any row may be dropped. `key` is the start of a digest.
CREATE TABLE cache (key INTEGER PRIMARY KEY, at, body);
