"""Memory on its way between stores: sync with a git remote, import and export."""
