"""Go through what is held for review with the person at the terminal."""

import typer

from memctl.api import Decision, Docket, Draft
from memctl.cli import held
from memctl.cli.editor import edited
from memctl.cli.opening import Opened
from memctl.model import lines
from memctl.model.errors import MemctlError
from memctl.model.record import Record

_SKIP, _QUIT = "s", "q"


class Walk:
    """Asks about each item once. After the person quits, the rest are skipped."""

    is_person = True  # as a reviewer, it only passes on the person's answers

    def __init__(self, opened: Opened) -> None:
        self._opened = opened
        self._asked: set[str] = set()
        self._has_quit = False

    def go_through(self, waiting: list[Record]) -> None:
        """Drafts go first, with the person as the reviewer, so the usual checks apply to them."""
        store, screen = self._opened
        if any(record.status == "draft" and not record.stale for record in waiting):
            print(store.review_run(reviewer=self))
        for record in waiting:
            if record.id and record.id not in self._asked:
                try:
                    self._settle(record.id, record)
                except MemctlError as error:
                    screen.fail(error)

    def __call__(self, docket: Docket) -> list[Decision]:
        decisions = (self._decide(draft, docket) for draft in docket.drafts)
        return [decision for decision in decisions if decision is not None]

    def _decide(self, draft: Draft, docket: Docket) -> Decision | None:
        choices = {"a": "(a)pprove", "r": "(r)eject", "e": "(e)dit"}
        target = _merge_target(draft, docket)
        if target:
            summary = lines.one_line(target.summary)
            choices["m"] = f"(m)erge into {lines.word(target.path)} [{summary}]"
        answer = self._ask(draft.id, choices)
        if answer == "a":
            return Decision("promote", [draft.id])
        if answer == "r":
            return Decision("reject", [draft.id])
        if answer == "m" and target:
            return Decision("merge", [draft.id], into=target.path)
        if answer == "e" and draft.body is not None and (text := edited(draft.body)):
            return Decision("rewrite", [draft.id], body=text)
        return None

    def _settle(self, id: str, record: Record) -> None:
        """Ask about an item that no reviewer is shown, such as a quarantined change."""
        if record.stale:
            self._settle_stale(id)
            return
        answer = self._ask(id, {"a": "(a)pprove", "r": "(r)eject"})
        if answer == "a":
            held.approve(self._opened, id)
        elif answer == "r":
            held.reject(self._opened, id)

    def _settle_stale(self, id: str) -> None:
        """Ask whether a stale record is still true."""
        shown = self._opened.store.review_show(id)
        choices = {"t": "still (t)rue", "a": "(a)rchive", "r": "(r)eject and leave it stale"}
        answer = self._ask(id, choices)
        if answer == "t":
            held.approve(self._opened, id)
        elif answer == "a":
            held.archive(self._opened, id, shown)
        elif answer == "r":
            held.reject(self._opened, id)

    def _ask(self, id: str, choices: dict[str, str]) -> str:
        """Show an item and return the letter that is chosen. `choices` has each one's label."""
        if self._has_quit:
            return _SKIP
        print()
        held.show(self._opened, id)
        self._asked.add(id)
        question = f"{', '.join(choices.values())}, (s)kip or (q)uit"
        answer = ""
        try:
            while answer not in (*choices, _SKIP, _QUIT):
                answer = typer.prompt(question, _SKIP).lower()[:1]
        except typer.Abort:
            answer = _QUIT
        self._has_quit = answer == _QUIT
        return answer


def _merge_target(draft: Draft, docket: Docket) -> Record | None:
    """Return the record that a draft resembles most, if the draft only adds one new record."""
    if draft.related and not draft.others and draft.old_body is None:
        return docket.records[draft.related[0]]
    return None
