"""A citation of a symbol or of lines goes stale only when that part changes."""

from pathlib import Path

import pytest
from conftest import holders, memctl

from memctl import InvalidPath, NotFound
from memctl.model.citations import cited_file

# In each file, INSIDE marks the cited part, and OUTSIDE what surrounds it.
PYTHON = '''\
def run(): return r'(' + OUTSIDE + b'"'
API_KEY = load(
    INSIDE_KEY,
)
class Other:
    def run(self):
        return OUTSIDE
class Server:
    """
def run(): OUTSIDE (
"""
    @retry(
        INSIDE_DECORATOR,
    )
    async def run(
        self,
    ) -> None:
        log(f'{self}')
        text = """
INSIDE_STRING
"""
# a comment (
        return INSIDE_BODY

    def stop(self):
        run(OUTSIDE)
'''
CASES = [
    ("a.py#Server.run", PYTHON, "INSIDE_DECORATOR"),
    ("a.py#Server.run", PYTHON, "INSIDE_STRING"),
    ("a.py#Server.run", PYTHON, "INSIDE_BODY"),
    ("a.py#API_KEY", PYTHON, "INSIDE_KEY"),
    *(
        (citation, text, "INSIDE")
        for citation, text in {
            "a.js#go": "go(OUTSIDE);\nexport async function go() {\n  '}';\nINSIDE\n}\nOUTSIDE",
            "a.ts#go": "export const go = (a: A) => {\n  INSIDE;\n};\nconst b = OUTSIDE;",
            "a.ts#A.go": "class A {\n  go<T>(a: T): void {\n    INSIDE\n  }\n  b() { OUTSIDE }\n}",
            "a.go#S.Go": "func (t *T) Go() {\n\tOUTSIDE\n}\nfunc (s *S) Go() {\n\tINSIDE\n}",
            "a.rs#S::new": "struct S;\nimpl<'a> S {\n  pub fn new(a: &'a A) {\n    INSIDE\n  }\n"
            "  fn b() { OUTSIDE }\n}",
            "A.java#go": "class A {\n  int b() { OUTSIDE }\n  public List<B> go(int a)\n"
            "      throws E {\n    INSIDE;\n  }\n  int c = OUTSIDE;\n}",
            "a.c#go": "int go(OUTSIDE);\nstatic int *go(int a)\n{\n  INSIDE;\n}\nint b = OUTSIDE;",
            "a.cpp#A::go": "void B::go() { OUTSIDE }\nvoid A::go() {\n  INSIDE\n}",
            "a.rb#A.go": "class A\n  def self.go\n    INSIDE\n  end\n"
            "  def b\n    OUTSIDE\n  end\nend",
            "a.sh#go": "go() {\n  echo $# INSIDE\n}\ngo OUTSIDE",
            "a.yml#jobs.test": "test: OUTSIDE\njobs:\n  test:\n  - INSIDE\n  lint: OUTSIDE",
            "a.toml#tool.ruff": "[tool.ruff]\na = 1\n\nb = INSIDE\n[tool.mypy]\na = OUTSIDE",
            "a.json#scripts.password": '{\n "scripts": {\n  "password": "INSIDE",\n'
            '  "b": "OUTSIDE"\n }\n}',
            "Makefile#test": "test: build\n\tINSIDE\nbuild:\n\tOUTSIDE",
            "a.md#Set up: C#": "# A\nOUTSIDE\n## Set up: C#\n```\n# no\n```\n### B\nINSIDE\n"
            "## C\nOUTSIDE",
            "a.md#set-up": "Set up\n------\nINSIDE\n\nNext\n----\nOUTSIDE",
        }.items()
    ),
]
LINES = "one\ntwo\nthree\nfour\nfive\nsix\n"


def cite(store, citation, text):
    file = Path(citation.partition("#")[0].partition(":")[0])
    file.write_text(text)
    store.put("a", "A fact.", if_version="new", cites=[citation])
    return file


def confirm(store):
    return store.edit("a", if_version=store.read("a").version, confirm=True)


