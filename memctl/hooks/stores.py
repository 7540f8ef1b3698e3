"""Tell whether a path lies in a store, and word the guard's refusal."""

from __future__ import annotations

import os

from memctl import locate

LONGEST_PATH = 4096

# A path with its links resolved, and its path in the store that holds it, if one does.
_Place = tuple[str, str | None]


class Blocked(Exception):
    """The text tells the model what to run instead."""


class Allowance:
    """Bounds work that can grow faster than the call's text, such as expanding variables.

    Agent tools let a call through when its hook runs out of time, so the guard gives up first.
    """

    def __init__(self, amount: int) -> None:
        self.left = amount

    def spend(self, amount: int) -> None:
        self.left -= amount
        if self.left < 0:
            raise Blocked("This call is too involved for memctl's guard. Simplify or split it.")


class GuardedFolders:
    """The store in effect, the notes of conversations, and any store that a path leads into."""

    def __init__(self, given: str | None, cwd: str) -> None:
        roots = []
        if found := locate.find_root(given, cwd):
            root, _ = found
            if not locate.is_address(root):
                roots.append(root)
        if locate.is_store(locate.personal_root()):
            roots.append(locate.personal_root())
        if os.path.isdir(locate.notes_folder()):  # words that are put there count as the user's
            roots.append(locate.notes_folder())
        self.roots = {os.path.normcase(os.path.realpath(root)) for root in roots}
        self._places: dict[str, _Place] = {}
        self._lookups = Allowance(30_000_000)  # characters in the paths that are looked up

    def inside(self, path: str) -> str | None:
        """Return `path` relative to its store ("." for the store itself), or None."""
        _, inner = self._place(path)
        if inner is None and ".." in path:  # a tool may drop `link/..` before it follows links
            _, inner = self._place(os.path.normpath(path))
        return inner

    def real(self, path: str) -> str:
        """Return `path` with its links resolved."""
        real, _ = self._place(path)
        return real

    def below(self, path: str) -> list[str]:
        """Return the stores in effect that lie at or below `path`."""
        folder = os.path.join(os.path.normcase(self.real(path)), "")
        return [root for root in self.roots if os.path.join(root, "").startswith(folder)]

    def _place(self, path: str) -> _Place:
        """Walk down from the nearest folder that is known, so that each is looked at once."""
        if len(path) > LONGEST_PATH:
            path = os.path.normpath(path)[:LONGEST_PATH]
        pending = []
        while path not in self._places:
            self._lookups.spend(100 + len(path))
            parent, name = os.path.split(path)
            if parent == path:
                self._places[path] = (os.path.realpath(path), None)
                break
            pending.append((path, name))
            path = parent
        place = self._places[path]
        for path, name in reversed(pending):
            place = self._places[path] = self._step(place, name)
        return place

    def _step(self, parent: _Place, name: str) -> _Place:
        folder, inner = parent
        if name in ("", "."):
            return parent
        if name == "..":
            return self._place(os.path.dirname(folder))
        path = os.path.join(folder, name)
        if self._is_store(path, name):
            return os.path.realpath(path), "."
        if inner is not None:
            inner = f"{inner}/{name}".removeprefix("./")
        # Windows also has junctions and short names.
        if (os.name == "nt" or os.path.islink(path)) and (real := os.path.realpath(path)) != path:
            _, inner_of_target = self._place(real)
            return real, inner_of_target or inner
        return path, inner

    def _is_store(self, path: str, name: str) -> bool:
        if os.path.normcase(path) in self.roots:
            return True
        return name.lower() in locate.STORE_NAMES and locate.is_store(path)

    def refuse(self, path: str, *, writing: bool) -> None:
        """Raise Blocked if `path` is in a store. Its settings may be read."""
        inner = self.inside(path)
        if inner is None or (not writing and inner in (locate.CONFIG, ".gitignore")):
            return
        target = self._as_arguments(path, inner)
        if writing:
            raise Blocked(
                f"Direct changes to the memory store are blocked. Run `memctl read {target}` for "
                f"the version, then `memctl put {target} --if-version VERSION --body TEXT` "
                "(VERSION is new for a new record), or `memctl edit`, `append`, `move` or `delete`."
            )
        raise Blocked(
            "Direct reads of the memory store are blocked. "
            f"Run `memctl read {target}`, or `memctl list` to see what there is."
        )

    def _as_arguments(self, path: str, inner: str) -> str:
        """Return the words that name the file's record on memctl's command line."""
        from memctl.model.hints import shell_word

        group, _, rest = inner.partition("/")
        owner, _, record = rest.partition("/")
        if not (record.endswith(".md") and record[0] != "." and record.isprintable()):
            record = "PATH"
        words = shell_word(record)
        if group == "shared":
            words += f" --space {shell_word(owner)}"
        if os.path.realpath(locate.personal_root()) in locate.ancestors(self.real(path)):
            words += " --personal"
        return words
