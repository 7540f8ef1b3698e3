"""The kinds of fault that break a record, for code that has to tell them apart.

A broken record has its kind in `Record.fault`, and the words for a person in `Record.problem`.
"""

BAD_ENCODING = "bad-encoding"  # the file's bytes are not Unicode text
CONFLICT_COPY = "conflict-copy"  # a program that syncs files left it beside the record
MERGE_MARKERS = "merge-markers"  # git left a conflict in the front matter
