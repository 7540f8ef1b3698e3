"""The tables, and the policies that tie each scope to database roles."""

from __future__ import annotations

from memctl.model.config import starter_config
from memctl.model.errors import InvalidConfig
from memctl.model.hints import Command, Message
from memctl.storage.postgres.session import DatabaseSession

_CHILDREN = ("records", "revisions", "notes", "receipts")
# A role's own rows pass at once. With EXISTS, the planner would judge every scope there is.
_READABLE = """scope = 'users/' || current_user::text COLLATE "C"
    OR (SELECT true FROM memctl.scopes WHERE name = scope)"""
_WRITABLE = "(SELECT memctl.acts_as(writers) FROM memctl.scopes WHERE name = scope)"

_FIRST = """
CREATE SCHEMA IF NOT EXISTS memctl;
CREATE TABLE memctl.store (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    id uuid NOT NULL DEFAULT gen_random_uuid(),
    migrations integer NOT NULL DEFAULT 0,
    config text NOT NULL DEFAULT ''
);
INSERT INTO memctl.store DEFAULT VALUES;

-- readers and writers name roles; null stands for every role.
CREATE TABLE memctl.scopes (
    name text COLLATE "C" PRIMARY KEY,
    folded text COLLATE "C" NOT NULL UNIQUE,
    readers text[],
    writers text[],
    step bigint NOT NULL DEFAULT 0,
    turn bigint,
    purges bigint NOT NULL DEFAULT 0,
    CHECK (name LIKE 'shared/%' AND folded LIKE 'shared/%' OR name LIKE 'users/%'
        AND readers IS NOT DISTINCT FROM ARRAY[substr(name, 7)]
        AND writers IS NOT DISTINCT FROM readers)
);
CREATE TABLE memctl.records (
    scope text COLLATE "C" REFERENCES memctl.scopes,
    path text COLLATE "C",
    folded text COLLATE "C" NOT NULL,
    modified timestamptz NOT NULL DEFAULT now(),
    stamp bigint GENERATED ALWAYS AS (hashtextextended(text, 0) | 1) STORED,
    text text NOT NULL,
    PRIMARY KEY (scope, path) INCLUDE (stamp),
    UNIQUE (scope, folded)
);
CREATE TABLE memctl.revisions (
    scope text COLLATE "C" REFERENCES memctl.scopes,
    place text COLLATE "C",
    number bigint,
    version text COLLATE "C",
    fields json NOT NULL,
    text bytea NOT NULL,
    PRIMARY KEY (scope, place, number, version)
);
CREATE TABLE memctl.notes (
    scope text COLLATE "C" REFERENCES memctl.scopes,
    name text COLLATE "C",
    data bytea NOT NULL,
    PRIMARY KEY (scope, name)
);
-- One row a commit, kept for a day: a client that lost its connection looks for its own.
CREATE TABLE memctl.receipts (
    scope text COLLATE "C" REFERENCES memctl.scopes,
    time timestamptz DEFAULT now(),
    id text,
    PRIMARY KEY (scope, time, id)
);

CREATE FUNCTION memctl.acts_as(roles text[]) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$ BEGIN
    RETURN roles IS NULL OR current_user::text = ANY(roles) OR EXISTS (
        SELECT FROM pg_roles WHERE rolname = ANY(roles::name[])
        AND rolname::text = ANY(roles) AND pg_has_role(oid, 'USAGE')
    );
END $$;
-- That a space exists is no secret, so a role without a grant can be told so.
CREATE FUNCTION memctl.is_space(wanted text) RETURNS boolean
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT EXISTS (SELECT FROM memctl.scopes WHERE folded = wanted AND name LIKE 'shared/%')
$$;

ALTER TABLE memctl.scopes ENABLE ROW LEVEL SECURITY;
CREATE POLICY reading ON memctl.scopes FOR SELECT USING (memctl.acts_as(readers));
CREATE POLICY creating ON memctl.scopes FOR INSERT WITH CHECK (memctl.acts_as(writers));
CREATE POLICY changing ON memctl.scopes FOR UPDATE
    USING (memctl.acts_as(writers)) WITH CHECK (true);
GRANT USAGE ON SCHEMA memctl TO PUBLIC;
GRANT SELECT ON memctl.store TO PUBLIC;
GRANT SELECT, INSERT, UPDATE (readers, writers, step, turn, purges) ON memctl.scopes TO PUBLIC;
GRANT UPDATE (text) ON memctl.records TO PUBLIC;
""" + "".join(
    f"""
ALTER TABLE memctl.{table} ENABLE ROW LEVEL SECURITY;
CREATE POLICY reading ON memctl.{table} FOR SELECT USING ({_READABLE});
CREATE POLICY adding ON memctl.{table} FOR INSERT WITH CHECK ({_WRITABLE});
CREATE POLICY changing ON memctl.{table} FOR UPDATE USING ({_WRITABLE});
CREATE POLICY removing ON memctl.{table} FOR DELETE USING ({_WRITABLE});
GRANT SELECT, INSERT, DELETE ON memctl.{table} TO PUBLIC;
"""
    for table in _CHILDREN
)

