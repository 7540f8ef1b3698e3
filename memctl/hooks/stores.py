"""Tell whether a path lies in a store, and word the guard's refusal."""

from __future__ import annotations

import os

from memctl import locate
from memctl.errors import shell_word

_PATCH_MARKS = ("*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:")


class Blocked(Exception):
    """The text tells the model what to run instead."""


class Stores:
    """The store in effect, and any other that a path leads into."""

    def __init__(self, given: str | None, cwd: str) -> None:
        found = locate.find_root(given, cwd)
        roots = [found[0]] if found and not locate.is_address(found[0]) else []
        roots += filter(locate.is_store, [locate.personal_root()])
        self.roots = {os.path.normcase(os.path.realpath(root)) for root in roots}

    def inside(self, path: str) -> str | None:
        """`path` relative to its store ("." for the store itself), or None if it is in none."""
        for form in dict.fromkeys((os.path.realpath(path), os.path.normpath(path))):
            for folder in locate.ancestors(form):
                named = os.path.basename(folder).lower() in locate.STORE_NAMES
                if os.path.normcase(folder) in self.roots or (named and locate.is_store(folder)):
                    return os.path.relpath(form, folder).replace(os.sep, "/")
        return None

    def is_above(self, path: str) -> bool:
        real = os.path.normcase(os.path.realpath(path))
        return any(real in locate.ancestors(root) for root in self.roots)

    def refuse(self, path: str, *, writing: bool) -> None:
        """Raise Blocked if `path` is in a store. Its settings may be read."""
        inner = self.inside(path)
        if inner is None or (not writing and inner in (locate.CONFIG, ".gitignore")):
            return
        group, _, rest = inner.partition("/")
        owner, _, record = rest.partition("/")
        if not (record.endswith(".md") and record[0] != "." and record.isprintable()):
            record = "PATH"
        target = shell_word(record) + (f" --space {shell_word(owner)}" if group == "shared" else "")
        if os.path.realpath(locate.personal_root()) in locate.ancestors(os.path.realpath(path)):
            target += " --personal"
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


def patched_paths(patch: str) -> list[str]:
    """The files that a unified diff or an `apply_patch` text changes."""
    paths = []
    for line in patch.splitlines():
        if line.startswith(_PATCH_MARKS):
            paths.append(line.partition(":")[2].strip())
        elif line.startswith(("+++ ", "--- a/")):
            path = line[4:].partition("\t")[0].strip().strip('"')
            paths.append(path[2:] if path.startswith(("a/", "b/")) else path)
    return paths
