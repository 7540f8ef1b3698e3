"""The flags that choose a store and a caller, and the Store that they open."""

import sys
from typing import Annotated, NamedTuple

from typer import Context, Option

from memctl.api import Store
from memctl.cli.groups import Group
from memctl.cli.options import Str, flag
from memctl.cli.output import Screen
from memctl.model.errors import ConfirmationRequired, NotFound
from memctl.model.hints import Command, Message
from memctl.render.command_line import CommandLineWording

# They make no revision of the caller's, so they need not find out who that is.
_ONLY_READING = ("read", "list", "search", "context", "recall", "log", "diff", "blame", "links")
# They show hand edits without bringing the index up to date, so the next hook has to do that.
_BESIDE_THE_INDEX = ("doctor", "log", "diff", "blame", "export")
_SEE_SPACES = Message("see ", Command("space list"))


class Where(NamedTuple):
    """The flags as given, for a command that opens the store itself or not at all."""

    screen: Screen
    root: Str
    user: Str
    space: Str
    agent: Str
    personal: bool

    def open(self, run: Str = None) -> Store:
        """Open the store, and ask or warn if the space that is named looks like a slip."""
        store = Store(
            self.root,
            user=self.user,
            space=self.space,
            agent=self.agent,
            run=run,
            personal=self.personal,
            warn=self.screen.warn,
        )
        self._join_conversation(store)
        self.screen.store = store
        if self.screen.context and self.screen.context.info_name in _BESIDE_THE_INDEX:
            store.for_adapters.expect_hand_edits()
        if store.space and not store.for_adapters.scope_exists():
            from memctl.cli.paths import near_space

            meant = near_space(store)
            if self.space and self.screen.can_ask:
                return self._after_asking(store, meant, run)
            if meant:
                self.screen.warn(f"there was no space {store.space}; did you mean {meant}?")
        return store

    def _after_asking(self, store: Store, meant: Str, run: Str) -> Store:
        """Return the store for the space that the person means. A write would create a new one."""
        screen, missing = self.screen, f"There is no space {store.space}."
        if meant and screen.confirm(f"{missing} Do you mean {meant}?"):
            screen.wording = CommandLineWording(
                root=self.root, user=self.user, space=meant, personal=self.personal
            )
            return self._replace(space=meant).open(run)
        if screen.context.info_name == "sync":  # this is how a teammate gets a space
            return store
        if screen.context.info_name in _ONLY_READING:
            raise NotFound(f"there is no space {store.space}", _SEE_SPACES)
        if not screen.confirm(f"{missing} Go on? A write creates it, open to every user."):
            raise ConfirmationRequired("nothing was changed", _SEE_SPACES)
        return store

    def _join_conversation(self, store: Store) -> None:
        """If an agent runs this command, history is to say so. A server asks at each call."""
        arguments = sys.argv[1:]
        if not arguments or arguments[0] in (*_ONLY_READING, "mcp"):
            return
        from memctl.hooks import runs

        if seen := runs.of_command(self.root, arguments):
            store.for_adapters.runs.join(seen.conversation, seen.tool)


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
    screen.configure(json=json, agent=agent, root=root)
    screen.wording = CommandLineWording(root=root, user=user, space=space, personal=personal)
    return Where(screen, root=root, user=user, space=space, agent=agent, personal=personal)


Located = Annotated[Where, Group(_where)]


class Opened(NamedTuple):
    """What most commands work with: the open store, and the place for their output."""

    store: Store
    screen: Screen


def _reader(where: Located) -> Opened:
    return Opened(where.open(), where.screen)


def _viewer(opened: Annotated[Opened, Group(_reader)]) -> Opened:
    opened.screen.page()
    return opened


def _writer(
    where: Located,
    run: Annotated[Str, flag("--run", "ID", "The agent's run (or MEMCTL_RUN).", "Store")] = None,
) -> Opened:
    return Opened(where.open(run), where.screen)


Reader = Annotated[Opened, Group(_reader)]
Viewer = Annotated[Opened, Group(_viewer)]  # a reader whose long output goes through a pager
Writer = Annotated[Opened, Group(_writer)]
