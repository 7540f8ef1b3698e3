"""Placeholder."""

from memctl.web.visit import Routes

ROUTES: Routes = [("GET", "conversations", lambda visit: visit.page("base.html"))]
