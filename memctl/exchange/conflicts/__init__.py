"""Mend the files that a merge in the project's own git has left with conflict markers."""