# The client supplies `folded`, so a unique one let a role block the name of another. A user's
# name is unique already, and tied to its role. SQL can fold only a name that is all ASCII.
_OWN_NAMES = """
ALTER TABLE memctl.scopes DROP CONSTRAINT scopes_folded_key;
CREATE INDEX scopes_by_folded ON memctl.scopes (folded);
CREATE UNIQUE INDEX spaces_by_folded ON memctl.scopes (folded) WHERE name LIKE 'shared/%';
UPDATE memctl.scopes SET folded = lower(name)
    WHERE name LIKE 'users/%' AND name ~ '^[ -~]*$' AND folded <> lower(name);
CREATE POLICY naming ON memctl.scopes AS RESTRICTIVE FOR INSERT
    WITH CHECK (folded = lower(name) OR name !~ '^[ -~]*$');
"""

# Append only. The store counts how many of them it has had.
MIGRATIONS = [_FIRST, _OWN_NAMES]
# A database that has had this many can be used, while the others wait for its owner.
REQUIRED = 1


def applied(session: DatabaseSession) -> int:
    """Return how many of the migrations the database has had."""
    if not session.value("SELECT to_regclass('memctl.store') IS NOT NULL"):
        return 0
    count: int = session.value("SELECT migrations FROM memctl.store")
    if count > len(MIGRATIONS):
        message = f"{session.name} has the schema of a newer memctl"
        raise InvalidConfig(message, Message("upgrade memctl, then run ", Command("doctor")))
    return count


def migrate(session: DatabaseSession) -> bool:
    """Apply the migrations that are due. Returns whether there were any that this role could."""
    with session.transaction("ISOLATION LEVEL READ COMMITTED"):
        session.run("SELECT pg_advisory_xact_lock(hashtext('memctl.schema'))")
        had = applied(session)
        if had == len(MIGRATIONS):
            return False
        if had >= REQUIRED and not _is_owner(session):
            return False
        if session.value("SHOW server_encoding") not in ("UTF8", "SQL_ASCII"):
            create = "create one with `createdb --encoding UTF8`, then run "
            hint = Message(create, Command("init"), " on that")
            raise InvalidConfig(f"{session.name} cannot hold all of Unicode", hint)
        for migration in MIGRATIONS[had:]:
            session.run(migration)
        session.run("UPDATE memctl.store SET migrations = %s", len(MIGRATIONS))
        if not had:
            session.run("UPDATE memctl.store SET config = %s", starter_config())
        session.run("COMMIT")
    return True


def _is_owner(session: DatabaseSession) -> bool:
    query = "SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = %s::regclass"
    return bool(session.value(query, "memctl.scopes"))
