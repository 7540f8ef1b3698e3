"""One call of a hook: which hook, for which agent tool, with what payload."""

from __future__ import annotations

import os

from memctl import harnesses, locate
from memctl.harnesses.base import FIRST_WIRING, Payload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from memctl.api import Store


class Call:
    def __init__(self, hook: str, flags: dict[str, str], payload: Payload) -> None:
        self.hook = hook
        self.flags = flags
        self.wiring = int(flags.get("wiring", FIRST_WIRING))
        registered = harnesses.load(flags.get("harness", "bob"))
        self.harness = harnesses.load(registered.real_caller(payload))
        self.is_borrowed = self.harness is not registered
        self.payload = self.harness.in_common_form(payload)
        self.folder = _working_folder(self.payload, flags.get("project"))
        self._project = flags.get("project")
        self._store: Store | None = None
        self.failures: list[Exception] = []  # for the log, whether or not the hook went on

    @property
    def conversation(self) -> str | None:
        """The id of the conversation, if the payload has one."""
        given = self.payload.get("session_id") or self.payload.get("conversation_id")
        if not given:
            return None
        return str(given)

    @property
    def learns(self) -> bool:
        """Tell whether `init` has wired this hook to take notes of conversations, and use them."""
        return self.wiring > FIRST_WIRING and "no-learn" not in self.flags

    @property
    def project(self) -> str:
        """The folder that `init` wired. Without a stub to say so, it is the store's or git's."""
        if not self._project:
            self._project = self._guess_project()
        return self._project

    def _guess_project(self) -> str:
        if checkout := locate.checkout_of(self.folder):
            return checkout
        root = self.root or ""
        if os.path.dirname(root) in locate.ancestors(self.folder) and not locate.is_personal(root):
            return os.path.dirname(root)
        return self.folder

    @property
    def root(self) -> str | None:
        """The folder or URL of the store in effect, if there is one."""
        found = locate.find_root(self.flags.get("root"), self.folder)
        if found is None:
            return None
        return found[0]

    @property
    def root_to_open(self) -> str | None:
        """Like `root`, but in a linked worktree it is the folder that has that branch's spaces."""
        found = locate.find_root(self.flags.get("root"), self.folder)
        if found is None:
            return None
        root, reason = found
        if reason == locate.IN_MAIN_CHECKOUT:
            return locate.in_this_worktree(root)
        return root

    def open_store(self, warn: Callable[[str], None]) -> Store:
        from memctl.api import Store

        personal = "personal" in self.flags
        root = self.flags.get("root")
        if not personal:
            root = self.root_to_open
        who = {name: self.flags.get(name) for name in ("user", "space", "agent")}
        store = Store(root, **who, run=None, personal=personal, warn=warn)
        if self.wiring > FIRST_WIRING:
            store.for_adapters.runs.name_tool(self.harness.name)
        return store

    def quiet_store(self) -> Store:
        """Return the store without its warnings. It is opened once for all steps of the hook."""
        if self._store is None:
            self._store = self.open_store(self.keep_for_user)
        return self._store

    def keep_for_user(self, warning: str) -> None:
        """Drop a warning, unless the user has to see it. That one waits for the next prompt."""
        from memctl.hooks import untold
        from memctl.model.hints import ForUser

        if self.keeps_house and isinstance(warning, ForUser):
            self.attempt(lambda: untold.keep(self.root_to_open, warning))

    def attempt(self, step: Callable[[], object]) -> object:
        """Run a step that must not cost the hook its answer. A logged failure gives None."""
        try:
            return step()
        except Exception as error:
            if repr(error) not in map(repr, self.failures):
                self.failures.append(error)
            return None

    @property
    def keeps_house(self) -> bool:
        """Tell whether the hook notes its conversation and does upkeep. `doctor`'s do not."""
        return self.wiring > FIRST_WIRING and not locate.is_trial_run()

    @property
    def may_call_memctl(self) -> bool:
        """A quick test that spares an ordinary tool call all further work."""
        tool = str(self.payload.get("tool_name") or self.payload.get("tool"))
        arguments = self.payload.get("tool_input") or self.payload.get("input")
        if isinstance(arguments, dict):
            arguments = arguments.get("command")
        return "memory_" in tool or "memctl" in str(arguments)

    @property
    def is_duplicate(self) -> bool:
        """Tell whether the tool runs another tool's hook although it has the same one itself."""
        if not self.is_borrowed:
            return False
        stub = self.hook.replace("-", "_") + ".py"
        return os.path.exists(os.path.join(self.project, self.harness.stubs, stub))


def _working_folder(payload: Payload, project: str | None) -> str:
    folder = payload.get("cwd")
    roots = payload.get("workspace_roots")
    if not folder and isinstance(roots, list) and roots:
        folder = roots[0]
    try:
        if isinstance(folder, str) and "\0" not in folder:
            return os.path.abspath(folder)
        return os.getcwd()
    except OSError:  # the working folder has been removed
        return project or os.sep
