-- What format 2 changes in format 1. A new ledger is made by running both files, and an old one by running this.

-- `path` is relative to the study, and `digest` is a SHA-256. A `rewritten` file had another one before.
CREATE TABLE files (
    path TEXT PRIMARY KEY,
    size INTEGER NOT NULL,
    digest TEXT NOT NULL,
    rewritten INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;

-- Folders whose files came without digests. Each gets them once all of it has been read and found sound.
CREATE TABLE unverified (folder TEXT PRIMARY KEY);
INSERT INTO unverified
SELECT 'dataset' FROM episodes UNION SELECT 'rollouts/dataset' FROM rollouts UNION SELECT folder FROM checkpoints;

-- What a named checkpoint was trained on, kept for when its dataset is gone. `checkpoint` is its id; or, for one
-- that has not been tried or reported since a migration or a rebuild, its reference in study.toml.
CREATE TABLE training_sets (checkpoint TEXT PRIMARY KEY, record TEXT NOT NULL);

-- What `pairlab edit` corrected. The other tables hold the present names; draws and ids rest on the first ones.
CREATE TABLE edits (number INTEGER PRIMARY KEY, record TEXT NOT NULL, edited_at TEXT NOT NULL);

-- The settings and the rejections under which work was last done, so that a change can be given its cost.
CREATE TABLE basis (only INTEGER PRIMARY KEY CHECK (only = 1), settings TEXT NOT NULL, rejected TEXT NOT NULL);

-- A relabelled episode counts for its condition, as an adopted one does, and no longer for its placement.
ALTER TABLE episodes ADD COLUMN relabelled INTEGER NOT NULL DEFAULT 0;
-- The instruction that it was stored with, while an edit has given it another.
ALTER TABLE episodes ADD COLUMN first_instruction TEXT;
-- In format 1, however few a condition's adopted episodes were, they stood for this many demonstrations.
ALTER TABLE episodes ADD COLUMN stands_for INTEGER;

-- Rows of the table `source`, as JSON, whose files are no longer the study's. Any that were left lie in `kept_in`.
CREATE TABLE set_aside (source TEXT NOT NULL, rows TEXT NOT NULL, kept_in TEXT NOT NULL, at TEXT NOT NULL);
