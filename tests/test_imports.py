"""What the package exports, and what each command loads."""

import pytest
from conftest import memctl

import memctl as package


@pytest.mark.parametrize(
    ("command", "absent"),
    [
        ("hook guard", {"typer", "yaml", "sqlite3", "memctl.api", "json"}),
        ("hook session-start", {"typer", "rich", "yaml"}),
        ("read a", {"rich", "yaml", "sqlite3", "socket"}),
        ("search x", {"rich", "yaml", "numpy", "socket"}),
        ("append a --body x", {"rich", "yaml", "sqlite3", "socket"}),
    ],
)
def test_a_command_loads_only_what_it_needs(store, command, absent):
    store.put("a", "x", if_version="new", labels={"k": "v"})
    err = memctl(*command.split(), stdin={"tool": "x"}, env={"PYTHONPROFILEIMPORTTIME": "1"}).err
    loaded = {line.rpartition("|")[2].strip() for line in err.splitlines()}
    assert "memctl" in loaded
    assert not loaded & absent


def test_every_public_name_resolves():
    assert [getattr(package, name).__name__ for name in package.__all__] == package.__all__
