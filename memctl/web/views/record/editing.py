"""The forms that make and change a record. A refusal shows the form again, with all its fields."""

import json
from contextlib import suppress

from starlette.responses import RedirectResponse, Response

from memctl.model.errors import (
    InvalidArgument,
    MemctlError,
    MergeConflict,
    NotFound,
    SecretRejected,
    VersionMismatch,
)
from memctl.model.form import Clash, RecordForm
from memctl.model.record import RETIRED, Record
from memctl.render.wording import as_memctl_error
from memctl.web import wording
from memctl.web.views.record.actions import finish
from memctl.web.views.record.reading import diff_of, opened, place_of
from memctl.web.visit import Routes, Visit

_REFUSED = 422
_SAVE_AGAIN = "Nothing was saved. Save again to use yours where they clash, and keep all the rest."
_LABELS = {
    "body": "Text",
    "path": "Path",
    "summary": "Summary",
    "kind": "Kind",
    "provenance": "Provenance",
    "pinned": "Pinned",
    "importance": "Importance",
    "expires": "Expires on",
    "ttl": "Time to live",
    "labels": "Labels",
    "when": "Triggers",
    "cites": "Citations",
    "links": "Links",
}


def new(visit: Visit) -> Response:
    """Another view may send the text in a form. That only fills this one."""
    return _form_page(visit, RecordForm(body=visit.field("body")))


def create(visit: Visit) -> Response:
    typed, redact = _typed(visit), bool(visit.field("redact"))
    try:
        record = visit.owner.record.create(place_of(visit), typed, redact=redact)
    except (MemctlError, OSError) as error:
        return _form_page(visit, typed, **_refusal(error))
    return finish(visit, record, "Saved. The agent can recall it from now on.")


def edit(visit: Visit) -> Response:
    one = opened(visit)
    form, where = one.form(), {"place": one.place.key, "path": one.path}
    if one.place.is_writable and one.record.status == "broken":
        return RedirectResponse(visit.url("record/file", **where), 303)
    if form is None or not one.place.is_writable:
        return RedirectResponse(visit.url("record", **where), 303)
    return _form_page(visit, form, shown=form, seen=one.version)


def save(visit: Visit) -> Response:
    typed, shown, seen = _typed(visit), _shown(visit), visit.field("seen")
    redact = bool(visit.field("redact"))
    try:
        record = visit.owner.record.save(place_of(visit), seen, shown, typed, redact=redact)
    except Clash as clash:
        error = f"{wording.sentence(clash.message)} {_SAVE_AGAIN}"
        values = {"shown": clash.present, "seen": clash.version, "clash": clash, "error": error}
        return _form_page(visit, clash.offered, **values)
    except (MemctlError, OSError) as error:
        return _form_page(visit, typed, shown=shown, seen=seen, **_refusal(error))
    details = []
    if typed.body != shown.body and shown.summary and record.summary == shown.summary:
        details.append(f"Its summary still reads “{shown.summary}”. Edit that too if need be.")
    return finish(visit, record, _saved(record), details)


def _saved(record: Record) -> str:
    if record.status in RETIRED:
        return f"Saved, but this memory is {record.status}, so the agent does not see it."
    return "Saved."


def _typed(visit: Visit) -> RecordForm:
    body, *others = map(visit.field, RecordForm._fields)
    return RecordForm(body, *(value.strip() for value in others))


def _shown(visit: Visit) -> RecordForm:
    """Return the fields as they were before the person changed them."""
    with suppress(ValueError, TypeError):
        return RecordForm(*map(str, json.loads(visit.field("shown"))))
    raise InvalidArgument("the form is incomplete")


def _refusal(failure: MemctlError | OSError) -> dict[str, object]:
    error = as_memctl_error(failure)
    text = wording.explained(error)
    if isinstance(error, InvalidArgument) and error.field in _LABELS:
        cause = error.message.removeprefix(f"{error.field}: ")
        text = f"{_LABELS[error.field]}: {cause}."
    elif isinstance(error, NotFound):
        text = wording.sentence(error.message)
    return {"error": f"Not saved. {text}", "has_secret": isinstance(error, SecretRejected)}


def _form_page(visit: Visit, form: RecordForm, **values: object) -> Response:
    defaults = {"shown": None, "seen": "", "clash": None, "has_secret": False}
    return visit.page(
        "record_form.html",
        _REFUSED if "error" in values else 200,
        form=form,
        place=place_of(visit),
        places=visit.owner.places.writable_titles(),
        labels=_LABELS,
        as_json=json.dumps,
        diff_of=diff_of,
        **defaults | values,
    )


def edit_file(visit: Visit) -> Response:
    one = opened(visit)
    if not (one.place.is_writable and one.has_file) or one.record.id:
        return RedirectResponse(visit.url("record", place=one.place.key, path=one.path), 303)
    file = one.raw_file()
    values = {"problem": one.record.problem, "objection": file.objection}
    return _file_page(visit, file.text, one.version_to_replace, **values)


def save_file(visit: Visit) -> Response:
    text, seen, redact = visit.field("text"), visit.field("seen"), bool(visit.field("redact"))
    path = visit.field("path")
    try:
        record = visit.owner.record.rewrite(place_of(visit), path, seen, text, redact=redact)
    except (VersionMismatch, MergeConflict, NotFound):
        return _file_changed(visit, text)
    except (MemctlError, OSError) as error:
        return _file_page(visit, text, seen, **_refusal(error))
    return finish(visit, record, _saved(record))


def _file_changed(visit: Visit, text: str) -> Response:
    seen, present = "new", ""
    with suppress(NotFound):
        one = opened(visit)
        seen, present = one.version_to_replace, one.raw_file().text
        text = one.with_later_changes(visit.field("seen"), text)
    error = f"The file was changed or removed meanwhile. {_SAVE_AGAIN}"
    return _file_page(visit, text, seen, error=error, difference=diff_of(present, text))


def _file_page(visit: Visit, text: str, seen: str, **values: object) -> Response:
    defaults = {"problem": None, "objection": None, "difference": None, "has_secret": False}
    status = _REFUSED if "error" in values else 200
    where = {"place": place_of(visit), "path": visit.field("path")}
    return visit.page(
        "record_file.html", status, text=text, seen=seen, **where, **defaults | values
    )


ROUTES: Routes = [
    ("GET", "record/new", new),
    ("POST", "record/new", new),
    ("POST", "record/create", create),
    ("GET", "record/edit", edit),
    ("POST", "record/edit", save),
    ("GET", "record/file", edit_file),
    ("POST", "record/file", save_file),
]
