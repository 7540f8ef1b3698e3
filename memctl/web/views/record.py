"""Placeholder."""

from memctl.web.visit import Routes

ROUTES: Routes = [("GET", "record", lambda visit: visit.page("base.html"))]
