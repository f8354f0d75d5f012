"""The stored format. Step N takes a store of format N to N + 1; a released step never changes."""

MIGRATIONS = [
    (
        """CREATE TABLE history (
            id TEXT NOT NULL UNIQUE,
            kind TEXT NOT NULL,             -- event or caption
            source TEXT NOT NULL,
            start REAL NOT NULL,            -- seconds since 1970
            end REAL NOT NULL,              -- of an open event: when it was last known to go on
            open INTEGER NOT NULL DEFAULT 0,
            labels TEXT NOT NULL,           -- each between two line feeds
            text TEXT NOT NULL DEFAULT '',
            folded TEXT NOT NULL,           -- labels and text in one case, for searching
            score REAL,
            version INTEGER NOT NULL)""",
        "CREATE INDEX history_start ON history (start)",
        "CREATE INDEX history_open ON history (id) WHERE open",
        "CREATE TABLE evidence (caption TEXT NOT NULL UNIQUE, time REAL NOT NULL, packed BLOB)",
        "CREATE INDEX evidence_time ON evidence (time)",
        "CREATE TABLE outbox (seq INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, json TEXT)",
        """CREATE TABLE corrections (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            created REAL NOT NULL,
            state TEXT NOT NULL,
            ready INTEGER NOT NULL,         -- 0 until the node has had the chance to add audio
            caption TEXT,
            source TEXT,
            start REAL,
            end REAL,
            text TEXT,
            phrase TEXT,                    -- the part of the text that is about its subject
            sound TEXT,
            absent TEXT,
            subject INTEGER,                -- which of the caption's mentions it is about
            lesson TEXT,                    -- the key of the lesson that it was learned into
            version INTEGER,
            reason TEXT)""",
        "CREATE INDEX corrections_caption ON corrections (caption)",
        "CREATE INDEX corrections_state ON corrections (state)",
        """CREATE TABLE examples (
            correction INTEGER PRIMARY KEY,
            base_id TEXT,                   -- the weights that `heard` was made with
            heard BLOB,
            evidence BLOB,
            recording BLOB)""",
        """CREATE TABLE learning_log (
            seq INTEGER PRIMARY KEY AUTOINCREMENT,
            correction INTEGER NOT NULL, caption TEXT, state TEXT, version INTEGER, reason TEXT)""",
        """CREATE TABLE versions (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            created REAL NOT NULL, live INTEGER NOT NULL, report TEXT NOT NULL, weights BLOB)""",
        """CREATE TABLE sound_settings (
            source TEXT NOT NULL,           -- empty for every source
            sound TEXT NOT NULL, enabled INTEGER, threshold REAL, PRIMARY KEY (source, sound))""",
        """CREATE TABLE mutes (
            source TEXT PRIMARY KEY, until REAL NOT NULL, alerts INTEGER NOT NULL)""",
        """CREATE TABLE clips (
            name TEXT PRIMARY KEY, source TEXT, start REAL, end REAL, bytes INTEGER NOT NULL)""",
        # Counts every change that a running node must take up.
        "CREATE TABLE revision AS SELECT 0 AS number",
    ),
]
