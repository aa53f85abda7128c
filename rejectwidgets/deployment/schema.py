"""The tables of a deployment. A change to them takes a new VERSION, and a loader for the old."""

import re

VERSION = 2

SCHEMA = """
CREATE TABLE rules (  -- the one in use is the last that was not taken back
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL,
    adopted TEXT NOT NULL,
    taken_back TEXT,
    restores INTEGER REFERENCES rules,  -- one that was taken back, and is in use again as this
    max_risk REAL,  -- the bound that the risk alarm tests
    watched_labels TEXT NOT NULL,  -- JSON: the decided classes for which it is claimed too
    max_reject_rate REAL,
    max_miss_rate REAL,
    positive INTEGER,  -- the position of the class that can be missed
    classes TEXT NOT NULL,  -- JSON
    reviewer_error REAL NOT NULL,
    tuning_rows INTEGER NOT NULL DEFAULT 0,  -- this and the next three: the rule's tuning_counts
    tuning_rejected INTEGER NOT NULL DEFAULT 0,
    tuning_accepted INTEGER NOT NULL DEFAULT 0,
    tuning_errors INTEGER NOT NULL DEFAULT 0,
    file BLOB NOT NULL  -- as rejectwidgets.save writes it
);
CREATE TABLE batches (
    number INTEGER PRIMARY KEY,
    name NOT NULL UNIQUE,
    rule INTEGER NOT NULL REFERENCES rules,
    decided TEXT NOT NULL,
    fingerprint TEXT NOT NULL,  -- of the rows and the arguments, to know a repeat
    content TEXT,  -- for cases with no ids of their own: a hash that ignores order and spelling
    id_name TEXT NOT NULL,
    column_names TEXT NOT NULL,  -- JSON
    cases INTEGER NOT NULL,
    rejected INTEGER NOT NULL,
    forced INTEGER NOT NULL,  -- doubtful, and accepted for lack of capacity
    audited INTEGER NOT NULL,
    audit_chance REAL NOT NULL,
    expected_errors REAL NOT NULL,  -- this and the next three are the model's, summed over cases
    expected_accepted_cost REAL NOT NULL,
    expected_rejected_cost REAL NOT NULL,
    expected_audit_cost REAL NOT NULL,
    least_accepted_cost REAL NOT NULL,  -- this and the next three bound what one case can cost
    most_accepted_cost REAL NOT NULL,
    least_rejected_cost REAL NOT NULL,
    most_rejected_cost REAL NOT NULL
);
CREATE TABLE chunks (  -- consecutive cases of one batch, as three Parquet files
    first_case INTEGER PRIMARY KEY,
    batch INTEGER NOT NULL REFERENCES batches,
    size INTEGER NOT NULL,
    ids BLOB NOT NULL,
    decisions BLOB NOT NULL,
    rows BLOB NOT NULL
);
CREATE INDEX chunks_by_batch ON chunks (batch);
CREATE TABLE cases (id TEXT PRIMARY KEY, number INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE column_checks (  -- a batch's columns beside the rows that its rule was trained on
    batch INTEGER NOT NULL REFERENCES batches,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,  -- missing, unseen or range
    count INTEGER NOT NULL,
    train_count INTEGER NOT NULL,
    train_rows INTEGER NOT NULL
);
CREATE INDEX column_checks_by_batch ON column_checks (batch);
CREATE TABLE column_shifts (
    batch INTEGER NOT NULL REFERENCES batches,
    name TEXT NOT NULL,
    distance REAL
);
CREATE TABLE queue (  -- the cases that were sent to a person
    case_number INTEGER PRIMARY KEY,
    priority REAL NOT NULL,
    tie_break INTEGER NOT NULL,
    waiting INTEGER NOT NULL DEFAULT 1
);
CREATE INDEX queue_order ON queue (priority DESC, tie_break) WHERE waiting;
CREATE TABLE claims (  -- the case on each reviewer's screen
    holder TEXT PRIMARY KEY,
    case_number INTEGER NOT NULL UNIQUE,
    expires REAL NOT NULL
);
CREATE TABLE recordings (  -- each call that brought answers or outcomes, in order
    number INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,  -- answers or outcomes
    reviewer TEXT,
    recorded TEXT NOT NULL
);
CREATE TABLE answers (  -- only ever added to
    number INTEGER PRIMARY KEY,
    recording INTEGER NOT NULL REFERENCES recordings,
    case_number INTEGER NOT NULL,
    label TEXT  -- NULL withdraws the case's answer, and '' is "none of these"
);
CREATE INDEX answers_by_case ON answers (case_number);
CREATE TABLE notes (  -- what reviewers write about a case, with an answer or without
    number INTEGER PRIMARY KEY,
    recording INTEGER NOT NULL REFERENCES recordings,
    case_number INTEGER NOT NULL,
    note TEXT NOT NULL
);
CREATE INDEX notes_by_case ON notes (case_number);
CREATE TABLE ledger (  -- the latest review and outcome of each case of a chunk, as arrays
    first_case INTEGER PRIMARY KEY REFERENCES chunks,
    batch INTEGER NOT NULL REFERENCES batches,
    tallies BLOB NOT NULL,
    entries BLOB NOT NULL
);
CREATE TABLE checksums (name TEXT PRIMARY KEY, total INTEGER NOT NULL) WITHOUT ROWID;
"""

TABLES = "sqlite_master"  # the name under which the schema has its own checksum
# `cases` is as long as the history, and what it says is checked against the chunks instead.
SUMMED = [t for t in re.findall(r"CREATE TABLE (\w+)", SCHEMA) if t not in ("cases", "checksums")]
