"""`remember` lists similar records, and offers `--supersedes` only for one on the same subject."""

from conftest import memctl


def test_a_correction_is_offered_the_record_that_it_replaces(root):
    version = memctl("remember", "Deploys go out on Tuesdays.").version
    result = memctl("remember", "Deploys go out on Fridays.")
    assert f"@{version}" in result.err.partition("--supersedes ")[2]
    assert "Similar records" in result.out
    assert "same_subject" not in result.out


def test_a_record_that_only_shares_words_is_listed_without_the_offer(root):
    memctl("remember", "upsert() skips a NULL column of the table, as it does INSERT OR IGNORE.")
    result = memctl("remember", "extract() fills the table by INSERT OR IGNORE, with a NULL row.")
    assert "Similar records" in result.out
    assert "--supersedes" not in result.err


def test_json_has_the_similar_records_without_an_explanation(root):
    memctl("remember", "Deploys go out on Tuesdays.")
    (similar,) = memctl("remember", "Deploys go out on Fridays.", "--json").json["similar"]
    assert "explain" not in similar
