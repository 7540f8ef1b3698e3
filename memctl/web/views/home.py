"""Placeholder."""

from memctl.web.visit import Routes

ROUTES: Routes = [("GET", "", lambda visit: visit.page("base.html"))]
