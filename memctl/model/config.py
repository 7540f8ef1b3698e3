"""The store's config.yaml and each scope's .scope.yaml."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from memctl.model import sidefiles, values, yamltext
from memctl.model.errors import InvalidConfig
from memctl.model.hints import Command, Message
from memctl.model.yamltext import Value

FORMAT = 1
CONTEXT_CEILING = 10_000  # bytes; agent tools cut longer start-up text
SCOPE_FILE = sidefiles.SETTINGS

T = TypeVar("T")


class Limits(NamedTuple):
    record_bytes: int = 64 * 1024
    offload_bytes: int = 32 * 1024 * 1024
    header_bytes: int = 16 * 1024
    header_depth: int = 10
    path_bytes: int = 240
    path_segments: int = 10
    query_bytes: int = 4096
    embed_ms: int = 300
    prompt_bytes: int = 1200
    context_bytes: int = 6000
    hook_bytes: int = 16 * 1024 * 1024
    lock_seconds: int = 30
    # The config's `dates: local`. It stands here because every document is read under the limits.
    local_dates: bool = False


_LIMIT_NAMES = tuple(name for name in Limits._fields if name != "local_dates")


class Ranking(NamedTuple):
    """The most that each prior can add to a hit's score, as a share of it."""

    recency: float = 0.03
    importance: float = 0.05
    labels: float = 0.3
    half_life_days: float = 30


class Sweep(NamedTuple):
    every_hours: float = 6
    retain_days: float = 90
    unread_days: float = 180


class Config(NamedTuple):
    user: str | None = None
    limits: Limits = Limits()
    ranking: Ranking = Ranking()
    sweep: Sweep = Sweep()
    policy: Value | None = None  # read by model.policy


class ScopeSettings(NamedTuple):
    review: bool = False
    everyone: bool = False
    grants: dict[str, str] | None = None  # user -> read or write; None leaves the space open
    agents: tuple[str, ...] = ()
    labels: dict[str, str] = {}  # noqa: RUF012 - never mutated
    team: bool = False  # it is committed with the project, so branches write to it side by side


def starter_config(*, local_dates: bool = True) -> str:
    lines = [f"format: {FORMAT}"]
    if local_dates:
        lines += ["", "# A date without a time of day is a day in this zone: local or utc."]
        lines += ["dates: local"]
    lines += ["", "# The defaults. Uncomment what you change."]
    for section, defaults in (
        ("limits", {name: getattr(Limits(), name) for name in _LIMIT_NAMES}),
        ("ranking", Ranking()._asdict()),
        ("sweep", Sweep()._asdict()),
    ):
        lines += [f"# {section}:", *(f"#   {name}: {value}" for name, value in defaults.items())]
    return "\n".join(lines) + "\n"


def parse_config(text: str, name: str) -> Config:
    file = SettingsFile(text, name)
    version = file.get("format", values.whole, 0)
    if not version:
        hint = Message(
            f"add the line 'format: {FORMAT}' if this is a store, or run ", Command("init")
        )
        raise InvalidConfig(f"{name} has no format number", hint)
    if version > FORMAT:
        message = f"{name}: the store has format {version}; this memctl knows up to {FORMAT}"
        raise InvalidConfig(message, Message("upgrade memctl, then run ", Command("doctor")))
    dates = file.get("dates", values.one_of("local", "utc"), "utc")
    return Config(
        file.get("user", values.text, None),
        file.get("limits", _limits, Limits())._replace(local_dates=dates == "local"),
        file.get("ranking", _ranking, Ranking()),
        file.get(
            "sweep", lambda value: Sweep(**_section(value, Sweep._fields, values.amount)), Sweep()
        ),
        file.get("policy", lambda value: value, None),
    )


def parse_scope_settings(text: str, name: str) -> ScopeSettings:
    file = SettingsFile(text, name)
    return ScopeSettings(
        review=file.get("review", values.flag, False),
        everyone=file.get("everyone", values.flag, False),
        grants=file.get("grants", _grants, None),
        agents=tuple(file.get("agents", values.texts, [])),
        labels=file.get("labels", values.labels, {}),
        team=file.get("team", values.flag, False),
    )


def _limits(value: Value) -> Limits:
    given = _section(value, _LIMIT_NAMES, values.whole)
    if 0 in given.values():
        raise ValueError("a limit must be above zero")
    return Limits._make(given.get(name, usual) for name, usual in Limits()._asdict().items())


def _ranking(value: Value) -> Ranking:
    ranking = Ranking(**_section(value, Ranking._fields, values.amount))
    if not ranking.half_life_days:
        raise ValueError("half_life_days must be above zero")
    return ranking


def _section(value: Value, known: tuple[str, ...], read: Callable[[Value], T]) -> dict[str, T]:
    given = {}
    for key, entry in values.pairs(value).items():
        try:
            given[key.lower()] = read(entry)
        except ValueError as error:
            raise ValueError(f"{key}: {error}") from None
    if unknown := given.keys() - set(known):
        raise ValueError(f"{min(unknown)} is not one of {', '.join(known)}")
    return given


def _grants(value: Value) -> dict[str, str]:
    grants = {user: access.lower() for user, access in values.pairs(value).items()}
    if set(grants.values()) - {"read", "write"}:
        raise ValueError("each grant must be read or write")
    return grants


class SettingsFile:
    def __init__(self, text: str, name: str) -> None:
        self.name = name
        try:
            self.items = {item.key.lower(): item for item in yamltext.parse(text)}
        except yamltext.YamlError as error:
            raise self._error(error.line, str(error)) from None

    def get(self, key: str, read: Callable[[Value], T], default: T) -> T:
        item = self.items.get(key)
        if item is None or values.is_unset(item):
            return default
        try:
            return read(item.value)
        except ValueError as error:
            raise self._error(item.start + 1, f"{key}: {error}") from None

    def _error(self, line: int, cause: str) -> InvalidConfig:
        hint = Message("correct that line in an editor, then run ", Command("doctor"))
        return InvalidConfig(f"{self.name} line {line}: {cause}", hint)
