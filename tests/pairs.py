"""Invented pairs of statements. The labels are model-labelled."""

_DUPLICATE = """\
Run the tests before pushing. | Before pushing, run the tests.
Always use pnpm for installs. | Use pnpm for installs.
The API listens on port 8080. | API listens on port 8080
Deploys go out on Tuesdays. | We deploy on Tuesdays.
Prefers short answers. | The user prefers short answers.
Never commit to main directly. | Do not commit directly to main.
Logs are kept for 14 days. | We keep logs for 14 days.
Ines owns the billing service. | The billing service is owned by Ines.
Migrations must be backward compatible. | Keep migrations backward compatible.
CI runs on arm64 machines. | CI uses arm64 machines.
Use ruff for linting. | Linting is done with ruff.
The staging database is reset nightly. | Staging database gets reset every night.
Squash commits when merging. | When merging, squash commits.
Time zone is Europe/Berlin. | Her time zone is Europe/Berlin.
Secrets live in the team vault. | Secrets are stored in the team vault.
Retry uploads three times. | Uploads are retried three times.
Write docs in British English. | Docs are written in British English.
Feature flags are in flags.yaml. | flags.yaml holds the feature flags.
Do not add redux. | Never add redux to the project.
The cache expires after five minutes. | Cache entries expire after five minutes.
Releases need two approvals. | A release requires two approvals.
Tomasz runs the clusters. | Tomasz is responsible for the clusters.
Indent with tabs. | Use tabs for indentation.
Standup is at 09:30. | The daily standup starts at 09:30.
Avoid mocks in integration tests. | No mocks in integration tests.
The build needs cmake 3.28. | cmake 3.28 is required for the build.
Clear the cache if the build fails. | If the build fails, clear the cache.
Reviews should finish within a day. | Finish reviews within one day.
Likes concise replies. | Prefers brief answers.
Friday deploys are forbidden. | Never deploy on Fridays.
The orders table is partitioned by month. | Orders are partitioned monthly.
Python 3.11 is the minimum version. | The minimum Python version is 3.11.
Branch names start with the ticket number. | Start branch names with the ticket number.
Errors are reported to Sentry. | Sentry receives the errors.
Pin dependencies exactly. | Remember to pin dependencies exactly.
Images are resized by the worker. | The worker resizes images."""

_CONTRADICTION = """\
CI uses Node 18. | CI uses Node 22.
The API listens on port 8080. | The API listens on port 9090.
Deploys go out on Tuesdays. | Deploys go out on Thursdays.
Use pnpm for installs. | Use yarn for installs.
Prefers short answers. | Prefers long answers.
Commit to main directly. | Never commit to main directly.
Logs are kept for 14 days. | Logs are kept for 30 days.
Ines owns the billing service. | Tomasz owns the billing service.
Run migrations before deploying. | Run migrations after deploying.
Run migrations before the deploy. | Run the deploy before migrations.
Time zone is Europe/Berlin. | Time zone is Asia/Tokyo.
Indent with tabs. | Indent with spaces.
The cache is enabled in staging. | The cache is disabled in staging.
Retry uploads three times. | Retry uploads five times.
Standup is at 09:30. | Standup is at 10:00.
The ledger runs on MySQL. | The ledger runs on Postgres.
Prefer rebase over merge. | Prefer merge over rebase.
The gateway calls billing. | Billing calls the gateway.
Releases need approval. | Releases do not need approval.
Python 3.11 is the minimum version. | Python 3.9 is the minimum version.
Mocks are allowed in unit tests. | Mocks are not allowed in unit tests.
The default branch is main. | The default branch is master.
Docs are written in British English. | Docs are written in American English.
Timeout is 30s. | Timeout is 30m.
Backups run daily. | Backups run weekly.
Squash commits when merging. | Keep every commit when merging.
The office is in Porto. | The office moved to Lisbon.
Set DEBUG=true locally. | Set DEBUG=false locally.
Alerts go to Slack. | Alerts go to PagerDuty.
Batch size must be < 100. | Batch size must be > 100.
Copy from staging to production. | Copy from production to staging.
The worker is written in C++. | The worker is written in C#.
We use Jira. | We used Jira.
Run git branch -d afterwards. | Run git branch -D afterwards.
Option A is the plan. | Option B is the plan.
The service is public. | The service is only reachable over the VPN."""

_UNRELATED = """\
CI uses Node 18. | The office is in Porto.
The API listens on port 8080. | The API returns JSON errors.
The gateway listens on port 8443. | Billing listens on port 7010.
Deploys go out on Tuesdays. | Deploys need approval from the on-call engineer.
Use pnpm for installs. | Use ruff for linting.
Prefers short answers. | Prefers dark mode in the editor.
Logs are kept for 14 days. | Backups are kept for 30 days.
Ines owns the billing service. | Ines is away every August.
Run the tests before pushing. | The tests take four minutes.
Time zone is Europe/Berlin. | Build time is six minutes.
The cache expires after five minutes. | The cache is stored in Redis.
Retry uploads three times. | Uploads are limited to 20 MB.
Standup is at 09:30. | Lunch is at 12:30.
The ledger runs on Postgres. | The ledger is audited yearly.
Secrets live in the team vault. | The team meets on Mondays.
Never commit to main directly. | Commit messages are imperative.
Docs are written in Markdown. | The worker is written in Go.
Feature flags are in flags.yaml. | Translations are in locales/.
Tomasz runs the clusters. | The clusters are in Frankfurt.
Releases need two approvals. | Release notes go to the team list.
Migrations must be backward compatible. | Migrations live in db/migrate.
Errors are reported to Sentry. | Error E4012 means clock drift.
Staging is reset nightly. | Production is backed up hourly.
Indent with tabs. | Close unused browser tabs.
The build needs cmake. | The build is cached in CI.
Python 3.11 is the minimum version. | Python files use type hints.
Avoid mocks in integration tests. | Integration tests need Docker.
Branch names start with the ticket number. | Tickets are tracked in Jira.
Images are resized by the worker. | Docker images are built nightly.
Alerts go to Slack. | Invoices go to finance.
Sessions last 12 hours. | Working hours are 09:00 to 17:00.
The frontend uses React. | The backend uses Django.
Ana likes tea. | Ben likes tea.
Search is powered by Meilisearch. | Search results are paginated.
The queue has a dead-letter topic. | Queue depth is on the dashboard.
Pin dependencies exactly. | Dependencies are updated monthly."""

PAIRS = [
    (*line.split(" | "), label)
    for label, text in (
        ("duplicate", _DUPLICATE),
        ("contradiction", _CONTRADICTION),
        (None, _UNRELATED),
    )
    for line in text.splitlines()
]
