"""Placeholder."""

from memctl.web.visit import Routes

ROUTES: Routes = [("GET", "memories", lambda visit: visit.page("base.html"))]
