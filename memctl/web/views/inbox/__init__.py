"""The inbox: what waits for a person's decision."""

from memctl.web.views.inbox import deciding, editing, listing
from memctl.web.visit import Routes

ROUTES: Routes = [
    ("GET", "inbox", listing.show),
    ("POST", "inbox/decide", deciding.decide_one),
    ("POST", "inbox/several", deciding.decide_several),
    ("GET", "inbox/edit", editing.show_editor),
    ("POST", "inbox/edit", editing.save_edit),
    ("GET", "inbox/merge", editing.show_merger),
    ("POST", "inbox/merge", editing.save_merge),
]
