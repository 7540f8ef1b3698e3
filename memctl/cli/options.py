"""The flags that mean the same on every command."""

from typing import Annotated

from typer import Argument, Context, Option

from memctl.cli.groups import Group
from memctl.model.errors import InvalidArgument
from memctl.model.hints import Command, Message
from memctl.model.options import Audit, Filters, WriteOptions

Str = str | None


def flag(name: str, metavar: str, help: str, panel: Str = None) -> object:
    """Declare a flag that takes a value. `panel` is its heading in --help."""
    return Option(name, metavar=metavar, help=help, rich_help_panel=panel, show_default=False)


def complete_path(context: Context, incomplete: str) -> list[str]:
    from memctl.cli import paths

    return paths.completions(context.params, incomplete)


def actions(words: str) -> object:
    """The first argument of a command that has several actions."""
    *others, last = choices = words.split()
    help = f"{', '.join(others)} or {last}."
    return Argument(metavar="ACTION", help=help, autocompletion=lambda: choices)


PathArgument = Annotated[
    Str,
    Argument(metavar="PATH", help="The record; .md may be left off.", autocompletion=complete_path),
]
PathFlag = Annotated[
    Str,
    Option(
        "--path", metavar="PATH", help="The same as the argument.", autocompletion=complete_path
    ),
]


def optional_path(name: PathArgument = None, path: PathFlag = None) -> Str:
    if name is not None and path is not None:
        hint = Message("give the path once; text goes after --body. See ", Command("--help"))
        raise InvalidArgument("there is both a --path and a path argument", hint)
    if name is None:
        return path
    return name


OptionalPath = Annotated[Str, Group(optional_path)]


def one_path(given: OptionalPath) -> str:
    if given is None:
        raise InvalidArgument(
            "no record is named", Message("add its path; ", Command("list"), " shows them")
        )
    return given


RecordPath = Annotated[str, Group(one_path)]


def _paths(
    names: Annotated[
        list[str] | None,
        Argument(
            metavar="PATH",
            help="One record or several; .md may be left off.",
            autocompletion=complete_path,
        ),
    ] = None,
    path: PathFlag = None,
) -> list[str]:
    if not names:
        return [one_path(path)]
    return [one_path(optional_path(name, path)) for name in names]


RecordPaths = Annotated[list[str], Group(_paths)]
Token = Annotated[
    Str, flag("--if-version", "TOKEN", "The version that you last read; new to create.")
]


def required(token: Str, path: str, or_else: str = "") -> str:
    """Return the value of --if-version, or refuse a command that lacks it."""
    if not token:
        hint = Message("get it from ", Command("read", path), or_else)
        raise InvalidArgument("--if-version is required", hint)
    return token


def _audit(
    source: Annotated[Str, flag("--source", "TEXT", "Where the claim came from.", "Audit")] = None,
    reason: Annotated[Str, flag("--reason", "TEXT", "Why, for the history.", "Audit")] = None,
    turn: Annotated[
        int | None, flag("--turn", "N", "Your count of turns; it may not go down.", "Audit")
    ] = None,
    redact: Annotated[
        bool, Option("--redact", help="Replace secrets with a marker.", rich_help_panel="Audit")
    ] = False,
) -> Audit:
    return {"source": source, "reason": reason, "turn": turn, "redact": redact}


Audited = Annotated[Audit, Group(_audit)]
Many = list[str] | None


