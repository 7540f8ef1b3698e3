"""The tables of a scope's index, and of the file that keeps its vectors."""

EDITION = 13  # raise it when a table of the index changes, or what is put in one
# A purge keeps an index only if `scrubbing` knows each of its tables, so name a new one there.

# A query that has this very condition reads only the few such records.
MAY_BE_INACTIVE = "(status != 'active' OR expires IS NOT NULL OR last_turn IS NOT NULL)"

# What the hook after a tool call reads. `clues` has a row for each trigger of an active record,
# and `without_clues` the records whose rows are still to be made.
#   first, clues  the checksums of the trigger's words, with spaces between; and the first of them
#   text          a checksum of the trigger's text
#   key           a checksum of the record's place and version
_TRIGGERS = (
    "CREATE TABLE without_clues (path TEXT PRIMARY KEY) WITHOUT ROWID",
    """CREATE TABLE clues (
        first TEXT, path TEXT, text TEXT, clues TEXT, key TEXT,
        status TEXT, expires TEXT, last_turn INT, PRIMARY KEY (first, path, text)
    ) WITHOUT ROWID""",
    "CREATE INDEX clues_by_path ON clues (path)",
    "CREATE INDEX clues_by_text ON clues (text)",
    """CREATE TRIGGER clues_outdated AFTER INSERT ON records BEGIN
        DELETE FROM clues WHERE path = new.path;
        REPLACE INTO without_clues VALUES (new.path);
    END""",
    """CREATE TRIGGER clues_removed AFTER DELETE ON records BEGIN
        DELETE FROM clues WHERE path = old.path;
        DELETE FROM without_clues WHERE path = old.path;
    END""",
)

# `records` has one row for each record's file:
#   change_mark  what the storage's scan gave for the file; 0 means "read it again"
#   digest       of the text from which the row was made
#   flagged      it depends on the approvals, as the guards object to it, or on the time zone
#   fact         a hash of its body, without the spacing
#   time, step   when it was written, for ordering
#   last_turn    the last turn before it expires
#   data         the Record without its body, as JSON; `checksum` shows damage to it
#   refs         the links in it, as JSON
#   targets      the names of the files that those links mean
#   labels       as JSON, and so are `cites`; null if it has none
#   place        the hash of its path, under which its reads are counted
#   body         null if the record is broken, withheld or held
RECORDS = (
    "CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID",
    """CREATE TABLE records (
        path TEXT PRIMARY KEY, change_mark INT, digest TEXT, version TEXT, flagged INT, fact TEXT,
        status TEXT, pinned INT, time TEXT, step INT, expires TEXT, last_turn INT,
        checksum INT, data TEXT, kind TEXT, refs TEXT, targets TEXT, labels TEXT, cites TEXT,
        place TEXT, importance REAL, body TEXT
    )""",
    "CREATE INDEX change_marks ON records (path, change_mark)",
    """CREATE INDEX outline ON records (
        pinned DESC, time DESC, step DESC, path, status, kind, expires, last_turn
    )""",
    "CREATE INDEX unserved ON records (path) WHERE body IS NULL",
    "CREATE INDEX linking ON records (targets) WHERE targets IS NOT NULL",
    """CREATE INDEX labelled ON records (labels, status, expires, last_turn)
        WHERE labels IS NOT NULL""",
    """CREATE INDEX citing ON records (cites, path, status, expires, last_turn)
        WHERE cites IS NOT NULL""",
    "CREATE INDEX places ON records (place, path)",
    "CREATE INDEX important ON records (path, importance) WHERE importance IS NOT NULL",
    "CREATE INDEX kinds ON records (kind)",
    f"CREATE INDEX unsure ON records (path, status, expires, last_turn) WHERE {MAY_BE_INACTIVE}",
    *_TRIGGERS,
)

# What the prompt hook reads. The first prompt adds them, and a changed record loses its rows.
#   length   of the body, in terms
#   topics   the terms of each `topic:` phrase, one phrase to a line
#   term     a term, or two that stand side by side, of which only that is noted
#   in_head  the term is in the record's name, title, tags or the like
#   count    how often the body has it
#   chunks   the numbers of the body's chunks that have it, with spaces between
#   lead     the line that stands for the record
#   lines    each chunk's lines without the headings, and an empty line between two chunks
PROFILES = (
    """CREATE TABLE profiles (
        id INTEGER PRIMARY KEY, path TEXT UNIQUE, length INT, topics TEXT
    )""",
    """CREATE TABLE mentions (
        term TEXT, profile INT, in_head INT, count INT, chunks TEXT, PRIMARY KEY (term, profile)
    ) WITHOUT ROWID""",
    "CREATE TABLE quotables (profile INTEGER PRIMARY KEY, lead TEXT, lines TEXT)",
    "CREATE INDEX mentions_by_profile ON mentions (profile)",
    """CREATE TRIGGER profile_removed AFTER DELETE ON profiles BEGIN
        DELETE FROM mentions WHERE profile = old.id;
        DELETE FROM quotables WHERE profile = old.id;
    END""",
    """CREATE TRIGGER profiled_record_replaced BEFORE INSERT ON records BEGIN
        DELETE FROM profiles WHERE path = new.path;
    END""",
    """CREATE TRIGGER profiled_record_removed AFTER DELETE ON records BEGIN
        DELETE FROM profiles WHERE path = old.path;
    END""",
)

