"""Placeholder."""

from memctl.web.visit import Routes

ROUTES: Routes = [("GET", "activity", lambda visit: visit.page("base.html"))]
