"""The example store and the Bob files that this repository holds."""

import json
import shutil

from conftest import REPOSITORY, memctl

from memctl.setup import wiring


def test_the_repositorys_own_bob_files_are_the_packaged_ones():
    bob = wiring.named("bob")
    for path, text in wiring.files(bob, wiring.InstallOptions()).items():
        assert (REPOSITORY / path).read_text("utf-8") == text, "run `memctl init`"
    hooks = json.loads((REPOSITORY / bob.settings).read_text())["hooks"]
    assert hooks == {
        event: [group] for event, group in wiring.hook_groups(bob, wiring.InstallOptions()).items()
    }


def test_the_example_store_works(project, monkeypatch):
    shutil.copytree(REPOSITORY / "memory", project / "memory")
    monkeypatch.delenv("MEMCTL_USER")
    listed = memctl("list")
    assert listed.err == ""
    assert "- user=demo-user path=preferences.md" in listed.out
    assert memctl("doctor").status == 0
