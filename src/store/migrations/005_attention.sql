ALTER TABLE sessions ADD title;
ALTER TABLE sessions ADD pane;
-- Where its transcript is, and how far that has been read.
ALTER TABLE sessions ADD transcript;
-- How often it has been woken since its user last spoke.
ALTER TABLE sessions ADD wakes DEFAULT 0;
UPDATE sessions SET title = task;

-- Apart from `sessions`, whose row every hook rewrites, because a reply can be long.
CREATE TABLE turn_ends (session INTEGER PRIMARY KEY, seq, at, reply, failure);

-- What clients are asking their user now. `approve` takes these ids too, so they are numbered
-- along with `requests`, and the last row outlives its dialog.
CREATE TABLE dialogs (id INTEGER PRIMARY KEY, at, conversation INT, input, ask, waiter, answer, open);

-- A prompt keeps its `text` until it is sent. One that starts an agent has no `session` until it is heard.
ALTER TABLE sent_prompts ADD voice DEFAULT 'signalbox';
ALTER TABLE sent_prompts ADD stage DEFAULT 'heard';
ALTER TABLE sent_prompts ADD text;
ALTER TABLE sent_prompts ADD obstacle;
