"""Import a file or a folder: read it, and decide which scope each of its records goes to.

An export's history is taken over by `import_history`. All else is written by `import_records`.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from memctl import guards, locate
from memctl.core.scope import Caller, Scope, home
from memctl.exchange.transfer import finding, import_history, places, sources, walking
from memctl.exchange.transfer.earlier_imports import EarlierImports
from memctl.exchange.transfer.formats import IncomingRecord, Row
from memctl.exchange.transfer.import_records import Outcome as Outcome
from memctl.exchange.transfer.import_records import RecordImporter, refusal
from memctl.exchange.transfer.sources import SourceFile
from memctl.guards.names import refuse_secret_name
from memctl.model import faults, names
from memctl.model.errors import (
    CrossScope,
    InvalidArgument,
    InvalidUser,
    MemctlError,
    NotFound,
    SecretRejected,
    StorageError,
)
from memctl.model.hints import Command, Flag, Message, parts_of, see_help


class Options(NamedTuple):
    into: str | None = None  # the folder for the records
    dry_run: bool = False
    redact: bool = False
    progress: Callable[[int, int], None] | None = None  # gets the count so far, and the total
    all_users: bool = False  # each scope of an export goes to the scope of that name
    split: bool = False  # one record for each section of a Markdown file


class LeftOutFile(NamedTuple):
    """A file, or a whole folder, that an import did not take."""

    source: str
    reason: str


class Outcomes(list[Outcome]):
    """What became of each item, with all that was left out and the sources that were found."""

    def __init__(self) -> None:
        super().__init__()
        self.left_out: list[LeftOutFile] = []
        self.found: list[finding.FoundSource] = []


def import_path(caller: Caller, given: str | os.PathLike[str], options: Options) -> Outcomes:
    top = _checked_source(caller, given)
    if options.all_users and caller.space:
        message = Message(Flag("all_users"), " and ", Flag("space"), " do not go together")
        raise InvalidArgument(message, "leave one of them out")
    run = _Import(caller, options, has_several_sources=False)
    run.add_path(top)
    run.write_records()
    return run.outcomes


def import_found(
    caller: Caller, also: Sequence[str | os.PathLike[str]], options: Options, *, only: bool = False
) -> Outcomes:
    """Import what other tools keep for the project in the working folder.

    What a tool loads by itself is taken only if `also` names it. With `only`, that holds for all.
    """
    tops = [_checked_source(caller, path) for path in also]
    named = {os.path.realpath(top): top for top in tops}
    run = _Import(caller, options, has_several_sources=True)
    run.outcomes.found = finding.find_sources()
    for found in run.outcomes.found:
        is_named = named.pop(os.path.realpath(found.path), None) is not None
        if is_named or not (only or found.loaded_by_tool):
            run.add_found(found)
        elif found.loaded_by_tool:
            run.outcomes.left_out.append(LeftOutFile(found.name, walking.IS_LOADED))
    for top in named.values():
        run.add_path(top)
    run.write_records()
    return run.outcomes


def _checked_source(caller: Caller, given: str | os.PathLike[str]) -> Path:
    top = Path(os.path.abspath(given))
    if not top.exists():
        raise NotFound(f"there is no file or folder {given}", see_help("import"))
    if caller.storage.identity in locate.ancestors(os.path.realpath(top)):
        hint = Message("use ", Command("export"), ", and import its file")
        raise CrossScope("that is inside the store", hint)
    if any(map(places.is_own_skill, [top, *top.parents])):
        raise InvalidArgument("that is memctl's own skill, and no memory", see_help("import"))
    return top


def _require_some_content(source: SourceFile) -> None:
    """If nothing can be read from the one file that was named, the whole import fails."""
    if source.errors and not (source.records or source.history):
        name, error = source.errors[0]
        raise type(error)(Message(f"{name}: ", error.message), _hint_for_source(error))


def _hint_for_source(error: MemctlError) -> str:
    """`doctor` cannot help with a file outside the store, so no hint may suggest it."""
    commands = [part.name for part in parts_of(error.hint) if isinstance(part, Command)]
    if "doctor" not in commands:
        return error.hint
    if error.fault == faults.BAD_ENCODING:
        return "save the file as UTF-8, then import it again"
    if isinstance(error, StorageError):
        return "check the disk's free space and the store's permissions, then import it again"
    return "import it again"


class _Import:
    """One import. History is written file by file, and records once all files have been read."""

    def __init__(self, caller: Caller, options: Options, *, has_several_sources: bool) -> None:
        self.outcomes = Outcomes()
        self._caller = caller
        self._options = options
        self._own_scope = home(caller)
        if options.into:
            self._own_scope.clean(f"{options.into.rstrip('/')}/x")  # refuses an invalid folder
        # By the scope that a record names, if any, and then by its `_identity`.
        self._waiting: dict[str | None, dict[str, tuple[Path, IncomingRecord]]] = {}
        self._earlier = EarlierImports(self._own_scope, options.into)
        bases = cache(finding.base_of_globs)
        self._reading = sources.ReadOptions(caller.limits, self._earlier, bases, options.split)
        self._real_path: Callable[[Path], str] = str
        if has_several_sources:  # only then can two paths lead to one file
            self._real_path = cache(os.path.realpath)

    def add_path(self, top: Path) -> None:
        for source in sources.read(top, self._reading):
            if source.file == top:
                _require_some_content(source)
            self._add(source)

    def add_found(self, found: finding.FoundSource) -> None:
        for source in sources.read_found(found, self._reading):
            self._add(source)

    def _report(self, source: SourceFile) -> None:
        """Note what was refused, left out or not read as it was meant."""
        self.outcomes.extend(refusal(name, error) for name, error in source.errors)
        if source.is_skipped:
            self.outcomes.append(Outcome("skipped", source.name))
        if source.why_not:
            self.outcomes.left_out.append(LeftOutFile(source.name, source.why_not))
        of_records = [warning for record in source.records for warning in record.warnings]
        for warning in dict.fromkeys([*source.warnings, *of_records]):
            self._caller.warn(guards.secrets.redact(f"{source.name}: {warning}"))

    def _add(self, source: SourceFile) -> None:
        self._report(source)
        histories: dict[str, list[Row]] = {}
        for row in source.history:
            histories.setdefault(str(row.get("scope")), []).append(row)
        self._require_one_scope({*histories, *(one.exported_from for one in source.records)})

        with_history = self._import_histories(source.name, histories)
        for record in source.records:
            if record.exported_from not in with_history:
                waiting = self._waiting.setdefault(self._owner(record), {})
                waiting.setdefault(self._identity(source.file, record), (source.file, record))

    def _identity(self, file: Path, record: IncomingRecord) -> str:
        """One record can be met twice. mem0 names its own, which stand in two of its files."""
        if record.key == record.source:
            return record.key
        return f"{self._real_path(file)}#{record.key}"

    def _require_one_scope(self, exported_from: set[str | None]) -> None:
        if len(exported_from - {None}) > 1 and not self._options.all_users:
            hint = Message("add ", Flag("all_users"), " to keep them apart")
            raise CrossScope("the export holds several scopes", hint)

    def _owner(self, record: IncomingRecord) -> str | None:
        """Return the scope that a record belongs to, or None for the caller's."""
        if record.scope:
            return record.scope
        if self._options.all_users:
            return record.exported_from
        return None

    def _import_histories(self, source: str, histories: dict[str, list[Row]]) -> set[str]:
        """Import the history of each exported scope where that is allowed, and return those."""
        if self._options.into:
            return set()  # the paths change, so only the present texts come in
        imported = set()
        for name, rows in histories.items():
            scope = self._own_scope
            if self._options.all_users:
                scope = _named_scope(self._caller, name)
            # History does not pass review or policy, so with either it may add nothing.
            is_checked = scope.settings.review or self._caller.config.policy
            if is_checked and not import_history.has_every_revision(scope, rows):
                continue
            imported.add(name)
            results = import_history.run(scope, rows, self._options.dry_run, self._options.progress)
            for path, action, error in results:
                if error:
                    self.outcomes.append(refusal(f"{source}#{path}", error))
                else:
                    self.outcomes.append(Outcome(action, source, scope.name, path))
        return imported

    def write_records(self) -> None:
        options = self._options
        if self._caller.space and len(self._waiting.keys() - {None}) > 1:
            hint = Message("leave out ", Flag("space"), ", and each goes to its own user")
            raise CrossScope("the file holds the memories of several users", hint)
        total = sum(map(len, self._waiting.values()))
        done = 0
        for owner, records in self._waiting.items():
            try:
                scope = self._scope_of(owner)
            except (InvalidUser, CrossScope, SecretRejected) as error:
                self.outcomes.extend(refusal(one.source, error) for _, one in records.values())
                continue
            importer = RecordImporter(
                scope,
                self._earlier.history_of(scope),
                into=options.into,
                dry_run=options.dry_run,
                redact=options.redact,
                warn=self._caller.warn,
            )
            for outcome in importer.run(list(records.values())):
                self.outcomes.append(outcome)
                done += 1
                if options.progress:
                    options.progress(done, total)

    def _scope_of(self, owner: str | None) -> Scope:
        if owner is None or self._caller.space:
            return self._own_scope
        return _named_scope(self._caller, owner)


def _named_scope(caller: Caller, name: str) -> Scope:
    """Open the scope that a source names, as its user or as one of its writers."""
    group, _, owner = name.partition("/")
    refuse_secret_name(owner, "user")
    owner = names.clean_name(owner, "user", InvalidUser)
    if group != "shared":
        return home(caller._replace(user=owner, space=None))
    grants = Scope(caller, name).settings.grants or {}
    writer = next((user for user, access in grants.items() if access == "write"), caller.user)
    return home(caller._replace(user=writer, space=owner, agent=None))
