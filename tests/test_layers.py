"""Which package may import which, also inside functions and for the type checker."""

import ast
import graphlib
from pathlib import Path

import pytest

from memctl import Store

REPOSITORY = Path(__file__).parent.parent
ADAPTERS = {"cli", "hooks", "mcp", "anthropic", "setup", "web", "__main__"}
# A package imports from its own row and from the rows above it.
ROWS = [
    {"model", "locate"},
    {"guards", "storage", "harnesses"},
    {"core"},
    {"index"},
    {"records", "history", "recall"},
    {"curation", "tasks", "exchange", "checks", "learning"},
    {"api"},
    {"render"},
    ADAPTERS,
]
ROW_OF = {package: number for number, row in enumerate(ROWS) for package in row}
OPEN_TO_ADAPTERS = ADAPTERS | {"api", "render", "model", "locate", "harnesses"}
HOME_OF_LIBRARY = {
    "typer": "memctl.cli",
    "rich": "memctl.cli",
    "starlette": "memctl.web",
    "jinja2": "memctl.web",
    "sqlite3": "memctl.index",
    "psycopg": "memctl.storage.postgres",
}


def read_modules():
    trees = {}
    for path in (REPOSITORY / "memctl").rglob("*.py"):
        if "assets" not in path.parts:
            name = ".".join(path.relative_to(REPOSITORY).with_suffix("").parts)
            trees[name.removesuffix(".__init__")] = ast.parse(path.read_text("utf-8"))
    del trees["memctl"]  # it only exports
    return trees


MODULES = read_modules()


def package_of(module):
    return module.split(".")[1]


def imported_modules(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "an import is relative"
            for alias in node.names:
                name = f"{node.module}.{alias.name}"
                if name in MODULES or node.module == "memctl":
                    yield name
                else:
                    yield node.module


IMPORTS = sorted(
    {(name, other) for name, tree in MODULES.items() for other in imported_modules(tree)}
)
OWN_IMPORTS = [
    (module, other)
    for module, other in IMPORTS
    if other.startswith("memctl.") and other != "memctl.__version__"
]


def test_every_package_has_a_row():
    assert set(map(package_of, MODULES)) == ROW_OF.keys()


def test_no_package_imports_from_a_row_below_it():
    downward = [
        (module, other)
        for module, other in OWN_IMPORTS
        if ROW_OF[package_of(other)] > ROW_OF[package_of(module)]
    ]
    assert downward == []


@pytest.mark.parametrize("unit", [str, package_of], ids=["modules", "packages"])
def test_imports_have_no_cycle(unit):
    graph = graphlib.TopologicalSorter()
    for module, other in OWN_IMPORTS:
        if unit(module) != unit(other):
            graph.add(unit(module), unit(other))
    try:
        graph.prepare()
    except graphlib.CycleError as error:
        pytest.fail(" > ".join(error.args[1]))


def test_adapters_import_nothing_behind_the_api():
    behind = [
        (module, other)
        for module, other in OWN_IMPORTS
        if package_of(module) in ADAPTERS
        and (package_of(other) not in OPEN_TO_ADAPTERS or other.startswith("memctl.api."))
    ]
    assert behind == []


@pytest.mark.parametrize("library", HOME_OF_LIBRARY)
def test_a_library_is_imported_in_one_package(library):
    users = {module for module, other in IMPORTS if other.split(".")[0] == library}
    assert users
    home = HOME_OF_LIBRARY[library]
    assert {module for module in users if not f"{module}.".startswith(f"{home}.")} == set()


def private_names(thing):
    return {name for name in dir(thing) if name.startswith("_") and not name.startswith("__")}


def test_no_adapter_uses_a_private_name_of_a_store(tmp_path):
    store = Store(tmp_path / "memory")
    private = private_names(store) | private_names(store.for_adapters)
    used = [
        (module, node.lineno, node.attr)
        for module, tree in MODULES.items()
        if package_of(module) in ADAPTERS
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and node.attr in private
    ]
    assert "_caller" in private
    assert used == []


def test_each_name_that_the_api_exports_resolves():
    from memctl import api

    assert [name for name in api.__all__ if not hasattr(api, name)] == []
