-- Each row of `settings` whose name was made up from its subject gets a table.

-- A checkout as it was before the call at `seq`; with `seq` 0, as it was last seen.
CREATE TABLE baselines (seq, checkout, baseline);
INSERT INTO baselines
SELECT CAST(substr(name, 10) AS INT), CAST(substr(name, 10 + instr(substr(name, 10), ' ')) AS BLOB), value
FROM settings WHERE name GLOB 'baseline *';

CREATE TABLE scopes (session INTEGER PRIMARY KEY, named, prompted, given);
INSERT INTO scopes
SELECT CAST(substr(name, 7) AS INT), value -> 'named', value -> 'prompted', value -> 'given'
FROM settings WHERE name GLOB 'remit *';

-- An `object` is a commit, a stash entry or a paused operation.
CREATE TABLE makers (object PRIMARY KEY, conversation INT, seq, branch) WITHOUT ROWID;
INSERT INTO makers
SELECT substr(name, 7), value ->> 0, value ->> 1, NULL FROM settings WHERE name GLOB 'stash *';

CREATE TABLE trusted_commands (line);
INSERT INTO trusted_commands SELECT substr(name, 9) FROM settings WHERE name GLOB 'trusted *';

CREATE TABLE mcp_clients (runtime, seen_at);
INSERT INTO mcp_clients
SELECT substr(name, 10), CAST(value AS INT) FROM settings WHERE name GLOB 'mcp-seen *';

-- One row. `clone` outlasts leaving.
CREATE TABLE team (clone, membership, clashes);
INSERT INTO team VALUES (
    (SELECT value FROM settings WHERE name = 'team-clone'),
    (SELECT value FROM settings WHERE name = 'team'),
    (SELECT value FROM settings WHERE name = 'team-clashes')
);

CREATE TABLE team_boards (kind, label, body);
INSERT INTO team_boards
SELECT substr(rest, 1, instr(rest, ' ') - 1), substr(rest, instr(rest, ' ') + 1), value
FROM (SELECT substr(name, 7) AS rest, value FROM settings WHERE name GLOB 'board *');

CREATE TABLE unsent_notes (uid PRIMARY KEY, change) WITHOUT ROWID;
INSERT INTO unsent_notes SELECT substr(name, 13), value FROM settings WHERE name GLOB 'unsent note *';

DELETE FROM settings WHERE name NOT IN ('off-until', 'pruned-at', 'forecast');

-- The digests of text that Signalbox gave a client to send as a prompt.
CREATE TABLE sent_prompts (session INT, digest, at);

-- The main checkouts of the other repositories that a session has acted in.
ALTER TABLE sessions ADD elsewhere;

-- A grant is written when the operator is asked, under its `request` or `collision` and with an
-- `until` of 0. Approving only sets `until`, so it can cover nothing that was not asked for.
ALTER TABLE grants RENAME TO old_grants;
CREATE TABLE grants (conversation INT, rule, until, request, collision, kind, checkout, path, id, digest);

INSERT INTO grants (conversation, rule, until, kind, id)
SELECT conversation, rule, until, 'zone', CAST(substr(subject, 6) AS INT)
FROM old_grants WHERE subject GLOB 'zone *';

INSERT INTO grants (conversation, rule, until, kind, digest)
SELECT conversation, rule, until, 'attempt', iif(
    subject GLOB 'lines of change *', unhex(printf('%032x', CAST(substr(subject, 17) AS INT))), unhex(subject)
) FROM old_grants WHERE subject NOT GLOB 'zone *' AND subject NOT GLOB '/*';

-- A path does not say where its checkout ends: that is the longest known one around it.
WITH checkouts (root) AS (
    SELECT checkout FROM requests UNION SELECT checkout FROM collisions UNION SELECT checkout FROM changes
    UNION SELECT root FROM lanes UNION SELECT root FROM sessions
), placed AS (
    SELECT *, ifnull((
        SELECT CAST(root AS TEXT) FROM checkouts WHERE instr(subject || '/', CAST(root AS TEXT) || '/') = 1
        ORDER BY length(root) DESC
    ), '') AS root FROM old_grants WHERE subject GLOB '/*'
)
INSERT INTO grants (conversation, rule, until, kind, checkout, path)
SELECT conversation, rule, until, iif(subject = root, 'lane', 'file'), CAST(root AS BLOB),
       substr(subject, length(root) + 2)
FROM placed;

INSERT INTO grants (conversation, rule, until, request, kind, checkout, path)
SELECT conversation, rule, 0, id, 'file', checkout, path
FROM requests WHERE state = 'open' AND rule != 'test';

INSERT INTO grants (conversation, rule, until, collision, kind, checkout, path)
SELECT newcomer, rule, 0, id, 'file', checkout, path
FROM collisions WHERE refused AND request IS NULL AND resolution IS NULL;

DROP TABLE old_grants;

-- An author's changes to a file up to `seq` can be with one owner, and its later ones with another.
ALTER TABLE holds RENAME TO old_holds;
CREATE TABLE holds (
    checkout, path, author INT, owner INT, seq, given, PRIMARY KEY (path, checkout, author, owner)
) WITHOUT ROWID;
INSERT INTO holds SELECT * FROM old_holds;
DROP TABLE old_holds;
