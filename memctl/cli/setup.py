"""Commands that make and check a store and its hooks."""

from typing import Annotated

from typer import Argument, Exit, Option

from memctl.cli.opening import Located, Opened, Reader
from memctl.cli.options import DryRun, Many, Str, flag
from memctl.harnesses import NAMES
from memctl.model import lines
from memctl.model.errors import InvalidArgument
from memctl.model.hints import see_help
from memctl.render.wording import without_secrets


def init_command(
    *,
    harness: Annotated[
        Many,
        Option(
            "--harness",
            metavar="NAME",
            help=f"{', '.join(NAMES)}; default: those in use here.",
            autocompletion=lambda: list(NAMES),
        ),
    ] = None,
    recall: Annotated[
        bool, Option("--recall", help="Add memory to prompts. This is the default.")
    ] = False,
    mcp: Annotated[bool, Option("--mcp", help="Also register the MCP server.")] = False,
    digest: Annotated[
        bool, Option("--digest", help="Also ask the agent once whether to keep anything.")
    ] = False,
    allow: Annotated[
        bool | None,
        Option("--allow/--no-allow", help="Let the agent run everyday commands unasked (default)."),
    ] = None,
    learn: Annotated[
        bool | None,
        Option("--learn/--no-learn", help="Take notes of each conversation (default)."),
    ] = None,
    team: Annotated[
        Str, flag("--team", "NAME", "Set up a space that everyone recalls, to be committed.")
    ] = None,
    dry_run: DryRun = False,
    uninstall: Annotated[
        bool, Option("--uninstall", help="Remove what init added. The store stays.")
    ] = False,
    where: Located,
) -> None:
    """Make a store in this folder, and connect an agent tool to it.

    It merges into existing settings, and is safe to repeat.

    Example: memctl init --harness bob
    """
    from memctl.setup import project

    request = project.InitRequest(
        root=where.root,
        harnesses=harness or [],
        personal=where.personal,
        recall=recall,
        mcp=mcp,
        dry_run=dry_run,
        digest=digest,
        allow=allow,
        learn=learn,
        team=team,
    )
    report = project.uninstall(request) if uninstall else project.init(request)
    if where.user:
        where.screen.warn("init saves no user; set MEMCTL_USER, or user: in the config.yaml")
    text = [f"{action} {lines.fields(path=path)}" for action, path in report.actions]
    data = {
        "root": report.root,
        "actions": [{"action": action, "path": path} for action, path in report.actions],
        "notes": report.notes,
    }
    where.screen.show(data, *text, *map(lines.one_line, report.notes))
    for error in report.errors[1:]:
        where.screen.warn(error.message)
    if report.errors:
        raise report.errors[0]
    if report.learns and where.screen.interactive and not dry_run:
        from memctl.cli.learning import offer_to_learn

        offer_to_learn(Opened(where.open(), where.screen))


def doctor_command(
    *,
    fix: Annotated[bool, Option("--fix", help="Repair what is safe to repair.")] = False,
    where: Located,
) -> None:
    """Check the store and the hooks, and say which are in effect.

    It changes nothing without --fix, and exits 1 if a problem remains.

    Example: memctl doctor --fix
    """
    from memctl.setup import doctor

    store = where.open()
    with where.screen.progress("Checking") as bar:
        found = list(doctor.examine(store, fix, bar))
    checks, text = [], []
    for check in found:
        message = without_secrets(check.message)
        checks.append({"level": check.level, "topic": check.topic, "message": message})
        text.append(f"{check.level:<7} {check.topic}: {lines.one_line(message)}")
    healthy = all(check["level"] != "problem" for check in checks)
    data = {"root": store.root, "user": store.user, "ok": healthy, "checks": checks}
    where.screen.show(data, *text)
    if not healthy:
        raise Exit(1)


def index_command(
    *,
    name: Annotated[Str, Argument(metavar="MODEL", help="The same as --model.")] = None,
    semantic: Annotated[
        bool | None, Option("--semantic/--no-semantic", help="Search by meaning too, or stop that.")
    ] = None,
    model: Annotated[Str, flag("--model", "NAME", "A Hugging Face name or a folder.")] = None,
    opened: Reader,
) -> None:
    """Rebuild the index, or set up semantic search.

    Other commands keep the index up to date by themselves. --semantic needs the extra of that
    name, and downloads a model the first time.

    Example: memctl index --semantic
    """
    store, screen = opened
    if name and not semantic:
        raise InvalidArgument("a model's name goes with --semantic", see_help("index"))
    with screen.progress("Embedding" if semantic or model else "Indexing") as bar:
        count = store.index(semantic=semantic, model=model or name, progress=bar)
    data = {"records": count, "model": store.for_adapters.semantic_model()}
    screen.show(data, f"indexed {lines.fields(**data)}")


def hook_command(
    *,
    event: Annotated[
        str,
        Argument(
            metavar="EVENT",
            help="session-start, subagent-start, prompt, guard, permission, after-tool, "
            "after-failure, compaction, note-prompt, note-answer or stop.",
        ),
    ],
    harness: Annotated[str, flag("--harness", "NAME", "The agent tool; default bob.")] = "bob",
    digest: Annotated[bool, Option("--digest", help="With stop: ask once what to keep.")] = False,
    wiring: Annotated[int, flag("--wiring", "N", "The generation of hooks; default 1.")] = 1,
    where: Located,
) -> None:
    """Answer an agent tool's hook, whose JSON comes on stdin. Installed by init.

    session-start and subagent-start print the context and always exit 0. guard refuses a tool
    call that would reach into the store: in JSON, or with status 2 for Bob and for wiring 1.
    permission approves everyday commands, prompt adds matching lines, and stop takes notes and
    reviews drafts. after-tool and after-failure add the records that a tool call triggers, and
    compaction lets them come again. note-prompt and note-answer take notes for Cursor.
    Git runs `hook merge` for a record of a team's space that two branches have changed.

    Example: memctl hook session-start --harness bob
    """
    # This signature serves --help. `__main__` sends real calls to the hooks without typer.
