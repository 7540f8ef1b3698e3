"""Placeholder."""

from memctl.web.visit import Routes

ROUTES: Routes = [("GET", "agent", lambda visit: visit.page("base.html"))]
