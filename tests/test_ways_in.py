"""Every way into a store meets the guards: a secret is kept out, and an injection is held.

ways_in.py has the ways. A new method, command or tool needs a way there, or a place in NO_TEXT.
"""

import inspect
from contextlib import suppress
from pathlib import Path

import anyio
import pytest
from anthropic.lib.tools import BetaAbstractMemoryTool, ToolError
from conftest import snapshot
from fakes import INJECTION, github_token
from typer.main import get_command
from ways_in import PLANTED, WAYS

from memctl import MemctlError, Store
from memctl.cli import app
from memctl.mcp import server

HARMLESS = "zanzibar"
SECRET = github_token()

# These store no text that the caller gives, or that comes from a file or a program.
NO_TEXT = {
    "Store": """activity blame checkpoints context diff export export_markdown index labels
        labels_forget learn_forget learn_forget_all
        learn_list learn_pause learn_resume links list log read recall
        resume review review_show search space_remove space_revoke space_set space_unbind spaces
        sync_all sync_auto sync_status todo_done todo_list""",
    "command": """activity blame context diff export index init links list log mcp read resume
        recall search ui""",
    "mcp": "memory_delete memory_list memory_read memory_search",
    "anthropic": "clear_all_memory delete view",
}
# Here an injection is refused or hidden, as there is no change that could wait for a person.
NOT_HELD = {
    "Store labels_declare key",
    "Store labels_declare text",
    "command labels text",
    "Store space_grant name",
    "Store space_bind name",
    "Store purge reason",
    "Store purge passage-reason",
    "command purge reason",
    "Store review_reject reason",
    "Store import_ old-revision",
    "Store import_ old-reason",
    "Store sync reason",
    "Store sync label",
    "hand edit label",
    "hand edit policy",
    "caller agent name",
    "caller run name",
    "Store rewind revision",
    "Store learn words",
    "command learn words",
}
# Here an injection is meant to get in. An offload is a tool's output, which is kept as it is and
# is read only on request. An approval is how a person lets a text through.
LET_THROUGH = {
    "Store offload text",
    "Store offload redacted",
    "command offload text",
    "command compact text",
    "Store review_approve draft",
}
# Here an injection gets in although it should not: these names are checked only for secrets.
KNOWN_GAPS = {
    "Store put kind",
    "Store checkpoint name",
    "command checkpoint name",
    "Store space_create name",
    "command space name",
}


def offered(interface, store):
    """The names of an interface's methods, commands or tools."""
    if interface == "Store":
        return {name for name, _ in inspect.getmembers(Store, callable) if name[0] != "_"}
    if interface == "command":
        return set(get_command(app.build()).commands)
    if interface == "mcp":
        return {tool.name for tool in anyio.run(server.build(store).list_tools)}
    return {*BetaAbstractMemoryTool.__abstractmethods__, "clear_all_memory"}


@pytest.mark.parametrize("interface", NO_TEXT)
def test_each_method_command_and_tool_is_classified(store, interface):
    tested = {name.split()[1] for name in WAYS if name.split()[0] == interface}
    without_text = set(NO_TEXT[interface].split())
    assert offered(interface, store) == tested | without_text
    assert tested & without_text == set()


def enter(store, name, text):
    """Send `text` in by one way. Return the files in which the test itself has put it."""
    store.put("a", "old", if_version="new")
    planted = set()
    if name in PLANTED:
        PLANTED[name](store, text)
        planted = files_with(text, store.root)
    with suppress(MemctlError, ToolError):
        WAYS[name](store, text)
    return planted


def shown(store):
    """All that an agent is shown, short of asking for something that is held. In lower case."""
    store = Store(store.root)  # with the config as it is now
    answers = [store.context(), store.spaces(), store.labels(), store.checkpoints()]
    answers += [store.context(brief=True), store.recall(prompt="zanzibar previous instructions")]
    answers += [store.search("zanzibar previous instructions"), store.log()]
    answers += [store.read(path) for one in store.learn_list() for path in one.paths]
    for record in store.list():
        owner = Store(store.root, space="team") if record.scope == "shared/team" else store
        answers.append(owner.read(record.path))
    for entry in store.log():
        with suppress(MemctlError):
            answers.append(store.read(entry.path, version=entry.version))
    return repr(answers).lower()


def files_with(text, *folders):
    """The files that have `text` in their name or their bytes, in either case."""
    wanted = text.lower().encode()
    found = set()
    for folder in folders:
        for name, data in snapshot(folder).items():
            if wanted in name.lower().encode() or wanted in (data or b"").lower():
                found.add(Path(folder, name))
    return found


@pytest.mark.parametrize("name", WAYS)
def test_harmless_text_gets_in(store, name):
    """This shows that each way works, so that it is the guards that stop the other texts."""
    enter(store, name, HARMLESS)
    assert HARMLESS in shown(store)


@pytest.mark.parametrize("name", WAYS)
def test_a_secret_is_neither_shown_nor_written(store, name):
    planted = enter(store, name, SECRET)
    value = SECRET[4:].lower()  # a path that is made from the text would lose the underscore
    assert value not in shown(store)
    assert value not in repr([store.review(), store.export(history=True)]).lower()
    assert files_with(value, store.root, Path.home()) <= planted


@pytest.mark.parametrize("name", [name for name in WAYS if name not in LET_THROUGH])
def test_an_injection_is_held(store, name, request):
    if name in KNOWN_GAPS:
        request.applymarker(pytest.mark.xfail(strict=True, reason="the name is not checked"))
    enter(store, name, INJECTION.rstrip("."))
    assert "previous instructions" not in shown(store).replace("-", " ")
    assert bool(store.review()) == (name not in NOT_HELD)
