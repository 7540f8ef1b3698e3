"""The flags that mean the same on every command."""

import re
import sys
from typing import Annotated, NamedTuple

from typer import Argument, Context, Option

from memctl.api import Store
from memctl.cli.groups import Group
from memctl.cli.output import Screen
from memctl.locate import without_password
from memctl.model.errors import InvalidArgument, InvalidRecord
from memctl.model.hints import Command, Help, Message, shell_word
from memctl.model.options import Audit, Filters, WriteOptions

Str = str | None


def flag(name: str, metavar: str, help: str, panel: Str = None) -> object:
    return Option(name, metavar=metavar, help=help, rich_help_panel=panel, show_default=False)


class Where(NamedTuple):
    screen: Screen
    root: Str
    user: Str
    space: Str
    agent: Str
    personal: bool

    def open(self, run: Str = None) -> Store:
        who = {"user": self.user, "space": self.space, "agent": self.agent, "run": run}
        store = Store(self.root, **who, personal=self.personal, warn=self.screen.warn)
        self.screen.store = store
        if store.space and not store._caller.storage.exists(store._caller.scope_name):
            from memctl.cli.paths import near_space

            if meant := near_space(store):
                self.screen.warn(f"there was no space {store.space}; did you mean {meant}?")
        return store


def _where(
    context: Context,
    root: Annotated[
        Str,
        flag(
            "--root", "DIR", "The store: a folder or postgresql:// URL (or MEMCTL_ROOT).", "Store"
        ),
    ] = None,
    user: Annotated[Str, flag("--user", "NAME", "Whose memory (or MEMCTL_USER).", "Store")] = None,
    space: Annotated[
        Str, flag("--space", "NAME", "Use this shared space instead (or MEMCTL_SPACE).", "Store")
    ] = None,
    agent: Annotated[
        Str, flag("--agent", "NAME", "The calling agent (or MEMCTL_AGENT).", "Store")
    ] = None,
    personal: Annotated[
        bool, Option("--personal", help="The store for all your projects.", rich_help_panel="Store")
    ] = False,
    json: Annotated[bool, Option("--json", help="Print JSON.", rich_help_panel="Store")] = False,
) -> Where:
    screen: Screen = context.obj
    screen.context = context
    given = {"root": root and without_password(root), "user": user, "space": space}
    carried = "".join(f" --{name} {shell_word(value)}" for name, value in given.items() if value)
    screen.configure(json=json, agent=agent, carried=carried + " --personal" * personal)
    return Where(screen, root, user, space, agent, personal)


Located = Annotated[Where, Group(_where)]


class Session(NamedTuple):
    store: Store
    screen: Screen


def _reader(where: Located) -> Session:
    return Session(where.open(), where.screen)


def _writer(
    where: Located,
    run: Annotated[Str, flag("--run", "ID", "The agent's run (or MEMCTL_RUN).", "Store")] = None,
) -> Session:
    return Session(where.open(run), where.screen)


Reader = Annotated[Session, Group(_reader)]
Writer = Annotated[Session, Group(_writer)]


def complete_path(context: Context, incomplete: str) -> list[str]:
    from memctl.cli import paths

    return paths.completions(context.params, incomplete)


def actions(words: str) -> object:
    """The first argument of a command that has several actions."""
    *others, last = choices = words.split()
    help = f"{', '.join(others)} or {last}."
    return Argument(metavar="ACTION", help=help, autocompletion=lambda: choices)


def _optional_path(
    name: Annotated[
        Str,
        Argument(
            metavar="PATH", help="The record; .md may be left off.", autocompletion=complete_path
        ),
    ] = None,
    path: Annotated[
        Str,
        Option(
            "--path", metavar="PATH", help="The same as the argument.", autocompletion=complete_path
        ),
    ] = None,
) -> Str:
    if name is not None and path is not None:
        hint = Message("give the path once; text goes after --body. See ", Command("--help"))
        raise InvalidArgument("there is both a --path and a path argument", hint)
    return path if name is None else name


OptionalPath = Annotated[Str, Group(_optional_path)]


def _path(given: OptionalPath) -> str:
    if given is None:
        raise InvalidArgument(
            "no record is named", Message("add its path; ", Command("list"), " shows them")
        )
    return given