# The first search adds these. The triggers remove a record's terms when its row changes.
TEXTS = (
    """CREATE TABLE IF NOT EXISTS texts (
        id INTEGER PRIMARY KEY, path TEXT UNIQUE, lines INT, length INT, checksum INT,
        context TEXT, terms TEXT
    )""",
    "CREATE INDEX IF NOT EXISTS sizes ON texts (lines, length)",
    """CREATE VIRTUAL TABLE IF NOT EXISTS postings USING fts5(
        terms, context, content=texts, content_rowid=id, tokenize="ascii tokenchars './@:+#_-='"
    )""",
    "CREATE VIRTUAL TABLE IF NOT EXISTS vocabulary USING fts5vocab(postings, row)",
    """CREATE TRIGGER IF NOT EXISTS text_added AFTER INSERT ON texts BEGIN
        INSERT INTO postings (rowid, terms, context) VALUES (new.id, new.terms, new.context);
    END""",
    """CREATE TRIGGER IF NOT EXISTS text_removed AFTER DELETE ON texts BEGIN
        INSERT INTO postings (postings, rowid, terms, context)
        VALUES ('delete', old.id, old.terms, old.context);
    END""",
    """CREATE TRIGGER IF NOT EXISTS record_replaced BEFORE INSERT ON records BEGIN
        DELETE FROM texts WHERE path = new.path;
    END""",
    """CREATE TRIGGER IF NOT EXISTS record_removed AFTER DELETE ON records BEGIN
        DELETE FROM texts WHERE path = old.path;
    END""",
)

# `key` is the hash of a path. `version` is null until all of the record's lines are in `data`.
VECTORS = (
    "CREATE TABLE IF NOT EXISTS vectors "
    "(key TEXT PRIMARY KEY, model TEXT, version TEXT, data BLOB)",
)

# The index of a user's conversations, in a file of its own.
#   parts     the files that a conversation's rows were made from
#   threads   each one with a decision, and under the number -1 all the others together
#   texts     a thread's terms, with a line for each turn
#   cues      the files and errors that bring a thread back
CONVERSATIONS = (
    """CREATE TABLE conversations (
        key TEXT PRIMARY KEY, paths TEXT, time TEXT, branch TEXT
    ) WITHOUT ROWID""",
    "CREATE TABLE parts (path TEXT PRIMARY KEY, change_mark INT, key TEXT) WITHOUT ROWID",
    "CREATE TABLE threads (id INTEGER PRIMARY KEY, key TEXT, number INT, is_changing INT)",
    "CREATE TABLE texts (id INTEGER PRIMARY KEY, decided TEXT, other TEXT)",
    """CREATE TABLE cues (
        kind TEXT, text TEXT, thread INT, key TEXT, PRIMARY KEY (kind, text, key)
    ) WITHOUT ROWID""",
    "CREATE INDEX parts_by_key ON parts (key)",
    "CREATE INDEX threads_by_key ON threads (key)",
    "CREATE INDEX cues_by_key ON cues (key)",
    """CREATE VIRTUAL TABLE postings USING fts5(
        decided, other, content=texts, content_rowid=id, tokenize="ascii tokenchars './@:+#_-='"
    )""",
    "CREATE VIRTUAL TABLE vocabulary USING fts5vocab(postings, row)",
    """CREATE TRIGGER text_added AFTER INSERT ON texts BEGIN
        INSERT INTO postings (rowid, decided, other) VALUES (new.id, new.decided, new.other);
    END""",
    """CREATE TRIGGER text_removed AFTER DELETE ON texts BEGIN
        INSERT INTO postings (postings, rowid, decided, other)
        VALUES ('delete', old.id, old.decided, old.other);
    END""",
    """CREATE TRIGGER conversation_removed AFTER DELETE ON conversations BEGIN
        DELETE FROM texts WHERE id IN (SELECT id FROM threads WHERE key = old.key);
        DELETE FROM threads WHERE key = old.key;
        DELETE FROM parts WHERE key = old.key;
        DELETE FROM cues WHERE key = old.key;
    END""",
)

# A sound file was made by one of these lists of statements.
INDEX_LAYOUTS = (RECORDS, RECORDS + TEXTS, RECORDS + PROFILES, RECORDS + TEXTS + PROFILES)
VECTOR_LAYOUTS = ((), VECTORS)

# A record's status at the time :now and the turn :turn. It can change while the file does not.
STATUS = "CASE WHEN expires <= :now OR last_turn < :turn THEN 'expired' ELSE status END"
