-- Format 1. A change needs a new version and a migration in store.py.

-- What verdicts depend on: settings and the compiler's build, as JSON.
CREATE TABLE profiles (id INTEGER PRIMARY KEY, json TEXT NOT NULL UNIQUE);

CREATE TABLE contents (digest TEXT PRIMARY KEY, data BLOB NOT NULL);

-- One content under one profile.
CREATE TABLE cases (
    id INTEGER PRIMARY KEY,
    profile INTEGER NOT NULL REFERENCES profiles,
    digest TEXT NOT NULL,
    size INTEGER NOT NULL,
    status TEXT NOT NULL DEFAULT 'new',  -- or failing, not-reproducing, unreadable
    reason TEXT NOT NULL DEFAULT '',
    key TEXT,  -- the failure's identity, which is its bucket
    failure TEXT,  -- JSON
    reduction TEXT NOT NULL DEFAULT 'unwanted',  -- or queued, done, cancelled
    export TEXT NOT NULL DEFAULT 'unwanted',  -- or queued, done
    best_digest TEXT,
    best_size INTEGER,
    instructions INTEGER,  -- set once the reduction is done
    timeline TEXT NOT NULL DEFAULT '[]',  -- JSON: pairs of seconds and bytes
    result TEXT  -- JSON
);
CREATE INDEX cases_by_content ON cases (digest, profile);
CREATE INDEX cases_by_status ON cases (status);
CREATE INDEX cases_by_reduction ON cases (reduction);
CREATE INDEX cases_by_export ON cases (export);
CREATE INDEX cases_by_key ON cases (key);

CREATE TABLE bests (case_id INTEGER PRIMARY KEY REFERENCES cases, data BLOB NOT NULL);

CREATE TABLE exports (
    case_id INTEGER NOT NULL REFERENCES cases,
    name TEXT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (case_id, name)
);

-- A file, an upload or a finding. The scope is the profile of a batch command, or 0 for the service.
CREATE TABLE members (
    scope INTEGER NOT NULL,
    origin TEXT NOT NULL,  -- input or finding
    place BLOB NOT NULL,  -- what makes it this member: an absolute path, a job's number or a failure's key
    name BLOB NOT NULL,
    case_id INTEGER NOT NULL REFERENCES cases,
    PRIMARY KEY (scope, origin, place)
);
CREATE INDEX members_by_case ON members (case_id);

-- The bucket folders that were written, so that stale ones can be told from the user's own.
CREATE TABLE folders (path TEXT PRIMARY KEY);

PRAGMA user_version = 1;
