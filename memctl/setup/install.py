"""Work out the file changes that install memctl for one agent tool, or remove it."""

from __future__ import annotations

import os
import sys
import sysconfig
from functools import partial
from pathlib import Path

import memctl
from memctl import harnesses
from memctl.harnesses.base import FIRST_WIRING, Harness, Permission
from memctl.model.errors import InvalidConfig
from memctl.setup import settings, wiring
from memctl.setup.changes import Changes, read
from memctl.setup.settings import Settings
from memctl.setup.wiring import InstallOptions

_SIGN = b"Written by `memctl init`"
_EVERYTHING = InstallOptions(recall=True, mcp=True)


class Installer:
    """memctl's part in one agent tool's files in one project."""

    def __init__(self, project: Path, harness: Harness) -> None:
        self.project = project
        self.harness = harness
        self.local = f"{harness.stubs}/.memctl"  # this machine's notes, which git ignores
        self.record = f"{self.local}/installation"
        # It lists the permissions that a person had set before `init` added its own.
        self.own_rules = f"{self.local}/rules.before"

    def is_in_use(self) -> bool:
        return any((self.project / name).exists() for name in self.harness.signs)

    def is_installed(self) -> bool:
        return any(map(self._has_stub, self.harness.events)) or bool(self.commands())

    def commands(self) -> list[str]:
        found = self._readable_settings(self.harness.settings)
        return [
            wiring.command_of(handler)
            for event in self.harness.events.values()
            for handler in settings.handlers(found, event)
            if wiring.is_ours(self.harness, handler)
        ]

    def wishes(self) -> InstallOptions:
        """Return what an earlier `init` was asked for, which a later one keeps."""
        servers = self.harness.servers
        return wiring.wishes_in(self.commands())._replace(
            recall=self._has_stub("prompt"),
            mcp=settings.has_server(self._readable_settings(servers), servers),
        )

    def has_granted(self) -> bool:
        """Tell whether an earlier `init` wrote permissions."""
        if self.commands():
            return self.wishes().grants
        return self._read(self.own_rules) is not None

    def installing(self, wishes: InstallOptions) -> Changes:
        wanted = wiring.files(self.harness, wishes)
        changes: Changes = {
            path: self._own_file(path, text, wishes) for path, text in wanted.items()
        }
        granting = wiring.files(self.harness, wishes._replace(allow=True))
        changes |= self._removal_of([path for path in granting if path not in wanted])
        for name in self._settings_files():
            if self._concerns(name, wishes):
                changes |= self._settings_changes(name, wishes)
        changes[self.own_rules] = None
        if wishes.grants:
            changes[self.own_rules] = "".join(f"{rule}\n" for rule in self._kept_rules()).encode()
        return changes | {f"{self.local}/.gitignore": b"*\n", self.record: _installation()}

    def uninstalling(self, staying: list[Harness]) -> Changes:
        """Files that a tool in `staying` also uses are left as they are."""
        shared = {path for other in staying for path in wiring.skill_paths(other)}
        shared |= {other.servers for other in staying}
        changes: Changes = {}
        for name in self._settings_files():
            if name not in shared and self._mentions_memctl(name):
                changes |= self._settings_removal(name)
            changes[self._backup(name)] = None
        own = wiring.files(self.harness, _EVERYTHING)
        changes |= self._removal_of([path for path in own if path not in shared])
        return changes | dict.fromkeys([self.own_rules, self.record, f"{self.local}/.gitignore"])

    # Files that are memctl's alone.

    def _read(self, name: str) -> bytes | None:
        return read(self.project / name)

    def _is_ours(self, name: str) -> bool:
        return _SIGN in (self._read(name) or b"")

    def _has_stub(self, hook: str) -> bool:
        return self._is_ours(wiring.stub_path(self.harness, hook))

    def _removal_of(self, paths: list[str]) -> Changes:
        return {path: None for path in paths if self._is_ours(path)}

    def _own_file(self, path: str, text: str, wishes: InstallOptions) -> bytes:
        old = self._read(path)
        if not old:
            return text.encode()
        if _SIGN not in old:
            hint = "move it aside, then run `memctl init` again"
            raise InvalidConfig(f"{path} exists and is not memctl's, so it was left alone", hint)
        # Git may have checked it out with CRLF, which is no reason to rewrite it.
        if old.replace(b"\r\n", b"\n") == text.encode():
            return old
        if wishes.wiring == FIRST_WIRING and self._suits_first_wiring(path, old):
            return old
        return text.encode()

    def _suits_first_wiring(self, path: str, data: bytes) -> bool:
        if path in wiring.skill_paths(self.harness):
            return True
        return wiring.is_first_stub(data, Path(path).stem.replace("_", "-"))

    # Settings files, which memctl shares with people.

    def _settings_files(self) -> list[str]:
        names = [self.harness.settings, self.harness.servers]
        names += [rule.file for rule in self.harness.rules(mcp=True)]
        return list(dict.fromkeys(names))

    def _readable_settings(self, name: str) -> Settings:
        try:
            return settings.parse(self._read(name), name)
        except InvalidConfig:
            return {}

    def _concerns(self, name: str, wishes: InstallOptions) -> bool:
        if name == self.harness.settings or (name == self.harness.servers and wishes.mcp):
            return True
        has_rules = any(rule.file == name for rule in self.harness.rules(wishes.mcp))
        return has_rules and (wishes.grants or self.has_granted())

    def _mentions_memctl(self, name: str) -> bool:
        data = (self._read(name) or b"").replace(b"\0", b"")
        return b"--harness" in data or b"memctl" in data

    def _backup(self, name: str) -> str:
        return f"{self.local}/{name.rpartition('/')[2]}.before"

    def _settings_changes(self, name: str, wishes: InstallOptions) -> Changes:
        old = self._read(name)
        before = settings.parse(old, name)
        after = self._with_memctl(before, name, wishes)
        if after == before:
            return {name: old}
        changes: Changes = {name: self._rendered(after, old or b"", name)}
        if old is not None and self._stripped(before, name) == before:
            changes[self._backup(name)] = old  # lets --uninstall restore the very bytes
        return changes

    def _settings_removal(self, name: str) -> Changes:
        old = self._read(name) or b""
        before = settings.parse(old, name)
        after = self._stripped(before, name)
        original = self._read(self._backup(name))
        if original is not None and self._is_unchanged_since(original, old, name):
            return {name: original}
        if after == before:
            return {}
        return {name: self._rendered(after, old, name)}

    def _rendered(self, after: Settings, old: bytes, name: str) -> bytes | None:
        """Return the file's new content, or None if nothing of a person's would be in it."""
        is_bare = after in ({}, self.harness.required_settings.get(name))
        if is_bare and not settings.comments(old, name):
            return None
        return settings.render(after, old, name)

    def _is_unchanged_since(self, original: bytes, present: bytes, name: str) -> bool:
        """Tell whether the file differs from `original` by memctl's entries alone."""
        if settings.comments(original, name) != settings.comments(present, name):
            return False
        both = [self._stripped(settings.parse(data, name), name) for data in (original, present)]
        try:  # filling both evens out the empty sections that memctl's entries went into
            then, now = (self._with_memctl(one, name, _EVERYTHING) for one in both)
        except InvalidConfig:
            return both[0] == both[1]
        return then == now

    def _with_memctl(self, found: Settings, name: str, wishes: InstallOptions) -> Settings:
        harness = self.harness
        if name == harness.settings or wishes.grants:
            found = settings.with_defaults(found, harness.required_settings.get(name, {}))
        if name == harness.settings:
            groups = wiring.hook_groups(harness, wishes)
            found = settings.with_hooks(found, groups, partial(wiring.is_ours, harness))
        if name == harness.servers and wishes.mcp:
            found = settings.with_server(found, name, wiring.server(harness, wishes))
        if not wishes.grants:
            return self._without_rules(found, name)
        for rule in harness.rules(wishes.mcp):
            if rule.file == name:
                found = settings.with_rule(found, rule)
        return found

    def _stripped(self, found: Settings, name: str) -> Settings:
        found = self._without_rules(found, name)
        if name == self.harness.settings:
            found = settings.with_hooks(found, {}, partial(wiring.is_ours, self.harness))
        if name == self.harness.servers:
            found = settings.with_server(found, name, None)
        return found

    def _without_rules(self, found: Settings, name: str) -> Settings:
        kept = self._kept_rules()
        for rule in self.harness.rules(mcp=True):
            if rule.file == name and str(rule) not in kept:
                found = settings.without_rule(found, rule)
        return found

    def _kept_rules(self) -> list[str]:
        """Return those of memctl's permissions that a person wrote, and that must stay."""
        if self.has_granted():
            return (self._read(self.own_rules) or b"").decode(errors="replace").splitlines()
        return [str(rule) for rule in self.harness.rules(mcp=True) if self._has_rule(rule)]

    def _has_rule(self, rule: Permission) -> bool:
        return settings.has_rule(self._readable_settings(rule.file), rule)


def installed_in(project: Path) -> list[Installer]:
    every = [Installer(project, harness) for harness in harnesses.every()]
    return [installer for installer in every if installer.is_installed()]


def _installation() -> bytes:
    """Return what the stubs need to find this copy of memctl and its dependencies."""
    import locket
    import yaml

    homes = (
        Path(file or "").parent.parent for file in (memctl.__file__, yaml.__file__, locket.__file__)
    )
    paths = dict.fromkeys([*map(str, homes), sysconfig.get_path("purelib")])
    return os.fsencode("\n".join([sys.executable, sys.implementation.cache_tag, *paths]) + "\n")
