"""The one way into a store, for the library's users and for every adapter.

Adapters import from this module only. Apart from `Store`, a name is loaded when it is first used.
"""

from typing import TYPE_CHECKING

from memctl.api.store import Store

if TYPE_CHECKING:
    from memctl.api.owner.record import OpenedRecord
    from memctl.api.site import GIT_FILE_NAMES, Site, find_site
    from memctl.api.syncing import Syncing
    from memctl.curation.inbox.items import InboxItem
    from memctl.curation.reviewers import Decision, Docket, Draft
    from memctl.curation.spaces import Label, Space
    from memctl.exchange.sync.run import Synced
    from memctl.exchange.sync.several import ScopeOutcome
    from memctl.exchange.team.founding import Team, check_team_name
    from memctl.exchange.team.merge_driver import merge_files
    from memctl.exchange.transfer.finding import FoundSource, find_sources
    from memctl.exchange.transfer.importing import Outcome, Outcomes
    from memctl.history.changes import Origin
    from memctl.history.checkpoints import Checkpoint
    from memctl.history.erasing import Purge
    from memctl.history.log import LogEntry
    from memctl.history.patches import Patch
    from memctl.history.rewind import Rewind
    from memctl.history.undo import Undo
    from memctl.learning.control import ConversationSummary
    from memctl.learning.distilling.run import Distilled
    from memctl.recall.context import Context
    from memctl.recall.delivery import Delivery
    from memctl.recall.graph import Link
    from memctl.tasks.compaction import compact

__all__ = [
    "GIT_FILE_NAMES",
    "Checkpoint",
    "Context",
    "ConversationSummary",
    "Decision",
    "Delivery",
    "Distilled",
    "Docket",
    "Draft",
    "FoundSource",
    "InboxItem",
    "Label",
    "Link",
    "LogEntry",
    "OpenedRecord",
    "Origin",
    "Outcome",
    "Outcomes",
    "Patch",
    "Purge",
    "Rewind",
    "ScopeOutcome",
    "Site",
    "Space",
    "Store",
    "Synced",
    "Syncing",
    "Team",
    "Undo",
    "check_team_name",
    "compact",
    "find_site",
    "find_sources",
    "merge_files",
]

_MODULE_OF = {
    # What works without a store.
    "GIT_FILE_NAMES": "api.site",
    "Site": "api.site",
    "find_site": "api.site",
    "FoundSource": "exchange.transfer.finding",
    "find_sources": "exchange.transfer.finding",
    "compact": "tasks.compaction",
    "Team": "exchange.team.founding",
    "check_team_name": "exchange.team.founding",
    "merge_files": "exchange.team.merge_driver",
    # What a reviewer is given, and what it answers.
    "Decision": "curation.reviewers",
    "Docket": "curation.reviewers",
    "Draft": "curation.reviewers",
    # What the browser view is given.
    "OpenedRecord": "api.owner.record",
    # What the hooks are given.
    "Syncing": "api.syncing",
    # The results of Store's methods.
    "Checkpoint": "history.checkpoints",
    "Context": "recall.context",
    "ConversationSummary": "learning.control",
    "Distilled": "learning.distilling.run",
    "Delivery": "recall.delivery",
    "InboxItem": "curation.inbox.items",
    "Label": "curation.spaces",
    "Link": "recall.graph",
    "LogEntry": "history.log",
    "Origin": "history.changes",
    "Outcome": "exchange.transfer.importing",
    "Outcomes": "exchange.transfer.importing",
    "Patch": "history.patches",
    "Purge": "history.erasing",
    "Rewind": "history.rewind",
    "ScopeOutcome": "exchange.sync.several",
    "Space": "curation.spaces",
    "Synced": "exchange.sync.run",
    "Undo": "history.undo",
}


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'memctl.api' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"memctl.{_MODULE_OF[name]}"), name)
