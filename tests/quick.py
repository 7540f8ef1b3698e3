"""Which tests `pytest -m quick` runs: all but those that are named here or need a server."""

SLOW_FILES = """adapters_in_git docs durability first_wiring fuzzing git guard_hook_growth harnesses
    installation isolation limits mcp_stdio purge retention semantic setup state_machine sync
    sync_hosts sync_commits sync_remotes sync_refusals
    sync_state_machine ways_in distilling learn notes notes_faults upkeep runs"""
SLOW_TESTS = (
    "test_a_large_offload_reads_back_byte_for_byte",
    "test_a_log_can_be_appended_to_for_ever_and_loses_no_line",
    "test_a_reviewer_that_fails_or_oversteps_leaves_the_drafts_waiting",
    "test_eight_agents_lose_none_of_their_updates",
    "test_precision_and_recall_on_labelled_pairs_and_no_wrong_merge",
)


def is_quick(test):
    if test.path.stem.removeprefix("test_") in SLOW_FILES.split():
        return False
    if test.originalname in SLOW_TESTS:
        return False
    return not needs_postgres(test) and not {"browser", "served"} & set(test.fixturenames)


def needs_postgres(test):
    if "server" in test.fixturenames:
        return True
    return hasattr(test, "callspec") and test.callspec.params.get("root") == "postgres"
