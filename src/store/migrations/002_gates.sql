-- Columns rather than tables, which every hook call would pay to parse.

-- All of a stated intent, of which the summary is one line.
ALTER TABLE events ADD intent;

ALTER TABLE requests ADD test_change;

-- Spares a session that has no scope the query for it.
ALTER TABLE sessions ADD scoped DEFAULT 0;
