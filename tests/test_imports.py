"""What the package exports, and what each command loads."""

import ast
import graphlib

import pytest
from conftest import REPOSITORY, memctl

import memctl as package

# A module may import from its own package and from those before it.
LAYERS = """__version__ locate model harnesses guards storage core index history recall records
    tasks curation exchange checks api render hooks setup mcp anthropic cli __main__"""
SOURCES = {
    ".".join(path.relative_to(REPOSITORY).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (REPOSITORY / "memctl").rglob("*.py")
    if "assets" not in path.parts
}


def imports(module):
    """Also those inside functions, and those for the type checker."""
    for node in ast.walk(ast.parse(SOURCES[module].read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_imports_point_one_way():
    rank, graph = LAYERS.split().index, {}
    for module in SOURCES.keys() - {"memctl"}:
        own = module.split(".")[1]
        for name in imports(module):
            top, second, *_ = [*name.split("."), "__version__"]
            assert own == "cli" or top not in ("typer", "rich"), (module, name)
            assert top != "psycopg" or module.startswith("memctl.storage.postgres"), module
            assert top != "memctl" or rank(second) <= rank(own), (module, name)
            graph.setdefault(module, set()).add(
                name if name in SOURCES else name.rpartition(".")[0]
            )
    graphlib.TopologicalSorter(graph).prepare()  # raises on a cycle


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