def _metadata(
    *,
    kind: Annotated[
        Str, flag("--kind", "WORD", "Such as fact or preference; default: the folder.", "Metadata")
    ] = None,
    provenance: Annotated[
        Str, flag("--provenance", "WORD", "stated (default), observed or derived.", "Metadata")
    ] = None,
    summary: Annotated[
        Str, flag("--summary", "TEXT", "The line in listings; default: the start.", "Metadata")
    ] = None,
    label: Annotated[Many, flag("--label", "KEY=VALUE", "Set a label.", "Metadata")] = None,
    unlabel: Annotated[Many, flag("--unlabel", "KEY", "Remove a label.", "Metadata")] = None,
    pin: Annotated[
        bool | None,
        Option("--pin/--unpin", help="Put it first in the context.", rich_help_panel="Metadata"),
    ] = None,
    importance: Annotated[Str, flag("--importance", "NUMBER", "From 0 to 1.", "Metadata")] = None,
    ttl: Annotated[
        Str, flag("--ttl", "SPAN", "Expire after 30d, 12h, 10turns; or never.", "Metadata")
    ] = None,
    expires: Annotated[
        Str, flag("--expires", "DATE", "Expire at this date or time.", "Metadata")
    ] = None,
    cites: Annotated[
        Many,
        flag(
            "--cites",
            "FILE",
            "Go stale when FILE, FILE#SYMBOL, FILE:LINE or FILE:FROM-TO changes.",
            "Metadata",
        ),
    ] = None,
    link: Annotated[
        Many, flag("--link", "TYPE=PATH", "Link to a record; TYPE= alone unlinks.", "Metadata")
    ] = None,
    when: Annotated[
        Many,
        flag(
            "--when",
            "TRIGGER",
            "Bring it back on file:GLOB, command:TEXT, error:TEXT or topic:PHRASE; '' clears.",
            "Metadata",
        ),
    ] = None,
    audit: Audited,
) -> WriteOptions:
    return {
        "kind": kind,
        "provenance": provenance,
        "summary": summary,
        "labels": _label_changes(label, unlabel) or None,
        "pinned": pin,
        "importance": importance,
        "ttl": ttl,
        "expires": expires,
        "cites": cites or None,
        "links": _link_changes(link) or None,
        "when": when or None,
        **audit,
    }


def _label_changes(added: Many, removed: Many) -> dict[str, Str]:
    """Return each label's new value. None removes a label."""
    changes: dict[str, Str] = {key: value or "" for key, value in _pairs(added).items()}
    return changes | dict.fromkeys([*(removed or ()), *_single_labels(removed)])


def _link_changes(given: Many) -> dict[str, list[str]]:
    """Return the paths for each type of link. A bare path has the type `link`."""
    links: dict[str, list[str]] = {}
    for entry in given or ():
        relation, sign, path = entry.partition("=")
        if not sign:
            relation, path = "link", entry
        paths = links.setdefault(relation, [])
        if path:
            paths.append(path)
    return links


Metadata = Annotated[WriteOptions, Group(_metadata)]


Supersedes = Annotated[
    Many, flag("--supersedes", "PATH@VERSION", "Retire that record in the same step.")
]
DryRun = Annotated[bool, Option("--dry-run", help="Show what would happen, and change nothing.")]
AsOf = Annotated[Str, flag("--as-of", "TIME", "As it was then: a time, a date, '2 days ago'.")]
AtTurn = Annotated[int | None, flag("--turn", "N", "As it was at this turn.")]


def _filters(
    folder: Annotated[Str, flag("--folder", "DIR", "Only under this folder.", "Filters")] = None,
    kind: Annotated[Str, flag("--kind", "WORD", "Only this kind.", "Filters")] = None,
    label: Annotated[
        Many,
        flag("--label", "KEY=VALUE", "Only with this label; KEY alone matches any.", "Filters"),
    ] = None,
    provenance: Annotated[
        Str, flag("--provenance", "WORD", "stated, observed or derived.", "Filters")
    ] = None,
    status: Annotated[
        Str,
        flag(
            "--status",
            "WORD",
            "Instead of active: archived, superseded, expired, all...",
            "Filters",
        ),
    ] = None,
    stale: Annotated[
        bool,
        Option("--stale", help="Only if what it cites has changed.", rich_help_panel="Filters"),
    ] = False,
) -> Filters:
    return {
        "folder": folder,
        "kind": kind,
        "labels": _pairs(label),
        "provenance": provenance,
        "status": status,
        "stale": stale or None,
    }


Filtered = Annotated[Filters, Group(_filters)]


def _single_labels(given: Many) -> list[str]:
    """Spell out each list, such as `["db","ci"]`. A comma alone may be part of a label."""
    from memctl.model.values import comma_list

    found = []
    for entry in given or ():
        if entry.lstrip().startswith("[") and entry.rstrip().endswith("]"):
            found += comma_list(entry)
        else:
            found.append(entry)
    return found


def _pairs(given: Many) -> dict[str, Str]:
    """Read each KEY=VALUE. A key with no equals sign has the value None."""
    pairs: dict[str, Str] = {}
    for entry in _single_labels(given):
        key, sign, value = entry.partition("=")
        pairs[key.strip()] = None
        if sign:
            pairs[key.strip()] = value.strip()
    return pairs