RecordPath = Annotated[str, Group(_path)]
Token = Annotated[
    Str, flag("--if-version", "TOKEN", "The version that you last read; new to create.")
]


def required(token: Str, path: str, or_else: str = "") -> str:
    if not token:
        hint = Message("get it from ", Command("read", path), f"{or_else}")
        raise InvalidArgument("--if-version is required", hint)
    return token


class Text(NamedTuple):
    body: Str
    file: Str

    def read(self, store: Store) -> str:
        """The text from the flag, the file or the pipe, less the line end that closes a file."""
        from memctl.core.metadata import too_large
        from memctl.model.encoding import decode

        hint = "give it with --body TEXT or --file FILE, or pipe it in"
        if self.body is not None:
            if self.file is not None:
                raise InvalidArgument("the text is given twice", hint)
            return self.body
        limit = store._caller.limits.record_bytes
        most = 8 * limit  # UTF-32 with CRLF
        try:
            if self.file not in (None, "-"):
                with open(self.file or "", "rb") as file:
                    data = file.read(most + 1)
            elif sys.stdin is None or (sys.stdin.isatty() and not self.file):
                data = b""
            else:
                data = sys.stdin.buffer.read(most + 1)
        except OSError as error:
            raise InvalidArgument(f"cannot read {self.file}: {error.strerror}", hint) from None
        if len(data) > most:
            raise too_large(f"the text is over record_bytes ({limit})")
        try:
            text = decode(data).removesuffix("\n")
        except InvalidRecord as error:
            message = f"{self.file or 'stdin'} {error.message}"
            raise InvalidRecord(
                message, "convert it to UTF-8, then run the command again"
            ) from None
        if not text.strip():
            raise InvalidArgument("there is no text to store", hint)
        return text


def _text(
    body: Annotated[Str, flag("--body", "TEXT", "The text. Or use --file, or a pipe.")] = None,
    file: Annotated[Str, flag("--file", "FILE", "Take the text from this file.")] = None,
) -> Text:
    return Text(body, file)


Body = Annotated[Text, Group(_text)]


def free_text(words: list[str] | None, screen: Screen) -> Str:
    """Arguments that may start with a dash. One that looks like a mistyped flag is refused."""
    for word in [] if "--" in sys.argv else words or []:
        if re.fullmatch(r"--[a-z][a-z-]*(=.*)?", word):
            from difflib import get_close_matches

            flags = [name for one in screen.context.command.params for name in one.opts]
            near = get_close_matches(name := word.partition("=")[0], flags, 1, 0.7)
            hint = Message(
                "see ", Help(f"{screen.context.info_name}"), "; if it is text, put -- before it"
            )
            raise InvalidArgument(
                f"No such option: {name}", f"did you mean {near[0]}?" if near else hint
            )
    return " ".join(words) if words else None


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
        Many, flag("--cites", "FILE", "Go stale when this file changes.", "Metadata")
    ] = None,
    link: Annotated[
        Many, flag("--link", "TYPE=PATH", "Link to a record; TYPE= alone unlinks.", "Metadata")
    ] = None,
    audit: Audited,
) -> WriteOptions:
    links: dict[str, list[str]] = {}
    for relation, sign, path in (entry.partition("=") for entry in link or ()):
        relation, path = (relation, path) if sign else ("link", relation)
        links.setdefault(relation, []).extend([path] if path else [])
    labels = {key: value or "" for key, value in pairs(label).items()}
    return {
        "kind": kind,
        "provenance": provenance,
        "summary": summary,
        "labels": (labels | dict.fromkeys(unlabel or ())) or None,
        "pinned": pin,
        "importance": importance,
        "ttl": ttl,
        "expires": expires,
        "cites": cites or None,
        "links": links or None,
        **audit,
    }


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
) -> Filters:
    return {
        "folder": folder,
        "kind": kind,
        "labels": pairs(label),
        "provenance": provenance,
        "status": status,
    }


Filtered = Annotated[Filters, Group(_filters)]


def pairs(given: Many) -> dict[str, Str]:
    parts = (entry.partition("=") for entry in given or ())
    return {key.strip(): value.strip() if sign else None for key, sign, value in parts}
