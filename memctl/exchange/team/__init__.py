"""A space that a team commits with its project: setting it up, and what git does to it."""
