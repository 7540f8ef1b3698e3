"""One scope on several machines, by way of any git remote."""
