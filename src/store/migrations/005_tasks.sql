-- Whether a run may be keeping others waiting, so that a long queue need not be read to find those.
ALTER TABLE runs ADD under_way;
UPDATE runs SET under_way = state = 'active' AND owner IS NOT NULL;
CREATE INDEX runs_under_way ON runs (id) WHERE under_way;

-- `squash` is the message of the one commit that the lane becomes.
ALTER TABLE landings ADD squash;
ALTER TABLE landings ADD remove NOT NULL DEFAULT 0;

CREATE TABLE ports (first INTEGER PRIMARY KEY, root);
