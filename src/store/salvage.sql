-- Drops salvaged rows that point at something which was lost.
DELETE FROM conversations WHERE session NOT IN (SELECT id FROM sessions);
DELETE FROM sessions WHERE id NOT IN (SELECT id FROM conversations);
-- What was kept is worth having back, even with no word of who made it.
UPDATE snapshots SET conversation = 0 WHERE conversation NOT IN (SELECT id FROM conversations);
UPDATE changes SET conversation = 0, certainty = 'uncertain'
WHERE conversation NOT IN (SELECT id FROM conversations);
DELETE FROM open_calls;
DELETE FROM reservations;
DELETE FROM baselines;
DELETE FROM cache;
DELETE FROM team WHERE rowid < (SELECT max(rowid) FROM team);
DELETE FROM changes
WHERE substr(before, 1, 16) NOT IN (SELECT digest FROM blobs) OR substr(after, 1, 16) NOT IN (SELECT digest FROM blobs);
DELETE FROM collisions
WHERE substr(before, 1, 16) NOT IN (SELECT digest FROM blobs) OR substr(after, 1, 16) NOT IN (SELECT digest FROM blobs);
DELETE FROM snapshots WHERE substr(version, 1, 16) NOT IN (SELECT digest FROM blobs);
INSERT INTO note_index (note_index) VALUES ('rebuild');

-- Numbers must carry on past every one that is still in use.
INSERT INTO events (seq, at, conversation, kind, summary)
SELECT ifnull(max(seq), 0) + 1, unixepoch() * 1000, 0, 'control', 'salvaged a corrupt store'
FROM (SELECT seq FROM events UNION ALL SELECT seq FROM changes UNION ALL SELECT seq FROM snapshots
      UNION ALL SELECT turn FROM sessions);
