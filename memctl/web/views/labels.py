"""Placeholder."""

from memctl.web.visit import Routes

ROUTES: Routes = [("GET", "labels", lambda visit: visit.page("base.html"))]
