"""After a clash, saving again keeps all of the other side's changes but the clashing lines."""

import pytest

from memctl.model.form import RecordForm, merged


@pytest.mark.parametrize(
    ("ours", "theirs", "offered"),
    [
        ("a 1|b mine|c 3", "a new|b theirs|c 3", "a new|b mine|c 3"),
        ("a 1|b 2|c mine", "a 1|b 2|c theirs|d 4", "a 1|b 2|c mine|d 4"),
        ("a 1|b mine|c 3", "a 1|x 0|b theirs|c new", "a 1|x 0|b mine|c new"),
        ("a 1|b mine|c 3", "b theirs|c 3", "b mine|c 3"),
        ("a 1|b mine|c 3", "a 1", "a 1|b mine"),
        ("a 1|c 3", "a new|b theirs|c 3", "a new|c 3"),
        ("a 1|b 2|c mine|d 4", "a 1|b 2|c theirs|d 4|e 5", "a 1|b 2|c mine|e 5|d 4"),
    ],
)
def test_ours_stands_only_in_the_lines_that_clash(ours, theirs, offered):
    forms = [RecordForm(text.replace("|", "\n")) for text in ("a 1|b 2|c 3", ours, theirs)]
    assert merged(*forms) == (RecordForm(offered.replace("|", "\n")), ["body"])


def test_a_clash_in_one_label_keeps_the_other_labels():
    forms = [RecordForm(labels=text) for text in ("", "area=ci", "area=cd\nby=agent")]
    assert merged(*forms) == (RecordForm(labels="area=ci\nby=agent"), ["labels"])


def test_a_whole_file_keeps_what_was_saved_meanwhile(store):
    first = store.put("a", "one\ntwo", if_version="new")
    typed = store.for_owner.record.open("own", "a").raw_file().text.replace("two", "mine")
    store.put("a", "ONE\ntheirs", if_version=first.version)
    offered = store.for_owner.record.open("own", "a").with_later_changes(first.version, typed)
    assert offered.endswith("ONE\nmine\n")
