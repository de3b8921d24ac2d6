"""Options that several commands take, and opening the database with them."""

import functools
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from emdb.config.presets import PRESETS, preset_named
from emdb.database import Database
from emdb.errors import InputError
from emdb.schemas.stages import STAGES
from emdb.text.timecodes import parse_time


@contextmanager
def as_usage_error() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise typer.BadParameter(str(error)) from error


def _time(text: str) -> float:
    with as_usage_error():
        return parse_time(text)


def _date(text: str) -> str:
    from emdb.library.selection import period

    with as_usage_error():
        period(text)
    return text


def _preset(name: str) -> str:
    with as_usage_error():
        preset_named(name)
    return name


def _profile(name: str) -> str:
    from emdb.config.profiles import PROFILES

    if name not in PROFILES:
        raise typer.BadParameter(f"{name!r} is not one of {', '.join(PROFILES)}")
    return name


def _device(name: str) -> str:
    from emdb.config.profiles import DEVICES

    if name not in DEVICES:
        raise typer.BadParameter(f"{name!r} is not one of {', '.join(DEVICES)}")
    return name


def _roles(assignments: list[str]) -> dict[str, str]:
    from emdb.config.profiles import ROLES

    roles = {}
    for assignment in assignments:
        role, _, model = assignment.partition("=")
        if role not in ROLES or not model:
            raise typer.BadParameter(
                f"{assignment!r} is not ROLE=MODEL; the roles are {', '.join(ROLES)}", param_hint="'--role'"
            )
        roles[role] = model
    return roles


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("emdb", version("emdb"), flush=True)
        raise typer.Exit


def check_window(start_s: float | None, end_s: float | None) -> None:
    if start_s is not None and end_s is not None and end_s < start_s:
        raise typer.BadParameter("it is earlier than --from", param_hint="'--to'")


def refuse_empty(paths: list[str], metavar: str) -> None:
    if "" in paths:  # as a path, this would be the whole current folder
        raise typer.BadParameter("it is empty", param_hint=f"'{metavar}'")


def ingest_options(
    language: str | None = None, audio_track: int | None = None, **stages: list[str] | None
) -> dict[str, Any]:
    """Validated keyword arguments for `ingest`. A stage flag may be repeated, or hold a list."""
    from emdb.ingest.request import Request

    given: dict[str, Any] = {flag: ",".join(names) for flag, names in stages.items() if names}
    given |= {"language": language, "audio_track": audio_track}
    with as_usage_error():
        Request.checked(**given)
    return given


_TIME_HELP = "such as 1:02:03, 12:30 or 95."
FROM = typer.Option("--from", parser=_time, metavar="T", help=f"Start time, {_TIME_HELP}")
TO = typer.Option("--to", parser=_time, metavar="T", help=f"End time, {_TIME_HELP}")
VIDEO_HELP = "A video's id, a unique prefix of it, or its file's name or path."
Video = Annotated[str, typer.Argument(metavar="VIDEO", help=VIDEO_HELP)]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Preset = Annotated[str, typer.Option(parser=_preset, metavar="NAME", help=f"One of {', '.join(PRESETS)}.")]
Only = Annotated[
    list[str] | None,
    typer.Option(metavar="STAGES", help=f"Run only these of {','.join(stage.name for stage in STAGES)}."),
]
Ray = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Work on a Ray cluster; `local` starts one.")
]
Skip = Annotated[list[str] | None, typer.Option(metavar="STAGES", help="Leave these stages out.")]
Language = Annotated[
    str | None,
    typer.Option(metavar="CODE", help="The spoken language, such as en or ta; else it is detected."),
]
AudioTrack = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="The sound track to hear, counted from 1; else any with speech."),
]
_DATE_HELP = "such as 2024, 2024-05 or 2024-05-17."
Folder = Annotated[
    str | None, typer.Option("--folder", metavar="DIR", help="Only videos in this folder, at any depth.")
]
Tag = Annotated[
    list[str] | None,
    typer.Option("--tag", metavar="TAG", help="Only videos with this tag. Repeat it to require several."),
]
Since = Annotated[
    str | None,
    typer.Option(
        "--since", parser=_date, metavar="DATE", help=f"Only videos recorded from then, {_DATE_HELP}"
    ),
]
Until = Annotated[
    str | None,
    typer.Option(
        "--until", parser=_date, metavar="DATE", help=f"Only videos recorded by the end of then, {_DATE_HELP}"
    ),
]


def root(
    context: typer.Context,
    *,
    db: Annotated[
        str | None, typer.Option(metavar="DIR", help="The database; else $EMDB_DB, else your data directory.")
    ] = None,
    profile: Annotated[
        str | None,
        typer.Option(
            parser=_profile, metavar="NAME", help="cpu, gpu or paper; else picked from the hardware."
        ),
    ] = None,
    device: Annotated[
        str | None,
        typer.Option(parser=_device, metavar="NAME", help="auto, cpu, cuda or mps: where models run."),
    ] = None,
    role: Annotated[
        list[str] | None,
        typer.Option(metavar="ROLE=MODEL", help="A hub name or a folder for one role. Repeatable."),
    ] = None,
    server: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Narrate, reason and answer on this OpenAI-compatible server."),
    ] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The model on that server.")] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Read each video once, then ask about it, with the moments that support each answer."""
    if context.invoked_subcommand is None:
        print(context.get_help(), file=sys.stderr)
        raise typer.Exit(2)


def with_database(command: Callable[..., None]) -> Callable[..., None]:
    """Let `command` take the root's options too, and pass it the database that they name."""
    shared = dict(inspect.signature(root).parameters)
    context_parameter = shared.pop("context")
    del shared["version"]
    own = dict(inspect.signature(command).parameters)
    del own["db"]
    wants_context = own.pop("context", None) is not None

    @functools.wraps(command)
    def run(context: typer.Context, **given: Any) -> None:
        from emdb.config.profiles import NoServerError

        before = context.find_root().params
        after = {name: given.pop(name) for name in shared}
        chosen = {name: before[name] if value is None else value for name, value in after.items()}
        if chosen["db"] == "":  # an unset shell variable must not send `forget` to the default database
            raise typer.BadParameter("it is empty", param_hint="'--db'")
        roles = _roles([*(before["role"] or ()), *(after["role"] or ())])
        try:
            db = Database(
                chosen["db"],
                profile=chosen["profile"],
                roles=roles,
                server=chosen["server"],
                model=chosen["model"],
                device=chosen["device"],
            )
        except NoServerError as error:
            context.fail(str(error))
        try:
            command(db, *([context] if wants_context else []), **given)
        finally:
            sys.stdout.flush()  # so that a closed pipe shows now, not as an error message at shutdown
        db.refresh_copies()

    parameters = [context_parameter, *own.values(), *shared.values()]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
