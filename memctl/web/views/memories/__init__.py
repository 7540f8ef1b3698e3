"""All the memories that a person may see, and changes to several at once."""

from memctl.web.views.memories import batches, listing
from memctl.web.visit import Routes

ROUTES: Routes = [("GET", "memories", listing.show), ("POST", "memories", batches.change)]
