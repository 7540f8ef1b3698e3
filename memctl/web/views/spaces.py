"""Placeholder."""

from memctl.web.visit import Routes

ROUTES: Routes = [("GET", "spaces", lambda visit: visit.page("base.html"))]
