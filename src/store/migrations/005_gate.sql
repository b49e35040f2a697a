-- The user's own words, masked, for what they ask of the tests. `seq` is that of the prompt.
CREATE TABLE wishes (seq INTEGER PRIMARY KEY, session INT, words);
CREATE INDEX wishes_by_session ON wishes (session);
ALTER TABLE scopes DROP named;
