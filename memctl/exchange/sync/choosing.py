"""Work out which remote a sync is to use, and whether personal memory may go there."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from memctl import locate
from memctl.core.scope import Scope
from memctl.exchange.sync import addresses, project, remotes
from memctl.exchange.sync.project import ProjectConfig
from memctl.model.errors import ConfirmationRequired, InvalidArgument
from memctl.model.hints import Command, Flag, Message, see_help, shell_word


class Remote(NamedTuple):
    """A repository to sync with. Each URL here may have a password."""

    url: str  # as the person or the project's config spells it
    fetch_url: str  # after git's rules for rewriting
    push_url: str
    project: ProjectConfig  # whose config applies
    name: str | None = None  # if it was chosen as one of the project's remotes
    former_name: str | None = None  # if that remote has been given another URL since

    @property
    def shown(self) -> str:
        return locate.without_password(self.url)


def choose(scope: Scope, given: str | None, *, agreed: bool = False) -> Remote:
    """Return the remote that is given, or else the one that is remembered.

    `agreed` is a person's yes to sending personal memory to one of the project's own remotes.
    """
    known = remotes.remembered(scope)
    if given is None and known is None:
        hint = Message("name a git repository: ", Command("sync", remote="URL"))
        raise InvalidArgument(f"{scope.name} has no remote yet", hint)
    projects = [project.read(top) for top in project.checkouts(scope.caller.storage.folder)]
    before = _remembered(scope, known, projects) if known else None
    if given is None:
        assert before
        return before
    chosen = _given(scope, given, projects)
    if scope.name.startswith("users/"):
        _guard_personal_memory(scope, _name_in_project(chosen, before, projects), agreed)
    return chosen


def _remembered(scope: Scope, url: str, projects: list[ProjectConfig]) -> Remote:
    """A remote's name brings its pushurl and password, for as long as it has the same URL."""
    name = remotes.remembered_name(scope)
    for one in projects:
        if name in one.remote_names() and (remote := _by_name(one, name)).shown == url:
            return remote
    remote = _by_url(_project_for_url(scope, projects), url)
    if any(name in one.remote_names() for one in projects):
        return remote._replace(former_name=name)
    return remote


def _given(scope: Scope, given: str, projects: list[ProjectConfig]) -> Remote:
    _check(given)
    naming = [one for one in projects if given in one.remote_names()]
    if naming and not _is_repository(given):
        remote = _by_name(naming[0], given)
        _check(remote.url)
        return remote
    if naming:
        scope.caller.warn(
            f"{shell_word(given)} is taken as the repository in this folder; "
            "for the project's remote of that name, give its URL"
        )
    if addresses.is_path(given):
        given = os.path.abspath(os.path.expanduser(given))
    return _by_url(_project_for_url(scope, projects), given)


def _check(url: str) -> None:
    """Refuse what git would take for an option, and the address of a database."""
    if not url.strip() or re.match("-|postgres(ql)?://", url) or not url.isprintable():
        raise InvalidArgument("that is not a git URL or a path", see_help("sync"))


def _is_repository(path: str) -> bool:
    signs = ("/.git", "/HEAD", ".git/.git", ".git/HEAD")
    return any(os.path.exists(path + sign) for sign in signs)


def _project_for_url(scope: Scope, projects: list[ProjectConfig]) -> ProjectConfig:
    """The personal store belongs to no project, so its sync is the same from every folder."""
    if projects and not scope.caller.personal:
        return projects[0]
    return project.read(None)


def _by_url(config: ProjectConfig, url: str, name: str | None = None) -> Remote:
    fetch_url = _rewritten(config, url)
    push_url = config.rewritten(url, "pushinsteadof") or fetch_url
    return Remote(url, fetch_url, _absolute(config, push_url), config, name)


def _by_name(config: ProjectConfig, name: str) -> Remote:
    remote = _by_url(config, config.values(f"remote.{name}.url")[0], name)
    if config.rewritten(remote.url, "insteadof") is None:
        remote = remote._replace(url=remote.fetch_url)  # a relative path is now absolute
    if push_urls := config.values(f"remote.{name}.pushurl"):
        remote = remote._replace(push_url=_rewritten(config, push_urls[0]))
    return remote


def _rewritten(config: ProjectConfig, url: str) -> str:
    return _absolute(config, config.rewritten(url, "insteadof") or url)


def _absolute(config: ProjectConfig, url: str) -> str:
    """A relative path starts at the checkout's top, or else at that of its main checkout."""
    if not url or not addresses.is_path(url) or os.path.isabs(url) or config.top is None:
        return url
    path = os.path.expanduser(url)
    here = os.path.realpath(os.path.join(config.top, path))
    if _is_repository(here):
        return here
    return os.path.realpath(os.path.join(locate.in_main_checkout(config.top), path))


def _name_in_project(
    chosen: Remote, before: Remote | None, projects: list[ProjectConfig]
) -> str | None:
    """Tell which of the project's remotes this is, unless the scope syncs with it already."""
    urls = [chosen.fetch_url, chosen.push_url]
    if before:
        urls = [url for url in urls if not _is_among(url, [before.fetch_url, before.push_url])]
    for config in projects:
        for name in config.remote_names():
            if any(_is_among(url, _urls_of(config, name)) for url in urls):
                return name
    return None


def _urls_of(config: ProjectConfig, name: str) -> list[str]:
    spelled = config.values(f"remote.{name}.url") + config.values(f"remote.{name}.pushurl")
    routes = [_by_url(config, url) for url in spelled]
    urls = []
    for route in routes:
        urls += [_absolute(config, route.url), route.fetch_url, route.push_url]
    return list(dict.fromkeys(urls))


def _is_among(url: str, others: list[str]) -> bool:
    return any(addresses.are_one_repository(url, other) for other in others)


def _guard_personal_memory(scope: Scope, name: str | None, agreed: bool) -> None:
    if name is None:
        return
    if agreed:
        scope.caller.warn(f"whoever can read {shell_word(name)} can read what is sent there")
        return
    message = (
        f"{shell_word(name)} is this project's own remote. Everyone who can read it could read "
        f"your personal memory ({scope.name}) with its history, and each clone would keep a copy"
    )
    hint = Message(
        "nothing was sent; name a private repository with ",
        Command("sync", remote="URL"),
        ". To use this one all the same, a person runs the command on a terminal, or adds ",
        Flag("yes"),
    )
    raise ConfirmationRequired(message, hint)