@pytest.mark.parametrize(("citation", "text", "word"), CASES, ids=[case[0] for case in CASES])
def test_a_symbol_is_stale_only_when_its_own_text_changes(store, citation, text, word):
    file = cite(store, citation, text)
    file.write_text("\n\n" + text.replace("OUTSIDE", "other"))
    assert not store.read("a").stale
    file.write_text(text.replace(word, "other"))
    assert store.read("a").stale
    assert [cited_file(key) for key in confirm(store).cites] == [file.name]
    assert not store.read("a").stale


def test_a_symbol_that_is_gone_is_stale_and_then_dropped(store):
    cite(store, "a.py#go", "def go(): pass\n").write_text("go()\n")
    assert store.read("a").stale
    assert confirm(store).cites is None


def test_lines_are_followed_when_they_move(store):
    cite(store, "a.txt:3-4", LINES).write_text("new\n" + LINES.replace("six", "6"))
    assert not store.read("a").stale
    assert list(store.read("a").cites) == ["a.txt:4-5"]
    assert list(confirm(store).cites) == ["a.txt:4-5"]


@pytest.mark.parametrize(
    ("text", "places"),
    [
        (LINES.replace("four", "4"), ["a.txt:3-4"]),
        ("a\nb\n" + LINES.replace("three\nfour", "3\n3.5\n4"), ["a.txt:5-7"]),
        ("a\nb\nthree\nmore\nfour\nc\n", ["a.txt:3-5"]),
        (LINES.replace("three\nfour\n", ""), []),
        ("", []),
    ],
)
def test_confirming_finds_lines_that_were_edited(store, text, places):
    cite(store, "a.txt:3-4", LINES).write_text(text)
    assert store.read("a").stale
    assert list(confirm(store).cites or ()) == places
    assert not store.read("a").stale


def test_a_copy_of_a_line_does_not_hide_its_change(store):
    file = cite(store, "a.txt:2", "a\nsame\nb\nsame\nc\n")
    file.write_text("x\ny\nz\na\nsame\nb\nother\nc\n")
    assert list(store.read("a").cites) == ["a.txt:5"]
    file.write_text("a\nother\nb\nsame\nc\n")
    assert store.read("a").stale


@pytest.mark.parametrize("name", ["notes:2", "notes#two"])
def test_a_file_with_such_a_name_wins(store, name):
    Path("notes").write_text("one = 1\ntwo = 2\n")
    Path(name).write_text("whole")
    record = store.put("a", "x", if_version="new", cites=[name])
    assert cited_file(name, record.cites[name]) == name
    assert not store.read("a").stale
    Path(name).write_text("changed")
    assert store.read("a").stale


@pytest.mark.parametrize("place", ["#absent", "#", "#a..b", ":0", ":9", ":3-2", ":1-999999999"])
def test_an_unknown_part_is_refused(store, place):
    Path("a.py").write_text(LINES)
    assert "--cites a.py" in memctl("remember", "x", "--cites", f"a.py{place}").refused(
        NotFound.code, NotFound.exit_code
    )


def test_a_part_outside_the_project_is_refused(store, tmp_path):
    (tmp_path / "outside").write_text(LINES)
    with pytest.raises(InvalidPath):
        store.put("a", "x", if_version="new", cites=["../outside:1"])


def test_no_source_text_is_stored(store):
    Path("a.py").write_text("def go():\n    return 'zanzibar'\n")
    store.put("a", "x", if_version="new", cites=["a.py#go", "a.py:2"])
    assert holders(store.root, "zanzibar") == []


def test_a_part_that_is_written_by_hand_is_stale_until_confirmed(store, scope):
    Path("a.py").write_text("def go(): pass\n")
    (scope / "a.md").write_text("---\ncites: ['a.py#go', 'a.py:1', 'a.py:7']\n---\nx")
    assert store.read("a").stale
    assert list(confirm(store).cites) == ["a.py#go", "a.py:1"]


def test_dropping_a_files_last_citation_says_how_to_keep_it_coming_back(store, warnings):
    cite(store, "a.py#go", "def go(): pass\n").write_text("go()\n")
    confirm(store)
    assert "--when file:a.py" in warnings[-1]


def test_no_trigger_is_offered_for_a_file_that_is_gone(store, warnings):
    cite(store, "a.py#go", "def go(): pass\n").unlink()
    confirm(store)
    assert "no longer cites" in warnings[-1]
