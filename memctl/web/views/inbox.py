"""Placeholder."""

from memctl.web.visit import Routes

ROUTES: Routes = [("GET", "inbox", lambda visit: visit.page("base.html"))]
