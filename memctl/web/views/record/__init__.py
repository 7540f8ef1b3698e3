"""One record: its page, its forms, and the buttons that change it."""

from memctl.web.views.record import actions, editing, reading
from memctl.web.visit import Routes

ROUTES: Routes = [*reading.ROUTES, *editing.ROUTES, *actions.ROUTES]
