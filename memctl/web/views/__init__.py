"""One module for each view. Its `ROUTES` has a method, a path and a function for each request."""
