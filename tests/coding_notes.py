"""Invented coding notes, and questions about them. The notes and the answers are model-labelled."""

NOTES = {
    "preferences": """\
- Answers should be short, with code first.
- Prefers rebase over merge commits.
- observed: Dislikes emoji in commit messages.
- Working hours are 09:00 to 17:00, Europe/Lisbon.""",
    "topics/build": """\
# Build

Packages are installed with pnpm. Running npm install rewrites the lock file and
breaks the frozen install in CI.

## Native modules

The image resizer is C++ and needs `cmake` 3.28 or later.
Set `JOBS=2`, or the linker runs out of memory.""",
    "topics/testing": """\
# Tests

```sh
# fast suite only
pytest -m "not slow" -n auto
```

`test_checkout_retry` is flaky when the clock crosses midnight UTC.
Snapshots are refreshed with `--snapshot-update`.""",
    "topics/ports": """\
| Service | Port | Owner |
|---|---|---|
| gateway | 8443 | platform |
| billing | 7010 | payments |
| mail catcher | 1080 | platform |""",
    "topics/deploys": """\
## Staging
Every merge to main goes out automatically.

## Production
Needs approval from the on-call engineer.
Never on Fridays.
To roll back, run `shipit revert <release>`.""",
    "topics/database": """\
- PostgreSQL 16, with pgbouncer in transaction mode, so no prepared statements.
- Migrations must be backward compatible: add the column first, backfill later.
- The `orders` table is partitioned by month.""",
    "topics/auth": """\
- Sessions last 12 hours, and `refreshAccessToken` renews them.
- Error E4012 means that the device clock is wrong.
- Signing keys are kept in the team vault.""",
    "topics/frontend": """\
- State lives in zustand; do not add redux.
- `fetchUserProfile` caches for five minutes.
- Dates are formatted in src/lib/format.ts and nowhere else.""",
    "topics/logging": """\
- Logs are JSON lines, shipped to Loki and kept for 14 days.
- Never log e-mail addresses or other personal data.""",
    "people/ines": """\
- Owns the billing service and reviews all pricing changes.
- Away every August.""",
    "people/tomasz": """\
- Based in Łódź; runs the Kubernetes clusters.
- Prefers a call to a long thread.""",
    "areas/search-rewrite": """\
We chose Meilisearch over Elasticsearch because it needs a tenth of the
memory and nobody on the team wants to operate a JVM.

The cut-over is blocked on Japanese tokenisation.""",
    "areas/incident-queue": """\
# Queue outage
The worker pool stalled because one poison message was retried for ever.
The fix was a dead-letter queue after five attempts.""",
}

# The question, its record, and a piece of the line that answers it.
SAME_WORDS = [
    ("why not npm install?", "topics/build", "npm install"),
    ("what does the C++ module need", "topics/build", "cmake"),
    ("linker out of memory", "topics/build", "JOBS=2"),
    ("which test is flaky", "topics/testing", "midnight"),
    ("--snapshot-update", "topics/testing", "Snapshots"),
    ("billing port", "topics/ports", "7010"),
    ("who must approve a production deploy", "topics/deploys", "on-call"),
    ("how to roll back", "topics/deploys", "shipit"),
    ("can I use prepared statements", "topics/database", "pgbouncer"),
    ("how is orders partitioned", "topics/database", "by month"),
    ("E4012", "topics/auth", "device clock"),
    ("refresh token", "topics/auth", "refreshAccessToken"),
    ("fetchUser cache", "topics/frontend", "five minutes"),
    ("format.ts", "topics/frontend", "Dates"),
    ("how long are logs kept", "topics/logging", "14 days"),
    ("who reviews pricing", "people/ines", "pricing"),
    ("when is Ines away", "people/ines", "August"),
    ("lodz", "people/tomasz", "Kubernetes"),
    ("why did we choose Meilisearch", "areas/search-rewrite", "a tenth"),
    ("what stalled the workers", "areas/incident-queue", "poison"),
]
OTHER_WORDS = [
    ("who is on holiday in summer", "people/ines", "August"),
    ("undo a bad release", "topics/deploys", "shipit"),
    ("rules for schema changes", "topics/database", "Migrations"),
    ("privacy of customer information", "topics/logging", "personal data"),
    ("how verbose should replies be", "preferences", "short"),
    ("unreliable check that sometimes fails at night", "topics/testing", "flaky"),
    ("how long does a login stay valid", "topics/auth", "12 hours"),
    ("which package manager", "topics/build", "pnpm"),
]


def missed(store, questions, mode, top):
    """The questions whose answer is not among the best two lines of the first `top` hits."""
    for path, body in NOTES.items() if not store.list() else ():
        store.put(path, body, if_version="new")
    return [
        question
        for question, path, piece in questions
        if not any(
            hit.path == f"{path}.md" and any(piece in match.text for match in hit.matches[:2])
            for hit in store.search(question, limit=top, mode=mode)
        )
    ]
