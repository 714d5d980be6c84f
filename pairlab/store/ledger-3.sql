-- What format 3 changes in format 2.

-- Second opinions, which never replace a trial's score. A rater's last row for a trial counts.
-- A row with neither `stage` nor `score` says that the clip could not be rated.
-- One whose `rated_in` is `withdrawn` takes the one before it back.
CREATE TABLE ratings (
    number INTEGER PRIMARY KEY,
    trial INTEGER NOT NULL REFERENCES trials,
    rater TEXT NOT NULL,
    stage TEXT,
    score REAL CHECK (score BETWEEN 0 AND 1),
    note TEXT,
    rated_in TEXT NOT NULL,
    rated_at TEXT NOT NULL
);

-- Each time that results were shown, with the last trial that had run by then.
CREATE TABLE looks (last_trial INTEGER PRIMARY KEY, looked_at TEXT NOT NULL);

-- A row for each change of a round's policies, or of what could change an outcome and is in no trial's id.
CREATE TABLE setups (
    number INTEGER PRIMARY KEY,
    round INTEGER NOT NULL REFERENCES rounds,
    record TEXT NOT NULL,
    after_trials INTEGER NOT NULL,
    noted_at TEXT NOT NULL
);

-- The scores and the test behind `reason`, as JSON.
ALTER TABLE best ADD COLUMN decision TEXT;
