-- Format 1, which is released and never changes. ledger-2.sql carries on from here.

-- What chance or a search chose, kept so that another pairlab or numpy cannot choose differently.
CREATE TABLE draws (key TEXT PRIMARY KEY, value TEXT NOT NULL);

-- A row counts once the dataset's own total covers its index.
CREATE TABLE episodes (
    episode INTEGER PRIMARY KEY,
    placement TEXT NOT NULL,
    frames INTEGER NOT NULL,
    digest TEXT NOT NULL,
    conditions TEXT NOT NULL,
    recorded_at TEXT NOT NULL,
    flags TEXT NOT NULL DEFAULT '[]',
    rejected INTEGER NOT NULL DEFAULT 0,
    origin TEXT
);

-- `folder` is relative to the study. A run has rows only once it has finished.
CREATE TABLE checkpoints (
    run TEXT NOT NULL,
    step INTEGER NOT NULL,
    folder TEXT NOT NULL,
    manifest TEXT NOT NULL,
    PRIMARY KEY (run, step)
);

-- The first row is the locked plan, and each later one an amendment.
CREATE TABLE plans (
    number INTEGER PRIMARY KEY,
    record TEXT NOT NULL,
    after_trials INTEGER NOT NULL,
    locked_at TEXT NOT NULL
);

-- `unblinded_after` counts the scores that it had when someone asked to see a report before its end.
-- `reported_after` is the number of the last score before its first report. `checkpoints` names its `members`.
CREATE TABLE rounds (
    number INTEGER PRIMARY KEY,
    checkpoints TEXT NOT NULL UNIQUE,
    members TEXT NOT NULL,
    opened_at TEXT NOT NULL,
    unblinded_after INTEGER,
    reported_after INTEGER
);

CREATE TABLE sittings (number INTEGER PRIMARY KEY, started_at TEXT NOT NULL);

-- `slot` is the id of the planned trial. A void trial leaves that open for another.
CREATE TABLE trials (
    trial INTEGER PRIMARY KEY,
    slot TEXT NOT NULL,
    checkpoint TEXT NOT NULL,
    placement TEXT NOT NULL,
    plan INTEGER NOT NULL REFERENCES plans,
    round INTEGER NOT NULL REFERENCES rounds,
    sitting INTEGER NOT NULL REFERENCES sittings,
    seconds REAL NOT NULL,
    remark TEXT,
    clamped_ticks INTEGER,
    late_ticks INTEGER,
    stalled_ticks INTEGER,
    ran_at TEXT NOT NULL
);

-- A row counts once the rollouts' dataset has the episode.
CREATE TABLE rollouts (episode INTEGER PRIMARY KEY, trial INTEGER NOT NULL REFERENCES trials);

-- The one form that may be open in Prefect, so that an answer given just before a kill can be fetched.
CREATE TABLE forms (
    trial INTEGER NOT NULL REFERENCES trials,
    revision INTEGER NOT NULL,
    run TEXT NOT NULL,
    key TEXT NOT NULL
);

-- A trial's last row counts. A stage is scored by the plan's rubric; `score` is one given directly.
-- A row without `void` takes the one before it back.
CREATE TABLE scores (
    number INTEGER PRIMARY KEY,
    trial INTEGER NOT NULL REFERENCES trials,
    stage TEXT,
    score REAL CHECK (score BETWEEN 0 AND 1),
    void INTEGER,
    note TEXT,
    tags TEXT,
    scorer TEXT NOT NULL,
    scored_in TEXT NOT NULL,
    scored_at TEXT NOT NULL
);
CREATE INDEX scores_by_trial ON scores (trial, number);
CREATE TRIGGER scores_are_never_changed BEFORE UPDATE ON scores
BEGIN SELECT RAISE(ABORT, 'scores are append-only'); END;
CREATE TRIGGER scores_are_never_removed BEFORE DELETE ON scores
BEGIN SELECT RAISE(ABORT, 'scores are append-only'); END;

CREATE VIEW scored_trials AS
SELECT trials.*, stage, score, void, note, tags, scorer, scored_in, scored_at,
    (SELECT count(*) FROM scores WHERE scores.trial = trials.trial) AS revision
FROM trials LEFT JOIN scores ON scores.number = (SELECT max(number) FROM scores WHERE scores.trial = trials.trial);

-- One row for each time that a policy's new checkpoints were judged, naming its best one afterwards.
CREATE TABLE best (
    number INTEGER PRIMARY KEY,
    policy TEXT NOT NULL,
    candidates TEXT NOT NULL,
    design TEXT NOT NULL,
    seed INTEGER,
    folder TEXT NOT NULL,
    manifest TEXT NOT NULL,
    reason TEXT NOT NULL,
    decided_at TEXT NOT NULL
);
