-- Only the latest few are kept, so it is read whole. Ids order the queue.
CREATE TABLE landings (
    id INTEGER PRIMARY KEY AUTOINCREMENT, at, state, lane, root, tip, asker INT, request, outcome
);
