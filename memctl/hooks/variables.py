"""The environment variables that change what a memctl command runs or reaches."""

from __future__ import annotations

from memctl.hooks.words import word_set

# These choose a program or library to load, a place for files, a server or a user.
_STEERING_VARIABLES = word_set(
    "MEMORY_ROOT PATH PATHEXT EDITOR VISUAL PAGER SHELL COMSPEC ENV BASH_ENV ZDOTDIR CDPATH IFS "
    "GCONV_PATH HOME USERPROFILE APPDATA LOCALAPPDATA TMPDIR TEMP TMP USER LOGNAME USERNAME"
)
_STEERING_PREFIXES = tuple(
    word_set("MEMCTL_ PYTHON LD_ DYLD_ GIT_ PG PSYCOPG XDG_ HF_ OPENSSL_ SSL KRB5 SQLITE_ _MEMCTL")
)
_HARMLESS_VARIABLES = word_set(
    "MEMCTL_SPACE MEMCTL_AGENT MEMCTL_RUN MEMCTL_PLAIN MEMCTL_DEBUG "
    "PYTHONUTF8 PYTHONIOENCODING PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE"
)


def steers_memctl(name: str) -> bool:
    if name in _HARMLESS_VARIABLES:
        return False
    return name in _STEERING_VARIABLES or name.startswith(_STEERING_PREFIXES)
