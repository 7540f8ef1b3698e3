"""`init --team`: a space that every user recalls and writes, and what git has to know of it."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import NamedTuple

from memctl import locate
from memctl.core.scope import Caller, Scope
from memctl.core.spaces import named_space
from memctl.core.transactions import transact
from memctl.curation import spaces
from memctl.guards.names import refuse_secret_name
from memctl.model import encoding, yamltext
from memctl.model.errors import InvalidArgument, InvalidUser
from memctl.model.hints import Command, Message, shell_word
from memctl.model.names import clean_name
from memctl.storage import Commit
from memctl.storage.disk import Folder
from memctl.storage.files import FileStorage, driver, git, purge_marks

_ATTRIBUTES = f"""\
# A review shows the records of a space and its settings, and folds the rest away.
shared/*/.*/** linguist-generated gitlab-generated
# memctl defines this driver in each clone's own git config. Without it, git merges as usual.
shared/**/*.md {driver.ATTRIBUTE}
"""
_USERS_RULE = f"/{locate.USERS}/"


class Team(NamedTuple):
    place: str  # the space's folder, or its name in a database
    action: str  # created, updated or unchanged
    notes: list[str]


def check_team_name(name: str) -> None:
    refuse_secret_name(name, "space")
    clean_name(name, "space", InvalidUser)


def set_up(caller: Caller, name: str, dry_run: bool) -> Team:
    """Make the space, or make an open one the team's. One with grants is never opened."""
    scope = named_space(caller, name, new=True)
    action = _action(scope, name)
    if action != "unchanged" and not dry_run:
        spaces.change(scope, lambda _: {"team": True, "everyone": True})
    storage = caller.storage
    if not isinstance(storage, FileStorage):
        return Team(scope.name, action, [])
    folder = storage.folder_of(scope.name).path()
    if dry_run:
        return Team(folder, action, [])
    if action == "updated":
        _mark_earlier_purges(scope)
    storage.shield.uncover_space(storage.folder_of(scope.name))  # a sync may have hidden it
    _add_attributes(storage)
    notes = [*keep_user_here(storage), *_ignore_personal_records(storage)]
    driver.register(storage.name)
    with suppress(git.GitUnavailable):  # `doctor` reports that
        notes += _obstacles(storage, folder)
    return Team(folder, action, notes)


def _action(scope: Scope, name: str) -> str:
    settings = scope.settings
    if settings.team and settings.everyone:
        return "unchanged"
    if settings.grants is not None and not settings.team:
        hint = Message(
            "choose another name, or remove `grants` from its .scope.yaml to let everyone write; ",
            Command("space set", name, everyone=True),
            " only lets everyone read",
        )
        raise InvalidArgument(f"space {name} exists already, and only some users may use it", hint)
    if spaces.is_in_use(scope):
        return "updated"
    return "created"


def _mark_earlier_purges(scope: Scope) -> None:
    def prepare() -> tuple[Commit | None, None]:
        tombstones = [revision for revision in scope.storage.history() if revision.is_purge]
        if not tombstones:
            return None, None
        name, text = purge_marks.note_of(tombstones, scope.storage.scan())
        return Commit(notes={name: text}), None

    transact(scope, prepare)


def _add_attributes(storage: FileStorage) -> None:
    storage.write_git_files()
    _add_lines(Folder(storage.name), ".gitattributes", _ATTRIBUTES.splitlines())


def _add_lines(folder: Folder, name: str, wanted: list[str]) -> None:
    data = folder.content(name) or b""
    text = encoding.decode(data)
    missing = [line for line in wanted if line not in text.splitlines()]
    if missing:
        lines = [*text.splitlines(), *missing, ""]
        folder.replace(name, encoding.encode("\n".join(lines), like=data))


def keep_user_here(storage: FileStorage) -> list[str]:
    """Move the config's `user` to a file that is never committed, or all would get that name."""
    user = storage.shared_config().user
    if user is None:
        return []
    private = Folder(storage.private_root)
    private.make(os.path.dirname(locate.OWN_NAME))
    private.replace(locate.OWN_NAME, f"{user}\n".encode())
    folder = Folder(storage.name)
    data = folder.content(locate.CONFIG) or b""
    text = encoding.decode(data)
    keys = [key for key in yamltext.load(text) if key.lower() == "user"]
    text = yamltext.update(text, dict.fromkeys(keys))
    folder.replace(locate.CONFIG, encoding.encode(text, like=data))
    return [
        f"The name {user} has moved from {locate.CONFIG} to {locate.OWN_NAME}, which stays on "
        "this machine, so that each teammate keeps their own."
    ]


def _ignore_personal_records(storage: FileStorage) -> list[str]:
    if locate.stays_out_of_git(storage.name, locate.USERS):
        return []
    _add_lines(Folder(storage.name), ".gitignore", [_USERS_RULE])
    storage.protect()
    return [f"The store's .gitignore has {_USERS_RULE} again, so personal records stay here."]


def _obstacles(storage: FileStorage, folder: str) -> list[str]:
    """Name what would keep the space out of a commit, or let personal records in."""
    if locate.checkout_of(folder) is None:
        return ["The store is in no git repository yet, so nobody else gets the space."]
    notes = []
    if rule := git.ignore_rule(os.path.join(folder, ".scope.yaml")):
        notes.append(f"Git ignores the space, by {rule}. Remove that rule, or nobody else gets it.")
    users = os.path.join(storage.name, locate.USERS)
    if git.is_tracked(users):
        command = f"git rm -r --cached {shell_word(os.path.relpath(users))}"
        notes.append(f"Git still tracks personal records. Before you commit, run `{command}`.")
    return notes
